"""The columns of a sweep's table, after those of its axes."""

from collections.abc import Iterable

NETWORK = (
    *("cycles", "latency_ms", "macs_per_cycle", "sram_bytes", "ext_bytes", "utilisation", "bound", "findings"),
    *("pareto", "uncalibrated", "error", "inferences_per_second", "npu_ms", "cpu_operators_ms", "overhead_ms"),
    *("accuracy", "cold_latency_ms", "cpu_operators"),
)
WORKLOAD = (
    *("worst_deadline_share", "missed_deadlines", "npu_load", "cpu_load", "macs_per_cycle", "sram_bytes"),
    *("cpu_operators", "findings", "pareto", "uncalibrated", "error", "accuracy"),
)
OF_FIGURES = ("price", "area_mm2", "mean_power_mw", "battery_life_hours", "energy_not_counted", "calibration")
OF_FIGURES_FOR_A_NETWORK = ("energy_uj",)
OF_A_RATE = ("mean_power_mw", "battery_life_hours")
VERDICT = ("verdict", "why", "best")

TEXT = (
    *("network", "npu", "memory_mode", "platform", "bound", "findings", "uncalibrated", "error", "accuracy"),
    *("cpu_operators", "energy_not_counted", "calibration"),
)
# They follow from the objectives and limits, and so cannot be among them.
JUDGED = ("pareto", *VERDICT)
MORE_IS_BETTER = ("inferences_per_second", "utilisation", "battery_life_hours")


def of_tasks(names: Iterable[str]) -> list[str]:
    return [f"{name}_{figure}" for name in names for figure in ("worst_ms", "mean_ms", "missed")]


def of_memories(names: Iterable[str], in_workload: bool) -> list[str]:
    figures = ("used_bytes", "size_bytes", *(["load"] if in_workload else []))
    return [f"{name}_{figure}" for name in names for figure in figures]
