"""What a sweep runs, and the space of its points."""

import functools
import hashlib
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from npuemu import _native
from npuemu._native import StrPath
from npuemu._shipped import is_source_tflite, is_whole_model, unwrapped
from npuemu.errors import Error
from npuemu.sweeping.inputs import Inputs, project_files, vela_summaries_beside
from npuemu.sweeping.platforms import Value, read_board
from npuemu.sweeping.search import Axis, Index

NPUS = (
    *(f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)),
    *(f"ethos-u65-{macs}" for macs in (256, 512)),
    *(f"ethos-u85-{macs}" for macs in (128, 256, 512, 1024, 2048)),
)
MEMORY_MODES = ("Shared_Sram", "Dedicated_Sram", "Sram_Only")
MAX_POINTS = 1_000_000  # That run.
_DEFAULT_NPU = "ethos-u55-128"

# What a worker is given: bytes where they are enough, so that it need not see our files. The network is first.
Contents = bytes | dict[str, bytes] | Path


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Network:
    name: str
    path: Path
    digest: str
    is_source: bool
    is_one_file: bool
    summaries: tuple[Path, ...] = ()
    data: bytes | None = field(default=None, compare=False, repr=False)  # If it is not a file of its own.

    def read_bytes(self) -> bytes:
        return self.path.read_bytes() if self.data is None else self.data

    def contents(self) -> Contents:
        if self.summaries:
            return {path.name: path.read_bytes() for path in (self.path, *self.summaries)}
        return self.read_bytes() if self.is_one_file else self.path

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "Network":
        return cls(name, Path(name), hashlib.sha256(data).hexdigest(), is_source_tflite(data), True, data=data)

    @classmethod
    def at(cls, name: StrPath, inputs: Inputs) -> "Network":
        path = Path(name).absolute()
        own = inputs.digest(path) if path.is_file() else ""
        data = path.read_bytes() if own else b""
        is_tosa = path.suffix.lower() == ".tosa"
        is_source = is_tosa or is_source_tflite(data)
        is_whole = is_tosa or is_whole_model(data)
        if not is_whole and (inner := unwrapped(path)):
            return cls.of_bytes(str(name), inner)
        others = [] if is_source else vela_summaries_beside(path) if is_whole else project_files(path)
        digest = digest_of(own, [(os.path.relpath(file, path), inputs.digest(file)) for file in others])
        return cls(str(name), path, digest, is_source, is_whole, tuple(others if is_whole else ()))


@dataclass(frozen=True)
class Workload:
    name: str  # The path of its file, as it was given.


@dataclass(frozen=True)
class Point:
    """What is None is left to the network or the workload, and then to the platform."""

    subject: Network | Workload
    npu: str | None
    memory_mode: str | None
    platform: str | None
    settings: tuple[tuple[str, Value], ...]

    def columns(self) -> dict[str, Any]:
        named = {
            "network": self.subject.name,
            "npu": self.npu,
            "memory_mode": self.memory_mode,
            "platform": self.platform,
        }
        return named | dict(self.settings)


def plain_value(given: Value) -> Value:
    """So that 64, "0x40" and "6.4e1" are one point."""
    text = str(given).strip()
    try:
        number = int(text, 16) if text.lower().startswith("0x") else float(text)
    except ValueError:
        return text
    if isinstance(number, int) or math.isfinite(number):
        return int(number) if number == int(number) else number
    return text


def _npus(names: Iterable[str]) -> list[str]:
    chosen: list[str] = []
    for name in names:
        word = "ethos-" + name.strip().lower().removeprefix("ethos-")
        matches = [npu for npu in NPUS if word in ("ethos-all", npu, npu.rpartition("-")[0])]
        if not matches:
            raise Error(f"unknown NPU '{name}'; choose from all, u55, u65, u85, {', '.join(NPUS)}")
        chosen += matches
    return list(dict.fromkeys(chosen))


def known_mode(name: str) -> str:
    for mode in MEMORY_MODES:
        if mode.lower() == name.strip().lower():
            return mode
    raise Error(f"unknown memory mode '{name}'; choose from {', '.join(MEMORY_MODES)}")


def usual_mode(npu: str, platforms_own: str | None) -> str:
    """The platform's, or else as in Arm's published runs. A U55 cannot write to `ext`, so it has no Dedicated_Sram."""
    mode = platforms_own or "Dedicated_Sram"
    return "Shared_Sram" if "u55" in npu and mode == "Dedicated_Sram" else mode


class Space:
    """Every combination of the axes, for one network or workload. Points are made only when they are asked for."""

    def __init__(
        self,
        subject: Network | Workload,
        npus: Iterable[str],
        memory_modes: Iterable[str],
        platforms: Iterable[StrPath],
        settings: Mapping[str, Iterable[Value]],
    ) -> None:
        self.subject = subject
        self.settings = {
            key.strip().lower(): list(dict.fromkeys(map(plain_value, values))) for key, values in settings.items()
        }
        for key in self.settings.keys() & {"npu", "memory_mode", "platform"}:
            raise Error(f"{key} is no key to set, but an axis of its own: --{key.replace('_', '-')}")
        if not all(self.settings.values()):
            raise Error("a sweep needs at least one value for each key")
        is_compiled = isinstance(subject, Network) and not subject.is_source
        named = (_npus(npus)[: 0 if is_compiled else None], map(known_mode, memory_modes), map(str, platforms))
        self._values: list[list[Any]] = [[*dict.fromkeys(names)] or [None] for names in named]
        self._values += self.settings.values()
        self.platforms: list[str | None] = self._values[2]
        self.size = math.prod(map(len, self._values))
        self._read_board = functools.cache(read_board)

    def __iter__(self) -> Iterator[Point]:
        return itertools.starmap(self._point, itertools.product(*self._values))

    def _point(self, npu: str | None, mode: str | None, platform: str | None, *values: Value) -> Point:
        if isinstance(self.subject, Network) and self.subject.is_source:
            npu = npu or (platform and self._read_board(platform).npu) or _DEFAULT_NPU
            mode = mode or usual_mode(npu, platform and self._read_board(platform, npu).memory_mode)
        return Point(self.subject, npu, mode, platform, tuple(zip(self.settings, values, strict=True)))

    @functools.cached_property
    def _in_order(self) -> list[list[Any]]:
        """To a search, numbers that are near each other are alike."""
        return [sorted(values) if _are_numbers(values) else values for values in self._values]

    def axes(self) -> list[Axis]:
        return [Axis(len(values), _are_numbers(values)) for values in self._values]

    def point_at(self, index: Index) -> Point:
        return self._point(*(values[place] for values, place in zip(self._in_order, index, strict=True)))

    def corners(self) -> list[Point]:
        """The first point and the last."""
        return [self._point(*(values[end] for values in self._values)) for end in (0, -1)]


def _are_numbers(values: Iterable[object]) -> bool:
    return all(isinstance(value, int | float) for value in values)


def release() -> str:
    return _native.decode(_native.library().npuemu_version())
