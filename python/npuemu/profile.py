"""A profile's JSON as objects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any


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


class Profile:
    """`data` is what `npuemu run --profile` writes, so `Profile(json.load(file))` reads such a file."""

    def __init__(self, data: Mapping[str, Any], commands: Iterable[Command] = ()) -> None:
        self.data = data
        self.commands = tuple(commands)
        self.npu: str = data["npu"]
        self.counters: dict[str, int] = data["counters"]
        self.cycles: int = self.counters["npu_active_cycles"]
        self.seconds: float = self.cycles / data["clocks_hz"]["npu"]
        self.layers = tuple(Layer(**{key.name: row[key.name] for key in fields(Layer)}) for row in data["layers"])
        self.findings = tuple(
            Finding(row["kind"], row["message"], row.get("usual_cause", ""), row.get("layer"))
            for row in data["findings"]
        )

    def table(self) -> list[dict[str, Any]]:
        """One flat row for each layer, all with the same keys, for `pandas.DataFrame` or `csv.DictWriter`."""
        rows = [_flatten(row) for row in self.data["layers"]]
        blank = dict.fromkeys(key for row in rows for key in row)
        return [blank | row for row in rows]

    def __repr__(self) -> str:
        return f"<Profile: {self.npu}, {self.cycles:,} cycles in {len(self.layers)} layers>"


def _flatten(row: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat
