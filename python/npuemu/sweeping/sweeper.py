"""Runs networks and workloads over a space of NPUs and settings, and names the best point."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from npuemu._native import StrPath
from npuemu.errors import Error, Status
from npuemu.sweeping import columns
from npuemu.sweeping.answer import Rows, answer_of
from npuemu.sweeping.checks import Outline, outline_of, refuse_flags_of_axes
from npuemu.sweeping.dispatch import Dispatcher
from npuemu.sweeping.folder import Folder
from npuemu.sweeping.inputs import Inputs
from npuemu.sweeping.measurement import Row
from npuemu.sweeping.output import table_of, write_page, write_table
from npuemu.sweeping.planner import Planner
from npuemu.sweeping.platforms import Value
from npuemu.sweeping.points import MAX_POINTS, Point, Space, Workload
from npuemu.sweeping.question import Question
from npuemu.sweeping.search import Index, Score
from npuemu.sweeping.search import search as search_for_best
from npuemu.sweeping.workers import DaskWorkers, LocalWorkers, Workers

# A larger space is searched, if there is an objective to search for.
LARGEST_GRID = 4000
# A search runs a tenth of the space, within these.
_USUAL_BUDGETS = 200, 2000
_MAX_BUDGET = 20_000

Judged = list[tuple[Point, Row, Score]]


def _listed(given: StrPath | Iterable[StrPath]) -> list[str]:
    return [str(given)] if isinstance(given, str | os.PathLike) else list(map(str, given))


class _Bench(contextlib.ExitStack):
    """Gives the rows of points, and runs those that the folder does not have."""

    def __init__(
        self,
        folder: Path,
        inputs: Inputs,
        planner: Planner,
        start_workers: Callable[[], Workers],
        retry_failed: bool,
        on_done: Callable[[int], None],
    ) -> None:
        super().__init__()
        self._folder = self.enter_context(contextlib.closing(Folder(folder)))
        self._inputs, self._planner, self._start_workers, self._on_done = inputs, planner, start_workers, on_done
        self._dispatcher: Dispatcher | None = None
        self._to_retry = {
            key
            for key, row in self._folder.results.items()
            if "error" in row and (retry_failed or not row.get("lasting"))
        }

    def rows(self, points: Sequence[Point], names: Iterable[str]) -> list[Row]:
        keys, results = [self._planner.key_of(point) for point in points], self._folder.results
        left = {
            key: point for key, point in zip(keys, points, strict=True) if key not in results or key in self._to_retry
        }
        self._to_retry -= left.keys()
        self._on_done(len(points) - len(left))
        if left:
            if not self._dispatcher:
                workers = self.enter_context(contextlib.closing(self._start_workers()))
                self._dispatcher = Dispatcher(self._planner, self._folder, self._inputs, workers, self._on_done)
            self._dispatcher.run(left)
        blank = dict.fromkeys([*names, *columns.VERDICT]) | {
            "pareto": False,
            "best": False,
            "uncalibrated": "",
            "error": "",
        }
        rows: list[Row] = [point.columns() | blank | results[key] for key, point in zip(keys, points, strict=True)]
        for row in rows:
            for memory, figures in row.get("memories", {}).items():
                row |= {f"{memory}_{name}": value for name, value in figures.items()}
        return rows


def _budget(space: Space, question: Question, search: bool | None, given: int | None) -> int | None:
    """None for the whole grid."""
    if given is not None and (search is False or not 0 < given <= _MAX_BUDGET):
        raise Error(f"a budget is for a search, and is from 1 to {_MAX_BUDGET:,} points")
    if (search or given) and not question.objectives:
        raise Error("a search needs an objective, such as --objective latency_ms")
    if search or given or (search is None and question.objectives and space.size > LARGEST_GRID):
        budget = given or min(max(space.size // 10, _USUAL_BUDGETS[0]), _USUAL_BUDGETS[1])
        return budget if budget < space.size else None
    if space.size > MAX_POINTS:
        message = f"{space.size:,} points pass the limit of {MAX_POINTS:,} for a grid; a search has none"
        raise Error(message, Status.LIMIT_REACHED)
    return None


def _explore(
    bench: _Bench, space: Space, outline: Outline, question: Question, budget: int | None, seed: int
) -> Judged:
    def judged(points: Sequence[Point]) -> Judged:
        rows = bench.rows(points, outline.columns)
        return [(point, row, question.judge(row)) for point, row in zip(points, rows, strict=True)]

    if budget is None:
        return judged(list(space))
    found: dict[Index, tuple[Point, Row, Score]] = {}

    def evaluate(indices: Sequence[Index]) -> list[Score]:
        found.update(zip(indices, judged([space.point_at(index) for index in indices]), strict=True))
        return [found[index][2] for index in indices]

    search_for_best(space.axes(), evaluate, budget, seed)
    return [found[index] for index in sorted(found)]


def sweep(
    networks: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    npus: str | Iterable[str] = (),
    memory_modes: str | Iterable[str] = (),
    platforms: StrPath | Iterable[StrPath] = (),
    settings: Mapping[str, Iterable[Value]] | None = None,
    figures: StrPath | None = None,
    rate_hz: float | None = None,
    objectives: str | Iterable[str] = (),
    limits: str | Iterable[str] = (),
    search: bool | None = None,
    budget: int | None = None,
    seed: int = 0,
    vela_flags: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    retry_failed: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Rows:
    """Returns a row for each point, and writes them to sweep.csv and sweep.html in the folder.

    Each of the `networks` may be a workload file. `search` forces a search or, if False, the whole grid. What the
    folder already has is not run again. `progress` is told how many points are done, and how many there are.
    """
    inputs = Inputs()
    planner = Planner(inputs, vela_flags, os.fspath(figures) if figures else None, rate_hz)
    subjects = [
        Workload(name) if Path(name).suffix.lower() in (".json", ".jsonc") else planner.network_at(name)
        for name in dict.fromkeys(_listed(networks))
    ]
    has_workload = any(isinstance(subject, Workload) for subject in subjects)
    if not subjects:
        raise Error("a sweep needs at least one network or workload")
    if rate_hz is not None and (has_workload or not 0 < rate_hz < math.inf):
        raise Error("a rate is a number above 0, and is for a single network; a workload's tasks have their own")
    if not 0 <= seed < 2**32:
        raise Error(f"the seed is {seed}, but must be from 0 to {2**32 - 1}")
    refuse_flags_of_axes(vela_flags)
    values = {key: [given] if isinstance(given, str) else list(given) for key, given in (settings or {}).items()}
    axes = _listed(npus), _listed(memory_modes), _listed(platforms)
    asked = _listed(objectives), _listed(limits)

    studies = []
    for subject in subjects:
        space = Space(subject, *axes, values)
        outline = outline_of(space, planner)
        is_workload = isinstance(subject, Workload)
        speed = "worst_deadline_share" if is_workload else "latency_ms"
        question = Question.parse(*asked, outline.known, outline.costs, speed, is_workload or bool(rate_hz))
        studies.append((space, outline, question, _budget(space, question, search, budget)))
    if any(outline.has_source for _, outline, _, _ in studies):
        planner.compiler  # noqa: B018  It checks Vela's flags.
    elif axes[0]:
        raise Error("a compiled network is for one NPU; to sweep Ethos-U sizes, give the model that Vela was given")
    elif vela_flags:
        raise Error("Vela's flags would change nothing, since no network is a source model")

    finished, total = 0, sum(runs or space.size for space, _, _, runs in studies)

    def count(more: int) -> None:
        nonlocal finished
        finished += more
        if progress:
            progress(finished, total)

    def start_workers() -> Workers:
        return DaskWorkers(scheduler) if scheduler else LocalWorkers(jobs)

    rows, answers, questions = [], [], {}
    with _Bench(Path(folder), inputs, planner, start_workers, retry_failed, count) as bench:
        for space, outline, question, runs in studies:
            judged = _explore(bench, space, outline, question, runs, seed)
            question.mark_front([row for _, row, _ in judged])
            rows += [row for _, row, _ in judged]
            answers += [answer_of(question, judged, space.size)] if question.objectives else []
            questions[space.subject.name] = question
        table = Rows(table_of(rows), answers)
        write_table(Path(folder, "sweep.csv"), table)
        write_page(Path(folder, "sweep.html"), table, list(judged[0][0].columns()), questions)
    return table
