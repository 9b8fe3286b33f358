"""A sweep's answer for one network or workload, in words."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from npuemu.sweeping.measurement import Row
from npuemu.sweeping.points import Point
from npuemu.sweeping.question import Question, text_of
from npuemu.sweeping.search import Score

VERDICTS = {
    "ok": "passes",
    "misses_deadline": "misses a deadline",
    "does_not_fit": "does not fit",
    "over_limit": "breaks a limit",
    "unknown": "lacks a figure",
    "not_applicable": "sets a key without effect",
    "failed": "fails to run",
}


@dataclass(frozen=True)
class Answer:
    """`best` is None if no point passes, and `nearest` is then the one that falls least short, if any has figures."""

    network: str
    best: Row | None
    nearest: Row | None
    points_run: int
    points_in_space: int
    lines: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(self.lines)


class Rows(list[Row]):
    """A row for each point that ran. `answers` has one for each network or workload that has an objective."""

    def __init__(self, rows: Sequence[Row], answers: Sequence[Answer]) -> None:
        super().__init__(rows)
        self.answers = list(answers)


def options_of(point: Point) -> str:
    """As `npuemu workload` takes them. `npuemu run` takes all but --npu, which a compiled model states itself."""
    named = {"--npu": point.npu, "--memory-mode": point.memory_mode, "--platform": point.platform}
    words = [word for option, value in named.items() if value for word in (option, value)]
    return shlex.join([*words, *(word for key, value in point.settings for word in ("--set", f"{key}={value}"))])


def _figures(row: Row, question: Question) -> list[str]:
    names = [*(each.column for each in question.objectives), *(each.column for each in question.limits), question.speed]
    values = [f"{name} {text_of(row[name])}" for name in dict.fromkeys(names) if row.get(name) not in (None, "")]
    notes = {
        "its model, in the sweep's folder": row.get("compiled"),
        "on the CPU": row["cpu_operators"],
        "findings": row["findings"],
        "far outside what was calibrated": row["uncalibrated"],
        "energy not counted": row.get("energy_not_counted"),
        "figures": row.get("calibration"),
    }
    return [", ".join(values), *(f"{title}: {text}" for title, text in notes.items() if text)]


def answer_of(question: Question, judged: Sequence[tuple[Point, Row, Score]], points_in_space: int) -> Answer:
    """Also marks the best row. Of equals it takes the first."""
    point, row, score = min(judged, key=lambda each: each[2])
    name, is_whole = point.subject.name, len(judged) == points_in_space
    counts = Counter(each["verdict"] for _, each, _ in judged)
    scope = f"all {len(judged):,} points" if is_whole else f"the {len(judged):,} of {points_in_space:,} points that ran"
    tally = (
        f"Of {scope}: " + ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict]) + "."
    )
    caveat = [] if is_whole else ["This was a search, so a point that did not run may be better."]
    ranking = ", then ".join(map(str, question.objectives))
    details = [options_of(point) or "as it is"]
    if not score.shortfall:
        row["best"] = True
        superlative = "cheapest" if str(question.objectives[0]) == "lowest price" else "best"
        head = f"the {superlative} point {'' if is_whole else 'found '}that meets every requirement ({ranking})"
        details += _figures(row, question)
    elif row.get(question.speed) is None:
        head = f"no point {'' if is_whole else 'that was tried '}could run. For example"
        details.append(row["why"])
    else:
        head = f"no point {'' if is_whole else 'found '}meets every requirement. The nearest is"
        details += [f"but {row['why']}", *_figures(row, question)]
    lines = (f"{name}: {head}:", *(f"  {line}" for line in details), tally, *caveat)
    nearest = row if score.shortfall and row.get(question.speed) is not None else None
    return Answer(name, None if score.shortfall else row, nearest, len(judged), points_in_space, lines)
