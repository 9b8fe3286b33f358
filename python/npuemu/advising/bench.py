"""Measures a way of running a network, just as `npuemu run` would."""

import contextlib
import json
import re
import shlex
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from npuemu._locations import executable
from npuemu.errors import Error
from npuemu.profile import Profile
from npuemu.running import compile_for
from npuemu.sweeping.vela import Vela

Option = tuple[str, str]
# Those of which `run` takes many, so that a further one replaces none.
_REPEATED = ("set", "place")


@dataclass(frozen=True)
class Setup:
    """The arguments of one `npuemu run`. A source model is compiled first."""

    model: Path
    is_source: bool
    options: tuple[Option, ...]
    vela_flags: tuple[str, ...] = ()

    def values(self, name: str) -> list[str]:
        return [value for each, value in self.options if each == name]

    def value(self, name: str) -> str | None:
        return next(reversed(self.values(name)), None)

    def without(self, *names: str) -> "Setup":
        return replace(self, options=tuple(option for option in self.options if option[0] not in names))

    def with_options(self, options: tuple[Option, ...]) -> "Setup":
        kept = self.without(*(name for name, _ in options if name not in _REPEATED))
        return replace(kept, options=(*kept.options, *options))

    def words(self) -> list[str]:
        flags = [f"--vela-flags={shlex.join(self.vela_flags)}"] if self.vela_flags else []
        return [*(f"--{name}={value}" for name, value in self.options), *flags]

    def settings(self) -> dict[str, str]:
        given = [*self.values("set"), *(f"place.{place.strip()}" for place in self.values("place"))]
        return {key.strip().lower(): value for key, _, value in (each.partition("=") for each in given)}


@dataclass(frozen=True)
class Change:
    """Something that a user can do. Of those in one `group`, which rule each other out, only the best is offered."""

    kind: str
    group: str
    title: str
    options: tuple[Option, ...] = ()
    vela_flags: tuple[str, ...] = ()
    drops_flag: str = ""
    model: bytes | None = field(default=None, repr=False)
    keeps_outputs: bool = True
    keeps_inputs: bool = True

    def applied_to(self, setup: Setup) -> Setup:
        """But for the model. Vela takes the last of each flag."""
        kept = [flag for flag in setup.vela_flags if flag.partition("=")[0] != self.drops_flag]
        changed = setup if self.keeps_inputs else setup.without("input")
        return replace(changed.with_options(self.options), vela_flags=(*kept, *self.vela_flags))


@dataclass(frozen=True)
class Measurement:
    profile: Profile
    outputs: tuple[bytes, ...]
    compilation: str  # The commands that compile it by hand.
    vela_output: str
    report_advice: list[dict[str, Any]]

    @property
    def seconds(self) -> float:
        return self.profile.latency_seconds or 0

    def overflow(self) -> str:
        """What does not fit, with the runtime's share counted; empty if all does."""
        for name, memory in self.profile.memories.items():
            if 0 < memory.size_bytes < memory.used_bytes:
                return f"it needs {memory.used_bytes:,} bytes of {name}, which has {memory.size_bytes:,}"
        return next((finding.message for finding in self.profile.findings if finding.kind == "does_not_fit"), "")


class Bench:
    """Several threads may measure at once, each with a Vela of its own."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="npuemu-")))
        self._stack = stack
        self._of_thread = threading.local()

    def _vela(self) -> Vela:
        if not (hasattr(self._of_thread, "vela") and self._of_thread.vela.is_running()):
            self._of_thread.vela = self._stack.enter_context(contextlib.closing(Vela()))
        vela: Vela = self._of_thread.vela
        return vela

    def _compile(self, setup: Setup, folder: Path) -> tuple[Setup, str, str]:
        compiled = compile_for(
            setup.model,
            setup.value("platform") or "",
            system_config=setup.value("system-config"),
            memory_mode=setup.value("memory-mode"),
            settings=setup.settings(),
            vela_flags=setup.vela_flags,
            vela=self._vela(),
        )
        assert compiled
        (path := folder / "compiled.tflite").write_bytes(compiled.data)
        ready = Setup(path, False, setup.options).with_options((("memory-mode", compiled.memory_mode),))
        return ready, compiled.account, self._vela().output

    def measure(self, setup: Setup, *, with_outputs: bool, with_report: bool = False) -> Measurement:
        """A network that lacks its weights can be timed, but only without its outputs."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
            folder = Path(scratch)
            ready, compilation, vela_output = self._compile(setup, folder) if setup.is_source else (setup, "", "")
            words = [f"--model={ready.model}", *ready.words(), "--quiet", "--profile=-"]
            words += [f"--output={folder / 'output'}"] * with_outputs + [f"--report={folder / 'r.html'}"] * with_report
            done = subprocess.run(
                [executable(), "run", *words], stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
            if done.returncode:
                message = done.stderr.decode(errors="replace").partition("npuemu: error: ")[2].strip()
                status = done.returncode if 0 < done.returncode <= 5 else 2
                raise Error(message.replace(str(ready.model), str(setup.model)) or "the run was killed", status)
            outputs = tuple(path.read_bytes() for path in sorted(folder.glob("output-*")))
            advice = _advice_in(folder / "r.html") if with_report else []
        return Measurement(Profile(json.loads(done.stdout)), outputs, compilation, vela_output, advice)


def _advice_in(report: Path) -> list[dict[str, Any]]:
    (data,) = re.findall(r'id="data">(.*?)</script>', report.read_text(encoding="utf-8"), re.DOTALL)
    advice: list[dict[str, Any]] = json.loads(data)["run"]["advice"]
    return advice
