"""Runs networks over a grid of NPUs and platform settings."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from npuemu._locations import shared_library
from npuemu._native import StrPath
from npuemu.device import Device
from npuemu.errors import Error
from npuemu.sweeping.compiler import Compilation, Compiler
from npuemu.sweeping.dispatch import Dispatcher
from npuemu.sweeping.folder import Folder
from npuemu.sweeping.inputs import Inputs
from npuemu.sweeping.measurement import FIGURES, LATENCY_FIGURES, Row
from npuemu.sweeping.output import mark_pareto_front, spread_memories, write_page, write_table
from npuemu.sweeping.platforms import Value
from npuemu.sweeping.points import Network, Point, digest_of, make_points, release
from npuemu.sweeping.workers import DaskWorkers, LocalWorkers, Workers

Plan = dict[str, tuple[Point, Compilation | None]]


def _listed(given: StrPath | Iterable[StrPath]) -> list[str]:
    return [str(given)] if isinstance(given, str | os.PathLike) else list(map(str, given))


def _refuse_unknown_keys(points: Sequence[Point]) -> None:
    """A misspelt key would fail every point, but only after all had been compiled."""
    platforms = dict.fromkeys(point.platform for point in points)  # Each has keys for memories of its own.
    for key, _ in points[0].settings:
        complaints = []
        for platform, npu in itertools.product(platforms, ("ethos-u85-256", "neural-art")):
            try:
                Device(npu, platform=platform, settings={key: 0}).close()
                break
            except Error as error:
                if "unknown key" in str(error):
                    complaints.append(str(error))
                elif key in str(error):
                    break  # Only the value is wrong.
        else:
            if complaints:
                raise Error(complaints[0])


def _plan(points: Sequence[Point], vela_flags: Sequence[str], inputs: Inputs) -> Plan:
    """A point's key holds all that its result depends on, so a changed file or release is measured again."""
    compiler = Compiler(vela_flags) if any(point.network.is_source for point in points) else None
    # Two builds of one release may differ, in their presets too.
    emulator = release(), inputs.digest(shared_library())
    platforms = {point.platform for point in points if point.platform}
    contents = {name: inputs.digest(Path(name)) for name in platforms if Path(name).is_file()}
    plan: Plan = {}
    for point in points:
        compilation = None
        if compiler and point.network.is_source:
            with contextlib.suppress(Error):  # Its run fails for the same cause.
                compilation = compiler.compilation_of(point)
        origin = compilation.key if compilation else point.network.digest
        setup = (point.memory_mode, point.platform, contents.get(point.platform or ""), sorted(point.settings))
        plan[digest_of(emulator, point.network.name, origin, setup)] = point, compilation
    return plan


def _row(point: Point, result: Row) -> Row:
    blank = dict.fromkeys(FIGURES) | {"pareto": False, "uncalibrated": "", "error": ""} | dict.fromkeys(LATENCY_FIGURES)
    return (
        point.columns() | blank | {name: value for name, value in result.items() if name not in ("seconds", "lasting")}
    )


def sweep(
    networks: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    npus: str | Iterable[str] = (),
    memory_modes: str | Iterable[str] = (),
    platforms: StrPath | Iterable[StrPath] = (),
    settings: Mapping[str, Iterable[Value]] | None = None,
    vela_flags: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    retry_failed: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> list[Row]:
    """Returns a row for each point, and writes them to sweep.csv and sweep.html in the folder.

    What the folder already has is not run again. `progress` is told how many points are done, and how many there are.
    """
    inputs = Inputs()
    models = [Network.at(name, inputs) for name in dict.fromkeys(_listed(networks))]
    if _listed(npus) and not any(model.is_source for model in models):
        raise Error("a compiled network is for one NPU; to sweep Ethos-U sizes, give the model that Vela was given")
    if vela_flags and not any(model.is_source for model in models):
        raise Error("Vela's flags would change nothing, since no network is a source model")
    for flag, axis in (("--ac", "--npu"), ("--me", "--memory-mode")):  # Vela takes abbreviations.
        if given_flag := next((word for word in vela_flags if word.startswith(flag)), None):
            raise Error(f"Vela's {given_flag} is set for each point; use the sweep's {axis}")
    values = {key: [given] if isinstance(given, str) else given for key, given in (settings or {}).items()}
    points = make_points(models, _listed(npus), _listed(memory_modes), _listed(platforms), values)
    _refuse_unknown_keys(points)
    plan = _plan(points, vela_flags, inputs)

    with contextlib.closing(Folder(Path(folder))) as kept:
        done = {
            key for key, row in kept.results.items() if "error" not in row or (row.get("lasting") and not retry_failed)
        }
        left = {key: entry for key, entry in plan.items() if key not in done}
        finished = len(plan) - len(left)

        def count(more: int) -> None:
            nonlocal finished
            finished += more
            if progress:
                progress(finished, len(plan))

        count(0)
        if left:
            workers: Workers = DaskWorkers(scheduler) if scheduler else LocalWorkers(jobs)
            with contextlib.closing(workers):
                Dispatcher(kept, inputs, workers, count).run(left)
        rows = [_row(point, kept.results[key]) for key, (point, _) in plan.items()]
        mark_pareto_front(rows)
        spread_memories(rows)
        write_table(kept.path / "sweep.csv", rows)
        write_page(kept.path / "sweep.html", rows, list(points[0].columns()))
    return rows
