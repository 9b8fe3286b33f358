"""Looks for the best point of a space that is too large to run whole.

Optuna's tree-structured Parzen estimator finds the promising regions. The best design usually lies at the very edge of
what meets the requirements, which sampling alone seldom hits exactly, so a descent then works along that edge.
"""

import bisect
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from npuemu.errors import needs_extra

# A point: the number of its value on each axis.
Index = tuple[int, ...]

_SAMPLED_SHARE = 0.2
# Each sample takes the optimiser longer than the last.
_MOST_SAMPLES = 500
# A round's points run in parallel. Its size does not follow the number of workers, so neither does the answer.
_ROUNDS, _LEAST_ROUND = 50, 8


@dataclass(frozen=True)
class Axis:
    size: int
    is_ordered: bool

    def neighbours(self, place: int) -> list[int]:
        """A long axis also has long steps, so that it can be crossed."""
        if not self.is_ordered:
            return [other for other in range(self.size) if other != place]
        steps = [1, *(4**power for power in range(1, 16) if 4 ** (power + 1) <= self.size)]
        return [other for step in steps for other in (place - step, place + step) if 0 <= other < self.size]


@dataclass(frozen=True, order=True)
class Score:
    """Less is better. The `shortfall` is 0 if the point meets every requirement, and what is not known is infinite."""

    shortfall: float
    costs: tuple[float, ...]


Scores = dict[Index, Score]
Evaluate = Callable[[Sequence[Index]], Sequence[Score]]


def _sample(axes: Sequence[Axis], evaluate: Evaluate, count: int, round_size: int, seed: int) -> Scores:
    with needs_extra("sweep"):
        import optuna
    space: dict[str, optuna.distributions.BaseDistribution] = {
        str(number): optuna.distributions.IntDistribution(0, axis.size - 1)
        if axis.is_ordered
        else optuna.distributions.CategoricalDistribution(range(axis.size))
        for number, axis in enumerate(axes)
    }
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=count // 2))
    optuna.logging.set_verbosity(verbosity)
    scores: Scores = {}
    for start in range(0, count, round_size):
        trials = [study.ask(space) for _ in range(min(round_size, count - start))]
        points = [tuple(trial.params[name] for name in space) for trial in trials]
        fresh = [point for point in dict.fromkeys(points) if point not in scores]
        scores.update(zip(fresh, evaluate(fresh), strict=True))
        for trial, point in zip(trials, points, strict=True):
            trial.set_constraint("shortfall", scores[point].shortfall)
            study.tell(trial, scores[point].costs[0])
    return scores


def _neighbours(axes: Sequence[Axis], point: Index) -> Iterator[Index]:
    for number, axis in enumerate(axes):
        for place in axis.neighbours(point[number]):
            yield (*point[:number], place, *point[number + 1 :])


def _distances(scores: Scores) -> dict[Index, float]:
    """How far each point is from beating the best, by falling short or by costing more.

    It counts in ranks, so that no scale is needed between deadlines, bytes and prices.
    """
    best = min(scores.values())
    shortfalls = sorted(score.shortfall for score in scores.values() if score.shortfall)
    dearer = sorted(score.costs for score in scores.values() if not best.shortfall and score.costs >= best.costs)
    return {
        point: bisect.bisect(shortfalls, score.shortfall) + bisect.bisect(dearer, score.costs)
        for point, score in scores.items()
    }


def _most_promising(axes: Sequence[Axis], scores: Scores, count: int, chance: random.Random) -> list[Index]:
    """Of the points next to those that have run."""
    around: defaultdict[Index, list[float]] = defaultdict(list)
    for point, distance in _distances(scores).items():
        for neighbour in _neighbours(axes, point):
            if neighbour not in scores:
                around[neighbour].append(distance)
    return sorted(around, key=lambda point: (min(around[point]), chance.random()))[:count]


def search(axes: Sequence[Axis], evaluate: Evaluate, budget: int, seed: int) -> Scores:
    """Runs at most `budget` points, each once. The same scores and seed give the same points in the same order."""
    round_size = max(budget // _ROUNDS, _LEAST_ROUND)
    scores = _sample(axes, evaluate, min(math.ceil(_SAMPLED_SHARE * budget), _MOST_SAMPLES), round_size, seed)
    chance = random.Random(seed)
    while points := _most_promising(axes, scores, min(round_size, budget - len(scores)), chance):
        scores.update(zip(points, evaluate(points), strict=True))
    return scores
