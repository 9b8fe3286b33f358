"""The changes that leave the network as it is: placements, settings and the compiler's options."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from npuemu._locations import executable
from npuemu.advising.bench import Change, Measurement, Setup
from npuemu.sweeping.platforms import Board
from npuemu.sweeping.points import MEMORY_MODES
from npuemu.sweeping.vela_system import arms_system

_KIB = 1024
# Flags of Vela's by the group that they are in, with what each does.
_FLAGS = (
    ("optimise", "--optimise=Performance", "Have Vela optimise for speed"),
    ("optimise", "--optimise=Size", "Have Vela optimise for size"),
    ("allocator", "--tensor-allocator=HillClimb", "Have Vela allocate tensors by hill climbing"),
    ("allocator", "--tensor-allocator=Greedy", "Have Vela allocate tensors greedily"),
    ("allocator", "--tensor-allocator=LinearAlloc", "Have Vela give each tensor memory of its own"),
    ("dependency", "--max-block-dependency=0", "Keep each operation from overlapping the one before"),
    ("dependency", "--max-block-dependency=3", "Let each operation overlap the one before"),
    ("alignment", "--cpu-tensor-alignment=128", "Align the CPU's tensors, and the arena, to 128 bytes"),
    ("cascading", "--disable-cascading", "Keep Vela from cutting layers into stripes"),
    ("buffering", "--disable-buffering", "Have the NPU read weights where they lie, without staging them"),
)
_U85_FLAGS = (
    ("chaining", "--disable-chaining", "Keep Vela from chaining operations"),
    ("decoder", "--disable-fwd", "Keep Vela from using the fast weight decoder"),
)
_VELAS_DEFAULTS = ("--optimise=Performance", "--tensor-allocator=HillClimb", "--max-block-dependency=3")
_MODE_TITLES = {
    "Shared_Sram": "the arena in SRAM and the constants outside it",
    "Dedicated_Sram": "SRAM as a cache for the arena",
    "Sram_Only": "everything in SRAM",
}


def from_report(measured: Measurement) -> Iterator[Change]:
    """Those that the native report has found to help."""
    for advice in measured.report_advice:
        words = advice["options"].split()
        options = tuple(zip((name.removeprefix("--") for name in words[::2]), words[1::2], strict=True))
        is_placement = options[0][0] == "place"
        kind, group = ("placement", "placement") if is_placement else ("setting", advice["title"])
        yield Change(kind, group, advice["title"], options)


def _flag_changes(setup: Setup, npu: str) -> Iterator[Change]:
    given = {flag.partition("=")[0]: flag for flag in (*_VELAS_DEFAULTS, *setup.vela_flags)}
    for group, flag, title in (*_FLAGS, *(_U85_FLAGS if "u85" in npu else ())):
        if given.get(name := flag.partition("=")[0]) != flag:
            yield Change("compiler", group, title, vela_flags=(flag,), drops_flag=name)
        elif flag.startswith("--disable"):
            yield Change("compiler", group, f"Leave out Vela's {flag}", drops_flag=name)
    if "--system-config" in given:
        yield Change("compiler", "system", "Tell Vela this chip's real memory speeds", drops_flag="--system-config")
    elif Path(setup.value("platform") or "").suffix.lower() != ".ini":
        title = "Have Vela plan for the memory speeds of Arm's own system"
        yield Change("compiler", "system", title, vela_flags=(f"--system-config={arms_system(npu)}",))


def _sram_changes(measured: Measurement) -> Iterator[Change]:
    """Vela uses what SRAM it is given to save traffic, but that is not always faster."""
    if not (sram := measured.profile.memories.get("sram")):
        return
    sizes = [sram.network_bytes * quarters // 4 for quarters in (3, 2, 1)]
    if sram.size_bytes:
        # Vela's limit is a target, which it can miss by a little.
        sizes += [(sram.size_bytes - sram.runtime_bytes) * share // 100 for share in (100, 90)]
    for kib in dict.fromkeys(size // _KIB for size in sizes if size >= _KIB):
        flags = (f"--arena-cache-size={kib * _KIB}",)
        title = f"Give Vela {kib:,} KiB of SRAM to plan with"
        yield Change("compiler", "sram", title, vela_flags=flags, drops_flag="--arena-cache-size")


def _mode_changes(setup: Setup, measured: Measurement, board: Board) -> Iterator[Change]:
    if Path(setup.value("platform") or "").suffix.lower() == ".ini":
        return  # Such a file has modes of its own, which go with its systems.
    external = board.keys.get("ext.memory", "ext")
    # The U55 cannot write through its second port, and no NPU can write a flash.
    has_dram = "u55" not in measured.profile.npu and "w" in board.keys.get(f"{external}.rights", "w")
    for mode in MEMORY_MODES:
        if mode != measured.profile.data["memory_mode"]["held"] and (has_dram or mode != "Dedicated_Sram"):
            yield Change("compiler", "mode", f"Compile for {mode}, with {_MODE_TITLES[mode]}", (("memory-mode", mode),))


def of_vela(setup: Setup, measured: Measurement, board: Board) -> Iterator[Change]:
    yield from _flag_changes(setup, measured.profile.npu)
    yield from _sram_changes(measured)
    yield from _mode_changes(setup, measured, board)


def relocatable_files(setup: Setup) -> list[Path]:
    """ST's relocatable binary, and the file of its weights if it has one. Empty for any other model."""
    words = [f"--model={setup.model}", *(f"--weights={weights}" for weights in setup.values("weights"))]
    done = subprocess.run([executable(), "inspect", *words], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    text = done.stdout.decode(errors="surrogateescape")
    if ": ST relocatable binary" not in text.partition("\n")[0] or not setup.model.is_file():
        return []
    return [setup.model, *map(Path, re.findall(r"^Weights from (.*)$", text, re.MULTILINE))]


def of_relocatable(files: list[Path], board: Board) -> Iterator[Change]:
    """The loader refuses a place that the network itself needs."""
    for mode, title in (("copy", "Run the binary's code from a copy in RAM"), ("xip", "Run its code where it lies")):
        yield Change("placement", "load mode", title, (("load-mode", mode),))
    size = files[-1].stat().st_size
    for name in (key.removesuffix(".base_address") for key in board.keys if key.endswith(".base_address")):
        is_the_cache = name == "cacheram" and board.number("cache.size_bytes")
        if f"{name}.bytes_per_second" not in board.keys or is_the_cache:
            continue
        # At the end, since pools start at the beginning, but clear of what the NPU reads ahead.
        offset = (board.number(f"{name}.size_bytes") - size - _KIB) // (4 * _KIB) * (4 * _KIB)
        if offset < 0:
            continue
        address = f"{int(board.keys[f'{name}.base_address'], 16) + offset:#x}"
        option = ("weights", f"{files[1]}@{address}") if files[1:] else ("load-address", address)
        title = f"Copy the {'weights' if files[1:] else 'binary, with its weights,'} to {name} at start-up"
        yield Change("placement", "weights", title, (option,))
