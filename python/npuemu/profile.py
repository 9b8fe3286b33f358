"""A profile's JSON as objects, and the files that show its run."""

import enum
import html
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from npuemu._files import write_whole
from npuemu.errors import Error


class FileKind(enum.IntEnum):
    """npuemu_file_kind."""

    PROFILE = 0
    TRACE = 1
    REPORT = 2


Save = Callable[[FileKind, str | os.PathLike[str]], None]


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    usual_cause: str = ""
    layer: int | None = None


@dataclass(frozen=True)
class Layer:
    """Layers overlap in time, so `cycles` is a share: those of the NPU's layers add up to the profile's."""

    name: str
    kind: str
    unit: str
    start_cycle: int
    end_cycle: int
    cycles: int
    macs: int
    utilisation: float
    bound: str
    output_shape: list[int]
    stalls: dict[str, int]
    traffic: dict[str, int]
    estimated_cpu_cycles: int = 0
    runs: int = 1
    energy_joules: float | None = None
    energy_parts_joules: dict[str, float] | None = None


@dataclass(frozen=True)
class MemoryUse:
    """How much of one memory a network takes. The runtime's share is an estimate, and a size of 0 is not known."""

    network_bytes: int
    runtime_bytes: int
    size_bytes: int

    @property
    def used_bytes(self) -> int:
        return self.network_bytes + self.runtime_bytes


@dataclass(frozen=True)
class Command:
    """An Ethos-U operation or DMA transfer, or a Neural-ART epoch. `layer` is an index into the profile's layers."""

    kind: str
    layer: int
    offset: int
    cycles: int
    start_cycle: int
    end_cycle: int
    sram_read_bytes: int
    sram_write_bytes: int
    dram_read_bytes: int
    dram_write_bytes: int


_Row = TypeVar("_Row", Layer, MemoryUse)


class Profile:
    """`data` is what `npuemu run --profile` writes, so `Profile(json.load(file))` reads such a file.

    The latency, its parts and the rate are those of one inference. They are None where the run was untimed, or was no
    whole inference. Energy, power, battery life, area and price are None unless the run's figures give them.
    """

    def __init__(self, data: Mapping[str, Any], commands: Iterable[Command] = (), save: Save | None = None) -> None:
        self.data = data
        self.commands = tuple(commands)
        self.npu: str = data["npu"]
        self.counters: dict[str, int] = data["counters"]
        self.cycles: int = self.counters["npu_active_cycles"]
        clocks = data["clocks_hz"]
        cpu_seconds = self.counters.get("estimated_cpu_cycles", 0) / clocks.get("cpu", 1)
        self.seconds: float = self.cycles / clocks["npu"] + cpu_seconds
        self.latency_seconds: float | None = data.get("latency_seconds")
        self.latency_parts_seconds: dict[str, float] | None = data.get("latency_parts_seconds")
        self.inferences_per_second = 1 / self.latency_seconds if self.latency_seconds else None
        self.accuracy: str | None = data.get("accuracy")
        energy = data.get("energy", {})
        self.energy_joules: float | None = energy.get("joules")
        self.energy_parts_joules: dict[str, float] | None = energy.get("parts_joules")
        self.energy_not_counted: list[str] | None = energy.get("not_counted")
        self.mean_power_watts: float | None = energy.get("at_rate", {}).get("mean_power_watts")
        self.battery_life_hours: float | None = energy.get("at_rate", {}).get("battery_life_hours")
        self.area_mm2: float | None = data.get("area_mm2", {}).get("total")
        self.price: float | None = data.get("price", {}).get("total")
        self.calibration: str | None = data.get("figures", {}).get("calibration")
        self.memories = {name: _from_row(MemoryUse, row) for name, row in data.get("memories", {}).items()}
        self.layers = tuple(_from_row(Layer, row) for row in data["layers"])
        self._save = save
        self.findings = tuple(
            Finding(row["kind"], row["message"], row.get("usual_cause", ""), row.get("layer"))
            for row in data["findings"]
        )

    def table(self) -> list[dict[str, Any]]:
        """One flat row for each layer, all with the same keys, for `pandas.DataFrame` or `csv.DictWriter`."""
        rows = [_flatten(row) for row in self.data["layers"]]
        blank = dict.fromkeys(key for row in rows for key in row)
        return [blank | row for row in rows]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes what --profile does. Like the next two, it leaves the file whole or untouched."""
        if self._save is not None:
            return self._save(FileKind.PROFILE, path)
        try:
            write_whole(Path(path), json.dumps(self.data).encode() + b"\n")
        except OSError as error:
            raise Error(f"{path}: cannot write it: {error.strerror}") from error

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """The name's ending chooses the format."""
        self._save_run(FileKind.TRACE, path)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """It runs a copy of the model once more for each piece of advice that it tries."""
        self._save_run(FileKind.REPORT, path)

    def _save_run(self, kind: FileKind, path: str | os.PathLike[str]) -> None:
        if self._save is None:
            raise Error(f"{path}: a {kind.name.lower()} needs the run itself, which a read or pickled profile lacks")
        self._save(kind, path)

    def _repr_html_(self) -> str | None:
        """The report, in a frame whose scripts cannot reach the notebook. None has a notebook show the plain text."""
        if self._save is None or not self.data["timed"]:
            return None
        with tempfile.TemporaryDirectory() as scratch:
            self.save_report(path := Path(scratch, "report.html"))
            page = html.escape(path.read_text(encoding="utf-8"))
        style = "width:100%;height:720px;border:0"
        return f'<iframe title="npuemu report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def __getstate__(self) -> dict[str, Any]:
        """The run stays behind in this process."""
        return self.__dict__ | {"_save": None}

    def __repr__(self) -> str:
        latency = f"{1e3 * self.latency_seconds:.3f} ms, " if self.latency_seconds else ""
        return f"<Profile: {self.npu}, {latency}{self.cycles:,} NPU cycles in {len(self.layers)} layers>"


def _from_row(kind: type[_Row], row: Mapping[str, Any]) -> _Row:
    """A later release may add members, and an earlier one lacks some."""
    return kind(**{key.name: row[key.name] for key in fields(kind) if key.name in row})


def _flatten(row: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat
