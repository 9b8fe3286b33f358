"""Keeps the workers busy until every point has a result."""

import itertools
import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from npuemu._files import write_whole
from npuemu.errors import Error
from npuemu.sweeping.compiler import Compilation, compile_model
from npuemu.sweeping.folder import Folder
from npuemu.sweeping.inputs import Inputs
from npuemu.sweeping.measurement import Row, Run, failure, measure
from npuemu.sweeping.planner import Origins, Planner
from npuemu.sweeping.points import Contents, Network, Point, release
from npuemu.sweeping.workers import Workers

# Quick points go together, so that handing them out costs little, and a kill wastes little.
_BATCH_SECONDS = 0.2
_MOST_ATTEMPTS = 3


@dataclass(frozen=True)
class _Job:
    key: str
    run: Run
    origins: Origins


# What a worker is given to do.
_Task = Compilation | list[_Job]


class Dispatcher:
    """A point is planned only when there is room for it, and then waits for the compilations that it needs."""

    def __init__(
        self, planner: Planner, folder: Folder, inputs: Inputs, workers: Workers, on_done: Callable[[int], None]
    ) -> None:
        self._planner, self._folder, self._inputs = planner, folder, inputs
        self._workers, self._on_done = workers, on_done
        self._unplanned: deque[tuple[str, Point]] = deque()
        self._to_compile: deque[Compilation] = deque()
        self._waiting_for: dict[str, list[tuple[str, Point]]] = {}  # By the key of a compilation.
        self._failures: dict[str, str] = {}  # Likewise.
        self._ready: deque[_Job] = deque()
        self._running: dict[Future[Any], _Task] = {}
        self._losses: Counter[str] = Counter()
        self._seconds_each: defaultdict[str, float] = defaultdict(lambda: math.inf)

    def run(self, points: Mapping[str, Point]) -> None:
        self._unplanned += points.items()
        while self._fill():
            done = wait(self._running, return_when=FIRST_COMPLETED).done
            self._inputs.require_unchanged()
            for future in done:
                self._collect(future, self._running.pop(future))

    def _fill(self) -> bool:
        # After a worker has died, a point that may have killed it runs alone, so that it takes no other with it.
        is_wary = any(count > 1 for count in self._losses.values())
        room = 1 if is_wary else 2 * self._workers.count()
        while len(self._running) < room and (self._to_compile or self._ready or self._unplanned):
            if self._to_compile:
                compilation = self._to_compile.popleft()
                future = self._workers.submit(compile_model, compilation.network.read_bytes(), compilation)
                self._running[future] = compilation
            elif self._unplanned and len(self._ready) < self._batch_size(room):
                self._plan(*self._unplanned.popleft())
            else:
                self._submit([self._ready.popleft() for _ in range(min(self._batch_size(room), len(self._ready)))])
        return bool(self._running)

    def _batch_size(self, room: int) -> int:
        if self._losses or not self._ready:
            return 1
        seconds = max(self._seconds_each[self._ready[end].run.point.subject.name] for end in (0, -1))
        return max(int(min(_BATCH_SECONDS / seconds, (len(self._ready) + len(self._unplanned)) / room)), 1)

    def _plan(self, key: str, point: Point) -> None:
        try:
            run, origins = self._planner.plan(point, self._folder)
        except Error as error:
            return self._record([key], [failure(error)])
        compilations = {origin.key: origin for origin in origins.values() if isinstance(origin, Compilation)}
        missing = [each for each in compilations if not self._folder.compiled(each).exists()]
        if not missing:
            return self._ready.append(_Job(key, run, origins))
        if failed := [each for each in missing if each in self._failures]:
            return self._record([key], [{"error": self._failures[failed[0]]}])
        for each in missing:
            if each not in self._waiting_for:
                self._waiting_for[each] = []
                self._to_compile.append(compilations[each])
        return self._waiting_for[missing[-1]].append((key, point))

    def _contents(self, origin: Compilation | Network) -> Contents:
        return self._folder.compiled(origin.key).read_bytes() if isinstance(origin, Compilation) else origin.contents()

    def _submit(self, jobs: list[_Job]) -> None:
        # A pickle holds each object once, however many runs have it.
        origins = set(itertools.chain.from_iterable(job.origins.values() for job in jobs))
        contents = {origin: self._contents(origin) for origin in origins}
        runs = [(job.run, {task: contents[origin] for task, origin in job.origins.items()}) for job in jobs]
        self._running[self._workers.submit(measure, runs, release())] = jobs

    def _collect(self, future: "Future[Any]", task: _Task) -> None:
        try:
            result = future.result()
        except Error as error:
            self._fail(task, str(error))
        except Exception as error:  # Each kind of pool has its own for a lost worker.
            self._note_loss(task, error)
        else:
            if isinstance(task, Compilation):
                write_whole(self._folder.compiled(task.key), result)
                self._release(task)
            else:
                self._seconds_each[task[0].run.point.subject.name] = max(row["seconds"] for row in result)
                rows = [row | self._file_of(job) for job, row in zip(task, result, strict=True)]
                self._record([job.key for job in task], rows)

    def _file_of(self, job: _Job) -> Row:
        """Where the folder has a single network's compiled model."""
        if not isinstance(origin := job.origins.get(""), Compilation):
            return {}
        return {"compiled": self._folder.compiled(origin.key).relative_to(self._folder.path).as_posix()}

    def _release(self, compilation: Compilation) -> None:
        del self._losses[compilation.key]
        self._unplanned.extendleft(reversed(self._waiting_for.pop(compilation.key)))

    def _note_loss(self, task: _Task, error: Exception) -> None:
        key = task.key if isinstance(task, Compilation) else task[0].key
        self._losses[key] += 1
        if self._losses[key] >= _MOST_ATTEMPTS:
            self._fail(task, f"its worker failed {_MOST_ATTEMPTS} times: {error!r}")
        elif isinstance(task, Compilation):
            self._to_compile.appendleft(task)
        else:
            self._ready.extendleft(reversed(task))

    def _fail(self, task: _Task, message: str) -> None:
        if isinstance(task, Compilation):
            self._failures[task.key] = message
            self._release(task)
        else:
            self._record([job.key for job in task], [{"error": message}] * len(task))

    def _record(self, keys: list[str], rows: list[Row]) -> None:
        self._folder.record(zip(keys, rows, strict=True))
        for key in keys:
            del self._losses[key]
        self._on_done(len(keys))
