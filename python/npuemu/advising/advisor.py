"""Tries changes, and ranks those that fit the chip and help."""

import math
import os
import shlex
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from npuemu.advising.bench import Bench, Change, Measurement, Setup
from npuemu.errors import Error

# A smaller share of the latency is not worth a change.
_LEAST_SAVING = 0.001


@dataclass(frozen=True)
class Advice:
    """`arguments` are those of the `npuemu run` that gives `latency_seconds`.

    One that changes the network has the `model`, whose file the arguments name.
    """

    kind: str
    title: str
    latency_seconds: float
    saving: float  # A share of the latency as it is.
    keeps_outputs: bool
    macs: int
    energy_joules: float | None
    memories: dict[str, int]
    arguments: list[str]
    compilation: str
    model: bytes | None = field(default=None, repr=False)

    @property
    def command(self) -> str:
        return shlex.join(["npuemu", "run", *self.arguments])


@dataclass(frozen=True)
class Trial:
    """`objection` says why it is not offered."""

    change: Change
    setup: Setup
    measured: Measurement | None
    objection: str = ""

    @property
    def seconds(self) -> float:
        assert self.measured
        return self.measured.seconds


class Advisor:
    """Holds every change against the network as it is now."""

    def __init__(self, bench: Bench, pool: Executor, now: Measurement, *, quiet: bool) -> None:
        self._bench, self._pool, self._now, self._quiet = bench, pool, now, quiet
        self._to_beat = math.inf if now.overflow() else now.seconds  # If it does not fit now, whatever fits will do.
        self.trials: list[Trial] = []

    def must_beat(self, measured: Measurement) -> None:
        """For when changes go on top of another, whose saving is not theirs."""
        if not measured.overflow():
            self._to_beat = min(self._to_beat, measured.seconds)

    def _objection(self, measured: Measurement) -> str:
        now = self._now.profile
        if overflow := measured.overflow():
            return f"it does not fit: {overflow}"
        for name, memory in measured.profile.memories.items():
            if not memory.size_bytes and memory.used_bytes > (
                now.memories[name].used_bytes if name in now.memories else 0
            ):
                return f"it needs more of {name}, whose size the platform does not give"
        known = {finding.kind for finding in now.findings}
        if new := [finding.message for finding in measured.profile.findings if finding.kind not in known]:
            return new[0]
        return "it is no faster" if measured.seconds > self._to_beat * (1 - _LEAST_SAVING) else ""

    def judge(self, change: Change, setup: Setup, measured: Measurement) -> Trial:
        return Trial(change, setup, measured, self._objection(measured))

    def _try(self, change: Change, start: Setup, outputs: tuple[bytes, ...]) -> Trial:
        setup = change.applied_to(start)
        if change.model is not None:
            setup = replace(setup, model=self._bench.scratch / f"{change.group}.tflite")
            setup.model.write_bytes(change.model)
        try:
            measured = self._bench.measure(setup, with_outputs=bool(outputs) and change.keeps_outputs)
        except Error as error:
            return Trial(change, setup, None, str(error).replace(f"{self._bench.scratch}{os.sep}", ""))
        if change.keeps_outputs and measured.outputs != outputs:
            return Trial(change, setup, measured, "it gives other outputs")
        return self.judge(change, setup, measured)

    def try_each(self, changes: Iterable[Change], start: Setup, outputs: tuple[bytes, ...]) -> list[Trial]:
        """Returns the best of each group that is offered, the fastest first."""
        listed = list(changes)
        done = self._pool.map(lambda change: self._try(change, start, outputs), listed)
        trials = list(tqdm(done, total=len(listed), unit="change", leave=False, disable=self._quiet or None))
        best: dict[str, Trial] = {}
        for trial in sorted((each for each in trials if not each.objection), key=lambda each: each.seconds):
            best.setdefault(trial.change.group, trial)
        for trial in trials:
            is_beaten = not trial.objection and best[trial.change.group] is not trial
            self.trials.append(replace(trial, objection="a like change is as fast") if is_beaten else trial)
        return list(best.values())

    def try_together(self, offered: Sequence[Trial], outputs: tuple[bytes, ...]) -> None:
        """Savings do not add up, so it starts from the best and keeps each further change that still helps."""
        if not (joinable := [trial for trial in offered if trial.change.model is None]):
            return
        best, *others = joinable
        titles = [best.change.title]
        for other in others:
            both = self._try(other.change, best.setup, outputs)
            if not both.objection and both.seconds < best.seconds * (1 - _LEAST_SAVING):
                best = both
                titles.append(other.change.title)
        if titles[1:]:
            self.trials.append(replace(best, change=Change("together", "together", f"Together: {'; '.join(titles)}")))

    def advice_of(self, trial: Trial, folder: Path, stem: str) -> Advice:
        """A changed model is named as if it lay in the folder."""
        measured, change, model = trial.measured, trial.change, trial.setup.model
        assert measured
        if change.model is not None:
            model = folder / f"{stem}-{change.group}.tflite"
        profile = measured.profile
        return Advice(
            change.kind,
            change.title,
            measured.seconds,
            1 - measured.seconds / self._now.seconds,
            change.keeps_outputs,
            profile.counters["macs"],
            profile.energy_joules,
            {name: memory.used_bytes for name, memory in profile.memories.items()},
            [f"./{model}" if str(model).startswith("-") else str(model), *trial.setup.words()],
            measured.compilation.replace(shlex.quote(str(trial.setup.model)), shlex.quote(str(model))),
            change.model,
        )
