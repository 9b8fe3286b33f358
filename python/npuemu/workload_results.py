"""A workload's JSON as objects. docs/workloads.md explains each member."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar

_Row = TypeVar("_Row")


def _row(kind: type[_Row], data: Mapping[str, Any], /, **others: Any) -> _Row:
    """A newer library may give more members."""
    names = {member.name for member in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in data.items() if name in names} | others)


def _rows(kind: type[_Row], data: Mapping[str, Any]) -> dict[str, _Row]:
    return {name: _row(kind, each) for name, each in data.items()}


@dataclass(frozen=True)
class TaskResult:
    network: str | None
    on: str
    memory_mode: str | None
    priority: int
    deadline_seconds: float
    releases: int
    finished: int
    missed: int
    dropped: int
    alone_seconds: float
    mean_latency_seconds: float | None
    worst_latency_seconds: float | None
    mean_parts: dict[str, float]
    worst_parts: dict[str, float]
    cpu_operators: list[str]
    energy_joules: float | None


@dataclass(frozen=True)
class NpuResult:
    npu: str
    platform: str
    accuracy: str
    clock_hz: int
    cpu: str
    load: float
    demand: float


@dataclass(frozen=True)
class CpuResult:
    model: str
    clock_hz: int
    load: float
    demand: float


@dataclass(frozen=True)
class MemoryResult:
    size_bytes: int
    used_bytes: int
    runtime_bytes: int
    fits: bool
    users: dict[str, int]
    read_bytes_per_second: float
    write_bytes_per_second: float
    load: float


@dataclass(frozen=True)
class StreamResult:
    memory: str
    bytes_per_second: float | None
    achieved_bytes_per_second: float
    keeps_rate: bool
    energy_joules: float | None


@dataclass(frozen=True)
class WorkloadFinding:
    task: str | None
    kind: str
    message: str


@dataclass(frozen=True)
class WorkloadResult:
    """What a workload came to. `data` is the same as JSON."""

    format_version: int
    name: str
    description: str
    scheduling: str
    duration_seconds: float
    situations: int
    passed: bool
    failures: list[str]
    fits: bool
    missed_deadlines: int
    streams_keep_rate: bool
    worst_deadline_share: float
    tasks: dict[str, TaskResult]
    streams: dict[str, StreamResult]
    npus: dict[str, NpuResult]
    cpus: dict[str, CpuResult]
    memories: dict[str, MemoryResult]
    awake_share: float
    energy_joules: float | None
    mean_power_watts: float | None
    battery_life_hours: float | None
    energy_by_part: dict[str, float]
    energy_not_counted: list[str]
    area_mm2: float | None
    price: float | None
    currency: str
    calibration: str | None
    findings: list[WorkloadFinding]
    data: dict[str, Any] = field(repr=False)

    @classmethod
    def of_json(cls, data: dict[str, Any]) -> Self:
        return _row(
            cls,
            data,
            tasks=_rows(TaskResult, data["tasks"]),
            streams=_rows(StreamResult, data["streams"]),
            npus=_rows(NpuResult, data["npus"]),
            cpus=_rows(CpuResult, data["cpus"]),
            memories=_rows(MemoryResult, data["memories"]),
            findings=[_row(WorkloadFinding, finding) for finding in data["findings"]],
            data=data,
        )


@dataclass(frozen=True)
class WorkloadNetwork:
    """A task's network, and what it is to be compiled for. None is what the file leaves open."""

    path: str
    on: str
    cpu_only: bool
    platform: str | None
    npu: str | None
    system_config: str | None
    memory_mode: str | None
    settings: dict[str, str]


@dataclass(frozen=True)
class WorkloadFile:
    """What a workload file says. `document` has absolute paths, and can be run in its place."""

    name: str
    document: dict[str, Any]
    figures: str | None
    networks: dict[str, WorkloadNetwork]

    @classmethod
    def of_json(cls, data: dict[str, Any]) -> Self:
        return _row(cls, data, networks=_rows(WorkloadNetwork, data["networks"]))
