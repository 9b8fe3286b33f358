"""A workload's schedule, against the closed forms of real-time theory."""

import math
import random
import subprocess
import sys

import pytest
from workload_helpers import BARE_NPU, CASCADE, CLASSIFIER, DIGITS, TWO_JOBS, ms, on_cpu, simulate

import npuemu

pytestmark = pytest.mark.usefixtures("built")


def task_set(costs_and_periods):
    return {f"t{n}": on_cpu(cost, period) for n, (cost, period) in enumerate(costs_and_periods)}


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("scale", [0.999, 1.001])
def test_rate_monotonic_priorities_hold_up_to_the_bound_of_liu_and_layland(count, scale):
    # The hardest task set: each period is the last times the nth root of 2, and each cost fills the gap to the next.
    periods = [10 * 2 ** (n / count) for n in range(count + 1)]
    tasks = [(scale * (periods[n + 1] - periods[n]), periods[n]) for n in range(count)]
    result = simulate(task_set(tasks), duration_s=1)
    assert result.cpus["main"].demand == pytest.approx(scale * count * (2 ** (1 / count) - 1))
    assert result.passed == (scale < 1)
    assert [task.missed > 0 for task in result.tasks.values()] == [False] * (count - 1) + [scale > 1]
    assert simulate(task_set(tasks), duration_s=1, scheduling="earliest_deadline").passed


@pytest.mark.parametrize(("utilisation", "passes"), [(0.999, True), (1, True), (1.001, False)])
def test_earliest_deadline_holds_up_to_a_full_cpu(utilisation, passes):
    tasks = [(utilisation * share * period, period) for share, period in ((0.5, 7), (0.3, 11), (0.2, 13))]
    result = simulate(task_set(tasks), scheduling="earliest_deadline")
    assert (result.passed, result.missed_deadlines == 0) == (passes, passes)
    assert result.cpus["main"].load == pytest.approx(min(utilisation, 1))


def response_time(cost, higher, limit):
    """Joseph and Pandya's recurrence."""
    time = cost
    while time <= limit and (again := cost + sum(math.ceil(time / period) * c for c, period in higher)) != time:
        time = again
    return time


@pytest.mark.parametrize("seed", range(20))
def test_worst_latencies_are_those_of_response_time_analysis(seed):
    chance = random.Random(seed)
    periods = sorted(chance.sample([10, 20, 25, 40, 50, 80, 100, 125, 200], 5))
    tasks = [(chance.randint(1, period // 3), period) for period in periods]
    result = simulate(task_set(tasks))
    for n, (cost, period) in enumerate(tasks):
        task, expected = result.tasks[f"t{n}"], response_time(cost, tasks[:n], period)
        assert (task.missed > 0) == (expected > period)
        if task.missed:
            break
        assert ms(task.worst_latency_seconds) == expected
        assert (ms(task.worst_parts["cpu"]), ms(task.worst_parts["cpu_wait"])) == (cost, expected - cost)


def test_a_job_of_the_npu_is_not_preempted():
    tasks = {
        "urgent": {"network": CLASSIFIER, "period_ms": 50, "offset_ms": 0.001, "priority": 2},
        "slow": {"network": CASCADE, "period_ms": 50, "priority": 1},
    }
    urgent, slow = simulate(tasks, set=BARE_NPU).tasks.values()
    assert slow.worst_latency_seconds == slow.alone_seconds
    assert ms(urgent.worst_parts["npu_wait"]) == ms(slow.alone_seconds - 1e-6)
    assert ms(urgent.worst_latency_seconds) == ms(slow.alone_seconds - 1e-6 + urgent.alone_seconds)


@pytest.mark.parametrize("shares_arena", [False, True])
def test_another_network_runs_between_two_jobs_unless_they_share_an_arena(shares_arena):
    arena = {"arena": "both"} if shares_arena else {}
    tasks = {
        "urgent": {"network": CLASSIFIER, "period_ms": 50, "offset_ms": 1e-6, "priority": 2, **arena},
        "slow": {"network": TWO_JOBS, "period_ms": 50, "priority": 1, "after": {"ms": 2}, **arena},
    }
    urgent, slow = simulate(tasks, set=BARE_NPU).tasks.values()
    if shares_arena:
        assert ms(urgent.worst_parts["arena_wait"]) == ms(slow.alone_seconds - 1e-9)
    else:
        assert urgent.worst_parts["arena_wait"] == 0
        assert 0 < urgent.worst_parts["npu_wait"] < slow.worst_parts["npu"] - 1e-8
        # It runs while the other's operators are on the CPU, which take longer than it does.
        assert ms(slow.worst_latency_seconds) == ms(slow.alone_seconds)


def test_the_holder_of_an_arena_inherits_the_priority_of_one_that_waits():
    tasks = {
        "high": {"network": CLASSIFIER, "period_ms": 100, "offset_ms": 1, "priority": 3, "arena": "a"},
        "middle": on_cpu(30, 100, offset_ms=1, priority=2),
        "low": {"network": CLASSIFIER, "period_ms": 100, "priority": 1, "arena": "a", "before": {"ms": 2}},
    }
    high, _, low = simulate(tasks, set=BARE_NPU).tasks.values()
    assert ms(high.worst_parts["arena_wait"]) == ms(low.alone_seconds - 1e-3)


@pytest.mark.parametrize("arena", [{}, {"arena": "both"}])
@pytest.mark.parametrize("is_chained", [False, True])
@pytest.mark.parametrize("spare_ms", [-0.001, 0.001])
def test_a_deadline_that_another_offset_would_miss_is_a_finding(arena, is_chained, spare_ms):
    def tasks(deadline_ms, offset_ms):
        urgent = {"network": CLASSIFIER, "period_ms": 50, "offset_ms": offset_ms, "priority": 2, **arena}
        last = on_cpu(0.5, triggered_by="first") if is_chained else urgent
        return {
            **({"first": urgent} if is_chained else {}),
            "last": last | {"deadline_ms": deadline_ms},
            "slow": {"network": CASCADE, "period_ms": 100, "priority": 1, "after": {"ms": 0.1}, **arena},
        }

    worst_ms = ms(simulate(tasks(50, offset_ms=1e-6), set=BARE_NPU).tasks["last"].worst_latency_seconds)
    together = simulate(tasks(worst_ms + spare_ms, offset_ms=0), set=BARE_NPU)
    assert together.passed
    assert [finding.task for finding in together.findings if finding.kind == "lucky_phase"] == ["last"] * (spare_ms < 0)


def test_a_chain_has_one_deadline_from_end_to_end():
    def chain(deadline_ms):
        return {
            "detect": on_cpu(4, 20),
            "classify": on_cpu(3, triggered_by="detect", hits=[0, 3], deadline_ms=deadline_ms),
        }

    classify = simulate(chain(13), duration_s=0.4).tasks["classify"]
    assert (classify.releases, classify.missed) == (30, 0)
    assert (ms(classify.mean_latency_seconds), ms(classify.worst_latency_seconds)) == (10, 13)
    assert {part: ms(time) for part, time in classify.worst_parts.items() if time} == {"chain": 4, "queue": 6, "cpu": 3}
    assert simulate(chain(12.999), duration_s=0.4).tasks["classify"].missed == 10


def test_hits_with_a_probability_follow_the_seed():
    def releases(seed):
        tasks = {"a": on_cpu(0.1, 1), "b": on_cpu(0.1, triggered_by="a", hits={"probability": 0.25, "count": 2})}
        return simulate(tasks, duration_s=10, seed=seed).tasks["b"].releases

    assert releases(1) == releases(1) != releases(2)
    assert abs(releases(1) - 5000) < 4 * math.sqrt(20_000 * 0.25 * 0.75)


@pytest.mark.parametrize(("queue", "finished", "dropped", "worst_ms"), [(0, 33, 66, 25), (2, 40, 58, 75)])
def test_a_release_that_finds_the_queue_full_is_dropped_and_missed(queue, finished, dropped, worst_ms):
    task = simulate({"a": on_cpu(25, 10, queue=queue, deadline_ms=100)}, duration_s=1).tasks["a"]
    assert (task.releases, task.finished, task.dropped, task.missed) == (100, finished, dropped, dropped)
    assert ms(task.worst_latency_seconds) == worst_ms


def test_one_that_is_unfinished_past_its_deadline_is_a_miss():
    tasks = {"hog": on_cpu(10, 10, priority=2), "starved": on_cpu(1, 1000, deadline_ms=20, priority=1)}
    starved = simulate(tasks, duration_s=0.05).tasks["starved"]
    assert (starved.finished, starved.missed, ms(starved.worst_latency_seconds)) == (0, 1, 50)


@pytest.mark.parametrize("keys", [{}, {"duration_s": 2}])
def test_a_slight_overload_with_long_deadlines_cannot_pass(keys):
    tasks = {"a": on_cpu(5, 10, deadline_ms=1000), "b": on_cpu(5.00001, 10, deadline_ms=1000)}
    result = simulate(tasks, **keys)
    assert result.missed_deadlines == 0
    assert result.failures == ["the CPU main is overloaded: it is needed for 100.0001% of the time"]


def test_the_default_duration_reaches_a_miss_that_takes_all_the_periods_to_come():
    # They first meet after 9.9 s.
    tasks = {"a": on_cpu(0.4, 100, deadline_ms=0.5), "b": on_cpu(0.4, 101, offset_ms=2, deadline_ms=0.5)}
    assert simulate(tasks, duration_s=9).passed
    assert not simulate(tasks).passed


def test_the_default_duration_follows_a_backlog_that_no_one_demand_shows():
    # Neither the CPU nor the task is overloaded, but b gets only 5 ms of the CPU while it is not on the NPU.
    alone = simulate({"b": {"network": CASCADE, "period_ms": 100}}, set=BARE_NPU).tasks["b"].alone_seconds
    period = 4e3 * alone
    tasks = {
        "a": on_cpu(period / 8, period / 4, priority=2),
        "b": {"network": CASCADE, "before": {"ms": period * 0.376}, "period_ms": period, "deadline_ms": 30 * period},
    }
    result = simulate(tasks, set=BARE_NPU)
    assert result.cpus["main"].demand < 0.9
    assert result.tasks["b"].missed > 0


def test_an_hour_takes_no_more_memory_than_a_minute(tmp_path):
    (file := tmp_path / "w.json").write_text(f"""{{"format_version": 1, "tasks": {{
        "a": {{"network": "{DIGITS}", "rate_hz": 200, "before": {{"ms": 1}}}},
        "b": {{"network": "{DIGITS}", "triggered_by": "a", "hits": [0, 1]}}}}}}""")
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"

    def kilobytes_and_trace_bytes(seconds):
        trace = tmp_path / "t.pftrace"
        command = [npuemu.executable(), "workload", file, f"--duration={seconds}", f"--trace={trace}", "-q"]
        return int(subprocess.check_output([sys.executable, "-c", peak, *command])), trace.stat().st_size

    minute, hour = kilobytes_and_trace_bytes(60), kilobytes_and_trace_bytes(3600)
    assert hour[0] < minute[0] + 2000
    assert hour[1] == minute[1]
