"""Ranks what a user can do to make a network faster on one chip. Each thing is measured by doing it."""

import argparse
import contextlib
import itertools
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from npuemu._cores import usable_cores
from npuemu._native import StrPath
from npuemu.advising import channels, cpu_operators, options
from npuemu.advising.advisor import Advice, Advisor
from npuemu.advising.bench import Bench, Change, Measurement, Setup
from npuemu.advising.cpu_operators import CpuOperator, cpu_operators_of
from npuemu.advising.source_model import can_be_changed
from npuemu.errors import Error
from npuemu.profile import Profile
from npuemu.running import source_model
from npuemu.sweeping.platforms import Board, Value, read_board

__all__ = ["Advice", "Assessment", "advise"]

# The options of `npuemu run` that say what is run, and on what, with what each takes.
RUN_OPTIONS = {
    "system-config": "NAME",
    "memory-mode": "MODE",
    "place": "ROLE=MEMORY",
    "figures": "NAME|FILE",
    "input": "FILE",
    "seed": "N",
    "method": "NAME",
    "named-data": "FILE",
    "weights": "FILE[@ADDRESS]",
    "load-mode": "MODE",
    "load-address": "ADDRESS",
    "exec-ram": "ADDRESS",
    "ext-ram": "ADDRESS",
}


@dataclass(frozen=True)
class Assessment:
    """The `profile` is of the network as it is, and `overflow` says what of it does not fit.

    The `advice` has the fastest first. `not_offered` has the title of each other change, and why.
    `not_tried` says what was left out for want of a package, and is otherwise empty.
    """

    model: str
    profile: Profile
    overflow: str
    advice: list[Advice]
    cpu_operators: list[CpuOperator]
    not_offered: list[tuple[str, str]]
    not_tried: str


def _with_values_joined(flags: Sequence[str]) -> tuple[str, ...]:
    """As --flag=value, so that a change can tell which flag it replaces."""
    joined: list[str] = []
    for word in flags:
        if joined and joined[-1].startswith("--") and "=" not in joined[-1] and not word.startswith("-"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return tuple(joined)


def _board_of(setup: Setup, npu: str | None = None) -> Board:
    platform, mode, system = (setup.value(name) for name in ("platform", "memory-mode", "system-config"))
    board = read_board(platform, npu, mode, setup.settings().items(), system)
    if board.error:
        raise Error(board.error)
    return board


def _require_compilable(setup: Setup) -> None:
    if not setup.value("platform"):
        raise Error(f"{setup.model}: it is a source model, so --platform must name the chip to compile it for")
    if not _board_of(setup).npu:
        raise Error(f"{setup.model}: only Vela can be run, and this chip has no Ethos-U; give what ST's compiler made")


def _recompiled(bench: Bench, advisor: Advisor, setup: Setup, now: Measurement) -> tuple[Setup, Measurement]:
    """The source of a compiled model, compiled again for the same NPU."""
    if _board_of(setup).npu != now.profile.npu:
        setup = replace(setup, vela_flags=(f"--accelerator-config={now.profile.npu}", *setup.vela_flags))
    again = bench.measure(setup, with_outputs=True, with_report=True)
    if list(map(len, again.outputs)) != list(map(len, now.outputs)):
        raise Error(f"{setup.model}: it is not the source of the compiled model, whose outputs have other sizes")
    title = "Compile it again, telling Vela this chip's real memories"
    advisor.trials.append(advisor.judge(Change("compiler", "again", title), setup, again))
    return setup, again


def _setup_of(model: StrPath, given: Iterable[tuple[str, object]]) -> Setup:
    pairs = tuple((name, str(value)) for name, value in given if value is not None)
    path = Path(model)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise Error(f"{model}: it is run many times, so it must be a file or a folder")
    return Setup(path, source_model(path) is not None, pairs)


def advise(
    model: StrPath,
    *,
    platform: StrPath | None = None,
    source: StrPath | None = None,
    settings: Mapping[str, Value] | None = None,
    vela_flags: Sequence[str] = (),
    run_options: Sequence[str] = (),
    models: StrPath = ".",
    jobs: int | None = None,
    quiet: bool = True,
) -> Assessment:
    """`model` is a source model, or whatever `npuemu run` takes, which may come with its `source`.

    `run_options` are more of that command's, such as "--place=arena=sram". It writes nothing: `models` is only the
    folder in which the advice's commands expect changed models.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in RUN_OPTIONS:
        parser.add_argument(f"--{name}", dest=name, action="append", default=[])
    try:
        known, unknown = parser.parse_known_args(run_options)
    except argparse.ArgumentError as error:
        raise Error(str(error)) from error
    if unknown:
        raise Error(f"'{unknown[0]}' is no option for advice; there are --{', --'.join(RUN_OPTIONS)}")
    if jobs is not None and jobs < 1:
        raise Error(f"the number of jobs is {jobs}, but must be at least 1")
    given = [("platform", platform), *(("set", f"{key}={value}") for key, value in (settings or {}).items())]
    given += [(name, value) for name in RUN_OPTIONS for value in getattr(known, name)]
    setup = _setup_of(model, given)
    start = setup if source is None else _setup_of(source, given)
    if source is not None and (setup.is_source or not start.is_source):
        raise Error("--source takes the uncompiled .tflite file of a model that Vela has compiled")
    if start.is_source:
        _require_compilable(start)
        start = replace(start, vela_flags=_with_values_joined(vela_flags))
    elif vela_flags:
        raise Error("Vela's flags would change nothing, without a source model")

    with contextlib.ExitStack() as stack:
        bench = Bench(stack)
        pool = ThreadPoolExecutor(jobs or usable_cores())
        try:
            return _assess(bench, pool, start if source is None else setup, start, Path(models), quiet=quiet)
        finally:
            pool.shutdown(cancel_futures=True)


def _assess(
    bench: Bench, pool: ThreadPoolExecutor, setup: Setup, start: Setup, models: Path, *, quiet: bool
) -> Assessment:
    """`setup` runs the network as it is, and changes go on top of `start`."""
    binary = [] if start.is_source else options.relocatable_files(setup)
    now = measured = bench.measure(setup, with_outputs=start.is_source or bool(binary), with_report=True)
    if not now.seconds:
        raise Error(f"{setup.model}: it takes no time, so there is nothing to advise")
    advisor = Advisor(bench, pool, now, quiet=quiet)
    if start != setup:
        advisor.try_each(options.from_report(now), setup, now.outputs)
        start, measured = _recompiled(bench, advisor, start, now)
        advisor.must_beat(measured)

    changes, not_tried = [options.from_report(measured)], ""
    if binary:
        changes.append(options.of_relocatable(binary, _board_of(start, now.profile.npu)))
    if data := start.is_source and source_model(start.model):
        changes.append(options.of_vela(start, measured, _board_of(start)))
        if can_be_changed():
            changes.append(channels.changes(data))
            changes.append(cpu_operators.changes(data, cpu_operators_of(measured, measured.vela_output)))
        else:
            not_tried = "Changes to the network itself were not tried. They need: pip install 'npuemu[verify]'"
    advisor.try_together(advisor.try_each(itertools.chain(*changes), start, measured.outputs), measured.outputs)

    offered = sorted((trial for trial in advisor.trials if not trial.objection), key=lambda trial: trial.seconds)
    return Assessment(
        str(setup.model),
        now.profile,
        now.overflow(),
        [advisor.advice_of(trial, models, start.model.stem) for trial in offered],
        sorted(cpu_operators_of(now, measured.vela_output), key=lambda operator: -operator.seconds),
        [(trial.change.title, trial.objection) for trial in advisor.trials if trial.objection],
        not_tried,
    )
