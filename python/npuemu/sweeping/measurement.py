"""Runs points, in a worker."""

import math
import re
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from npuemu.device import Model, load
from npuemu.errors import Error, Status
from npuemu.profile import Finding, Profile
from npuemu.sweeping.platforms import Board, read_board
from npuemu.sweeping.points import Contents, Point, release
from npuemu.workload_results import WorkloadFile, WorkloadFinding, WorkloadResult
from npuemu.workloads import workload

Row = dict[str, Any]

# A few times beyond the published runs that the timing was fitted to.
_CALIBRATED_UP_TO = {
    "ext.read_latency_cycles": 4000,
    "ext.write_latency_cycles": 2000,
    "sram.read_latency_cycles": 128,
    "sram.write_latency_cycles": 128,
}
_LEAST_BANDWIDTH_SHARE = 0.01
# These follow from the network, the platform and npuemu alone. Any other failure may be the host's.
_LASTING_FAILURES = (Status.GUEST_FAULT, Status.NOT_MODELLED)
_REFUSALS = {r"cannot place [\d,]+ bytes": "does_not_fit", r"\S can have no effect: ": "not_applicable"}
_SRAMS = ("sram", "axisram")
_NEURAL_ART_CONVOLUTION_UNITS = 4


@dataclass(frozen=True)
class Run:
    """A workload's file already has the point's changes and the figures."""

    point: Point
    figures: str | None = None
    rate_hz: float | None = None
    workload: WorkloadFile | None = None
    memory_modes: Mapping[str, str] = field(default_factory=dict)  # By task: what its network was compiled for.


def _why_uncalibrated(npu: str, keys: Mapping[str, Any], changed: Iterable[str]) -> str:
    if npu == "neural-art":
        return "little of Neural-ART's timing has been checked on a board"

    def number(key: str) -> int:
        return int(keys.get(key, 0))

    reasons = [f"{key} is above {most}" for key, most in _CALIBRATED_UP_TO.items() if number(key) > most]
    for port in ("sram", "ext"):
        period = number(f"{port}.pulse_on_cycles") + number(f"{port}.pulse_off_cycles")
        if 0 < number(f"{port}.bandwidth_cap") < _LEAST_BANDWIDTH_SHARE * period:
            reasons.append(f"{port} has under 1% of the bus's bandwidth")
    if number("cache.size_bytes"):
        reasons.append("no published run has a cache")
    reasons += [f"{key} is set by hand" for key in changed if key.startswith("npu.") and key != "npu.clock_hz"]
    return "; ".join(reasons)


def _scaled(value: float | None, factor: float = 1) -> float | None:
    """Rounded, so that two sums of the same prices are equal."""
    return None if value is None else float(f"{factor * value:.12g}")


def _milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(1000 * seconds, 6)


def _words(names: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(names))


def _costs(result: Profile | WorkloadResult) -> Row:
    if result.calibration is None:
        return {}
    return {
        "price": _scaled(result.price),
        "area_mm2": _scaled(result.area_mm2),
        "mean_power_mw": _scaled(result.mean_power_watts, 1e3),
        "battery_life_hours": _scaled(result.battery_life_hours),
        "energy_not_counted": _words(result.energy_not_counted or ()),
        "calibration": result.calibration,
    }


def _other_npu(point: Point, findings: Iterable[Finding | WorkloadFinding]) -> list[tuple[str, str, float]]:
    """Who compares platforms wants chips that exist. Only --npu asks what one would do with another NPU."""
    is_fault = point.platform and not point.npu
    return [("does_not_fit", each.message, 1) for each in findings if is_fault and each.kind == "other_npu"]


def _network_row(profile: Profile, cold: Profile, run: Run) -> Row:
    """Its `faults` are what keeps the point from being used: for each a verdict, a reason, and a share too much."""
    data = profile.data
    parts = data["latency_parts_seconds"]
    causes = {part: seconds for part, seconds in parts.items() if part != "npu"}
    for layer in profile.layers:
        causes[layer.bound] = causes.get(layer.bound, 0) + layer.cycles / data["clocks_hz"]["npu"]
    faults = [
        ("does_not_fit", f"it needs {use.used_bytes:,} bytes of {name}, which has {size:,}", use.used_bytes / size - 1)
        for name, use in profile.memories.items()
        if 0 < (size := use.size_bytes) < use.used_bytes
    ] or [("does_not_fit", finding.message, 1) for finding in cold.findings if finding.kind == "does_not_fit"]
    faults += _other_npu(run.point, cold.findings)
    if (busy := data["latency_seconds"] * (run.rate_hz or 0)) > 1:
        faults.append(("misses_deadline", f"it cannot run {run.rate_hz:g} times a second", busy - 1))
    energy = {"energy_uj": _scaled(profile.energy_joules, 1e6)} if run.figures else {}
    return {
        "npu": profile.npu,
        "memory_mode": data["platform"].get("memory_mode"),
        "platform": data["platform"]["name"],
        "cycles": profile.cycles,
        "latency_ms": _milliseconds(profile.latency_seconds),
        "cold_latency_ms": _milliseconds(cold.latency_seconds),
        "macs_per_cycle": data["macs_per_cycle"],
        "sram_bytes": data["memory_used_bytes"]["sram"],
        "ext_bytes": data["memory_used_bytes"]["ext"],
        "utilisation": round(profile.counters["macs"] / max(profile.cycles * data["macs_per_cycle"], 1), 4),
        "bound": max(causes, key=causes.__getitem__),
        "cpu_operators": _words(
            layer["operator"] or layer["kind"] for layer in data["layers"] if layer["unit"] == "cpu"
        ),
        "findings": _words(finding.kind for finding in cold.findings),
        "uncalibrated": _why_uncalibrated(profile.npu, data["platform"], dict(run.point.settings)),
        "inferences_per_second": profile.inferences_per_second and round(profile.inferences_per_second, 3),
        **{f"{part}_ms": _milliseconds(seconds) for part, seconds in parts.items()},
        "accuracy": profile.accuracy,
        **_costs(profile),
        **energy,
        "unpriced": {key: ", ".join(data[key]["missing"]) for key in ("price", "area_mm2") if key in data},
        "memories": {
            name: {"used_bytes": use.used_bytes, "size_bytes": use.size_bytes} for name, use in profile.memories.items()
        },
        "faults": faults,
    }


def _loaded(run: Run, network: bytes | Path) -> Model:
    point = run.point
    chip: dict[str, Any] = {
        "platform": point.platform,
        "memory_mode": point.memory_mode,
        "settings": dict(point.settings),
    }
    try:
        return load(network, **chip, figures=run.figures, rate_hz=run.rate_hz if run.figures else None)
    except Error as error:
        if "it needs figures for energy" not in str(error):
            raise
    return load(network, **chip, figures=run.figures)  # With prices alone, the rate is only a deadline.


def _measure_network(run: Run, network: bytes | Path) -> Row:
    with _loaded(run, network) as model:
        inputs = model.random_inputs()
        profile = cold = model.run(*inputs).profile
        # The first inference fills an Ethos-U's cache. Neural-ART's starts warm, and nothing else has a memory of it.
        if cold.data["platform"]["cache.size_bytes"] and cold.npu != "neural-art":
            profile = model.run(*inputs).profile
        return _network_row(profile, cold, run)


def _workload_faults(result: WorkloadResult) -> list[tuple[str, str, float]]:
    """As for a single network, the runtime's tables must fit too."""
    cramped = [finding.message for finding in result.findings if finding.kind == "little_room"]
    if result.passed and not cramped:
        return []
    excesses = [
        result.worst_deadline_share - 1,
        *((use.used_bytes + use.runtime_bytes) / (use.size_bytes or math.inf) - 1 for use in result.memories.values()),
        *(
            1 - stream.achieved_bytes_per_second / stream.bytes_per_second
            for stream in result.streams.values()
            if stream.bytes_per_second and not stream.keeps_rate
        ),
    ]
    verdict = "misses_deadline" if result.fits and not cramped else "does_not_fit"
    return [(verdict, "; ".join([*result.failures, *cramped]), sum(max(excess, 0) for excess in excesses))]


def _measure_workload(run: Run, networks: Mapping[str, bytes | Path]) -> Row:
    assert run.workload
    document = run.workload.document
    modes = {f"tasks.{task}.memory_mode": mode for task, mode in run.memory_modes.items()}
    result = workload(document, settings=modes, networks=networks, quiet=True)
    main, changed = next(iter(result.npus.values())), document.get("set", {})
    board = read_board(
        document.get("platform"), main.npu, None, changed.items(), document.get("system_config"), run.workload.figures
    )
    tasks = result.tasks.items()
    return {
        "npu": main.npu,
        "memory_mode": _words(task.memory_mode for _, task in tasks if task.memory_mode) or None,
        "platform": main.platform,
        "worst_deadline_share": round(result.worst_deadline_share, 6),
        "missed_deadlines": result.missed_deadlines,
        "npu_load": round(max(npu.load for npu in result.npus.values()), 6),
        "cpu_load": round(max(cpu.load for cpu in result.cpus.values()), 6),
        "macs_per_cycle": sum(_macs_per_cycle(npu.npu, board) for npu in result.npus.values()),
        "sram_bytes": sum(use.used_bytes for name, use in result.memories.items() if name.startswith(_SRAMS)),
        "cpu_operators": _words(f"{name}:{kind}" for name, task in tasks for kind in task.cpu_operators),
        "findings": _words(finding.kind for finding in result.findings),
        "uncalibrated": _why_uncalibrated(main.npu, board.keys, changed),
        "accuracy": main.accuracy,
        **{f"{name}_worst_ms": _milliseconds(task.worst_latency_seconds) for name, task in tasks},
        **{f"{name}_mean_ms": _milliseconds(task.mean_latency_seconds) for name, task in tasks},
        **{f"{name}_missed": task.missed for name, task in tasks},
        **_costs(result),
        "unpriced": {
            column: board.totals.get(total, "").partition("no figure for ")[2]
            for column, total in (("price", "price"), ("area_mm2", "area"))
        },
        "memories": {
            name: {
                "used_bytes": use.used_bytes + use.runtime_bytes,
                "size_bytes": use.size_bytes,
                "load": round(use.load, 6),
            }
            for name, use in result.memories.items()
        },
        "faults": _other_npu(run.point, result.findings) + _workload_faults(result),
    }


def _macs_per_cycle(npu: str, board: Board) -> int:
    if npu == "neural-art":
        return _NEURAL_ART_CONVOLUTION_UNITS * board.number("npu.macs_per_unit")
    return int(npu.rpartition("-")[2])


def failure(error: Error) -> Row:
    """Two kinds of refusal are results: the point does not fit, or it sets a key that its NPU does not have."""
    for mark, verdict in _REFUSALS.items():
        if re.search(mark, str(error)):
            return {"faults": [(verdict, str(error), None)]}
    return {"error": str(error), "lasting": error.status in _LASTING_FAILURES}


def _as_file(contents: Contents, folder: Path) -> bytes | Path:
    if not isinstance(contents, dict):
        return contents
    folder.mkdir(exist_ok=True)
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    return folder / next(iter(contents))


def measure(runs: Sequence[tuple[Run, Mapping[str, Contents]]], sweeps_release: str) -> list[Row]:
    """A point that fails has an `error` in place of its figures, and says whether that is `lasting`."""
    if release() != sweeps_release:
        raise Error(f"a worker has npuemu {release()}, and the sweep {sweeps_release}")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for run, contents in runs:
            start = time.perf_counter()
            networks = {task: _as_file(each, Path(scratch, str(id(each)))) for task, each in contents.items()}
            try:
                row = _measure_workload(run, networks) if run.workload else _measure_network(run, networks[""])
            except Error as error:
                own_text = rf"the model in memory: |{re.escape(scratch)}/\d+/"
                row = failure(Error(re.sub(own_text, "", str(error)), error.status))
            rows.append(row | {"seconds": time.perf_counter() - start})
    return rows
