"""The search, on spaces whose best point is known because every point has been worked out."""

import itertools
import math

import pytest

from npuemu.sweeping.search import Axis, Score, search

FAILED = Score(math.inf, (math.inf,))


def tight_deadline(point):
    """Four ordered axes, of which the last stops helping halfway. Under 2% of the points are fast enough."""
    macs, clock, rate, cache = (place + 1 for place in point)
    latency = max(90 / (macs * clock), 14 / rate / min(cache, 5) ** 0.5) + 3 / clock
    price = 0.31 * macs + 0.017 * clock**2 + 0.23 * rate + 0.11 * cache
    return Score(max(latency / 1.43 - 1, 0), (round(price, 6),))


def unordered_parts(point):
    """Vendors and modes have no order, some pairs of them cannot run, and speeds come in steps."""
    vendor, mode, size, rate = point
    if (vendor + mode) % 3 == 0:
        return FAILED
    speed, cost = (3, 9, 1, 7, 2, 8, 5, 4, 10, 6)[vendor], (4, 8, 1, 9, 2, 7, 3, 5, 12, 6)[vendor]
    latency = 40 / speed + (30, 12, 20, 16)[mode] / (1 + size // 5) + 25 / (1 + rate)
    return Score(max(latency / 14 - 1, 0), (round(cost + (0, 2.5, 0.7, 1.2)[mode] + 0.21 * size + 0.53 * rate, 6),))


@pytest.mark.parametrize(
    ("axes", "score"),
    [
        ([Axis(10, True)] * 4, tight_deadline),
        ([Axis(10, False), Axis(4, False), Axis(25, True), Axis(10, True)], unordered_parts),
    ],
)
def test_a_tenth_of_10_000_points_finds_the_best(axes, score):
    grid = {point: score(point) for point in itertools.product(*(range(axis.size) for axis in axes))}
    best = min(grid, key=grid.get)
    assert len(grid) == 10_000 and grid[best].shortfall == 0
    assert list(grid.values()).count(grid[best]) == 1
    asked = []

    def evaluate(points):
        asked.extend(points)
        return [grid[point] for point in points]

    found = search(axes, evaluate, 1000, seed=0)
    assert len(asked) == len(set(asked)) == 1000
    assert min(found, key=found.get) == best


def test_the_seed_alone_decides_the_points_even_if_none_can_run():
    def points(seed):
        return list(search([Axis(30, True), Axis(5, False)], lambda asked: [FAILED] * len(asked), 40, seed))

    assert len(points(1)) == 40
    assert points(1) == points(1) != points(2)
