"""The grid of a sweep."""

import hashlib
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from npuemu import _native
from npuemu._native import StrPath
from npuemu._shipped import is_source_tflite, is_whole_model, unwrapped
from npuemu.errors import Error, Status
from npuemu.sweeping.inputs import Inputs, project_files, vela_summaries_beside
from npuemu.sweeping.platforms import Board, Value, read_board

NPUS = (
    *(f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)),
    *(f"ethos-u65-{macs}" for macs in (256, 512)),
    *(f"ethos-u85-{macs}" for macs in (128, 256, 512, 1024, 2048)),
)
MEMORY_MODES = ("Shared_Sram", "Dedicated_Sram", "Sram_Only")
MAX_POINTS = 1_000_000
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
class Point:
    """An `npu` or a `memory_mode` of None is the compiled network's own."""

    network: Network
    npu: str | None
    memory_mode: str | None
    platform: str | None
    settings: tuple[tuple[str, Value], ...]

    def columns(self) -> dict[str, Any]:
        named = {
            "network": self.network.name,
            "npu": self.npu,
            "memory_mode": self.memory_mode,
            "platform": self.platform,
        }
        return named | dict(self.settings)


def _value(given: Value) -> Value:
    """So that 64, "0x40" and "6.4e1" are one point."""
    text = str(given).strip()
    try:
        number = int(text, 16) if text.lower().startswith("0x") else float(text)
    except ValueError:
        return text
    return int(number) if math.isfinite(number) and number == int(number) else text


def _npus(names: Iterable[str]) -> list[str]:
    chosen: list[str] = []
    for name in names:
        word = "ethos-" + name.strip().lower().removeprefix("ethos-")
        matches = [npu for npu in NPUS if word in ("ethos-all", npu, npu.rpartition("-")[0])]
        if not matches:
            raise Error(f"unknown NPU '{name}'; choose from all, u55, u65, u85, {', '.join(NPUS)}")
        chosen += matches
    return list(dict.fromkeys(chosen))


def _memory_mode(name: str) -> str:
    for mode in MEMORY_MODES:
        if mode.lower() == name.strip().lower():
            return mode
    raise Error(f"unknown memory mode '{name}'; choose from {', '.join(MEMORY_MODES)}")


def _usual_mode(npu: str, platform: str | None) -> str:
    """The platform's, or else as in Arm's published runs. A U55 cannot write to `ext`, so it has no Dedicated_Sram."""
    mode = (read_board(platform, npu) if platform else Board()).memory_mode or "Dedicated_Sram"
    return "Shared_Sram" if "u55" in npu and mode == "Dedicated_Sram" else mode


def _targets(
    network: Network, sizes: Sequence[str], modes: Sequence[str], platform: str | None
) -> list[tuple[str | None, str | None]]:
    if not network.is_source:
        return [(None, mode) for mode in modes] or [(None, None)]
    npus = sizes or [(read_board(platform) if platform else Board()).npu or _DEFAULT_NPU]
    return [(npu, mode) for npu in npus for mode in modes or [_usual_mode(npu, platform)]]


def make_points(
    networks: Sequence[Network],
    npus: Iterable[str],
    memory_modes: Iterable[str],
    platforms: Iterable[StrPath],
    settings: Mapping[str, Iterable[Value]],
) -> list[Point]:
    sizes, modes = _npus(npus), list(dict.fromkeys(map(_memory_mode, memory_modes)))
    places: list[str | None] = [*dict.fromkeys(map(str, platforms))] or [None]
    axes = [
        [(key.strip().lower(), value) for value in dict.fromkeys(map(_value, values))]
        for key, values in settings.items()
    ]
    if "memory_mode" in map(str.lower, settings):
        raise Error("memory modes are an axis of their own, since each needs its own compilation")
    if not networks or not all(axes):
        raise Error("a sweep needs at least one network, and one value for each key")
    count = math.prod([len(networks), len(places), len(sizes) or 1, len(modes) or 1, *map(len, axes)])
    if count > MAX_POINTS:
        raise Error(f"{count:,} points pass the limit of {MAX_POINTS:,}", Status.LIMIT_REACHED)

    points = []
    for network in networks:
        # Each platform has as many targets, and the platform varies faster than they do.
        for targets in zip(*(_targets(network, sizes, modes, platform) for platform in places), strict=True):
            for (npu, mode), platform in zip(targets, places, strict=True):
                points += [Point(network, npu, mode, platform, values) for values in itertools.product(*axes)]
    return points


def release() -> str:
    return _native.decode(_native.library().npuemu_version())
