"""Describes a platform's memories to Vela, whose plan for a network depends on how fast they are."""

import math
from dataclasses import dataclass, field

from npuemu.sweeping.platforms import Board

# Vela's own estimates are far coarser than this, and points that round alike share a compilation.
_SIGNIFICANT_BITS = 4
# Of the bus: the least that a platform's .ini may give, and the least that Arm's own systems do.
_LEAST_SHARE, _ARMS_LEAST_SHARE = 1 / 512, 1 / 16
# The AXI interfaces of the ports `sram` and `ext`, where there is more than one.
_INTERFACES = {
    **dict.fromkeys(("ethos-u85-128", "ethos-u85-256", "ethos-u85-512"), (2, 1)),
    "ethos-u85-1024": (2, 2),
    "ethos-u85-2048": (4, 2),
}
_MEMORY_FIGURES = ("bytes_per_second", "latency_ns", "command_ns", "seek_ns", "row_ns", "size_bytes")
_PORT_FIGURES = ("latency_cycles", "max_reads", "max_writes", "bandwidth_cap", "pulse_on_cycles", "pulse_off_cycles")


@dataclass(frozen=True)
class System:
    """Two are equal if Vela cannot tell them apart. It plans in cycles, and uses the clock only in its summary."""

    name: str
    keys: tuple[tuple[str, str | float], ...]
    clock_hz: int = field(compare=False, repr=False)

    def is_slower_than_arms(self) -> bool:
        return any(float(value) < _ARMS_LEAST_SHARE for key, value in self.keys if key.endswith("clock_scale"))

    def text(self) -> str:
        """As a file for Vela's --config."""
        lines = (f"{key}={value}\n" for key, value in (("core_clock", self.clock_hz), *self.keys))
        return f"[System_Config.{self.name}]\n{''.join(lines)}"


def arms_system(npu: str) -> str:
    """The one of Vela's own that goes with the NPU's default preset."""
    if "u85" not in npu:
        return "Ethos_U55_High_End_Embedded" if "u55" in npu else "Ethos_U65_High_End"
    macs = int(npu.rpartition("-")[2])
    return "Ethos_U85_SYS_DRAM_" + ("Low" if macs <= 256 else "Mid" if macs <= 1024 else "High")


def matters_to_vela(key: str) -> bool:
    """Whether a key of the platform can change what Vela is told."""
    if key.startswith(("cpu.", "cache.")) or key.count(".") > 1:
        return False
    return key.startswith(("place.", "driver.")) or key.endswith(
        ("ext.memory", "npu.clock_hz", "burst_bytes", *_MEMORY_FIGURES, *_PORT_FIGURES)
    )


def _rounded(value: float) -> float:
    fraction, exponent = math.frexp(value)
    return math.ldexp(round(fraction * 2**_SIGNIFICANT_BITS), exponent - _SIGNIFICANT_BITS)


def home_of(board: Board, role: str, usual_port: str) -> str:
    """The memory in which the constants, the arena or the cache start."""
    name = board.keys.get(f"place.{role}", usual_port).partition("+")[0]
    return board.keys.get("ext.memory", name) if name == "ext" else name


def fast_memory_of(board: Board) -> str:
    """The one that Vela takes for SRAM."""
    return home_of(board, "cache" if board.memory_mode == "Dedicated_Sram" else "arena", "sram")


def _figures(board: Board, memory: str) -> dict[str, float]:
    """What the NPU sees of a memory through its port, in Vela's terms."""
    assert board.npu
    port = "sram" if memory == "sram" else "ext"
    is_u85, beat_bytes = "u85" in board.npu, 8 if "u55" in board.npu else 16
    interfaces = _INTERFACES.get(board.npu, (1, 1))[port == "ext"]
    clock_hz = board.number("npu.clock_hz")
    burst_bytes = min(board.number(f"npu.{port}_burst_bytes"), board.number(f"driver.{port}_burst_bytes"))
    burst_bytes = max(burst_bytes, 8 * beat_bytes if not is_u85 else 0)

    def cycles(*figures: str) -> float:
        return sum(board.number(f"{memory}.{figure}") for figure in figures) * clock_hz / 1e9

    def latency(direction: str) -> int:
        waits = cycles("latency_ns", "command_ns", "seek_ns", "row_ns")
        return round(_rounded(board.number(f"{port}.{direction}_latency_cycles") + waits))

    def pending(kind: str) -> int:
        """To Vela 0 means 1, and not that there is no limit."""
        return min(filter(None, (board.number(f"{port}.max_{kind}"), board.number(f"driver.{port}_max_{kind}"))))

    bus = beat_bytes * interfaces
    rates: list[float] = [bus]
    if cap := board.number(f"{port}.bandwidth_cap"):
        rates.append(bus * cap / (board.number(f"{port}.pulse_on_cycles") + board.number(f"{port}.pulse_off_cycles")))
    if bytes_per_second := board.number(f"{memory}.bytes_per_second"):
        rates.append(burst_bytes / (burst_bytes * clock_hz / bytes_per_second + cycles("command_ns")))
    if latency("read") and not is_u85:  # For the U85 Vela works this out itself.
        rates.append(pending("reads") * burst_bytes / latency("read"))
    figures = {
        "clock_scale": _rounded(max(min(rates) / bus, _LEAST_SHARE)),
        # Vela takes any shorter access to cost as much. These are the figures of all Arm's own systems.
        "burst_length": 128 if port == "ext" else 64 if is_u85 else 32,
        "read_latency": latency("read"),
        "write_latency": latency("write"),
    }
    # Only its model of the U85 reads the rest.
    u85_figures = {"ports_used": interfaces, "max_reads": pending("reads"), "max_writes": pending("writes")}
    return figures | u85_figures if is_u85 else figures


def system_of(board: Board) -> System:
    """Vela knows two memories. What lies where follows from the board's memory mode and its `place` keys."""
    assert board.npu
    is_dedicated = board.memory_mode == "Dedicated_Sram"
    memories = {"Sram": _figures(board, fast_memory_of(board))}
    if is_dedicated:
        homes = (_figures(board, home_of(board, role, "ext")) for role in ("constants", "arena"))
        memories["Dram"] = min(homes, key=lambda figures: figures["clock_scale"])
    elif board.memory_mode == "Shared_Sram":
        figures = _figures(board, home_of(board, "constants", "ext"))
        memories["OffChipFlash"] = {key: value for key, value in figures.items() if "write" not in key}
    ports = (("axi0_port", "Sram"), ("axi1_port", "Dram" if is_dedicated else "OffChipFlash"))
    keys = ((f"{memory}_{key}", value) for memory, figures in memories.items() for key, value in figures.items())
    # Vela takes the width of the bus from the start of this name.
    return System(f"Ethos_{board.npu.split('-')[1].upper()}_npuemu", (*ports, *keys), board.number("npu.clock_hz"))
