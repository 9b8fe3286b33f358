"""Runs whole compiled programs on QEMU and on our core, for their results and their time."""

import resource
from dataclasses import dataclass
from pathlib import Path

from tools.cpudiff.commands import GUEST, Ours, compile_guest, run, run_qemu

PROGRAMS = sorted((GUEST / "programs").glob("*.c"))
BENCHMARK_ROUNDS = 4000
REPEATS = 3
MAX_RATIO = 10


@dataclass(frozen=True)
class Result:
    agree: bool
    instructions: int
    our_seconds: float
    qemu_seconds: float


def children_seconds() -> float:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_program(ours: Ours, source: Path, level: str, rounds: int, folder: Path, repeats: int = 1) -> Result:
    """The times are the shortest of the repeats."""
    elf, image = folder / "program.elf", folder / "program.bin"
    compile_guest([GUEST / "run_program.c", GUEST / "memory.c", source], [level, f"-DROUNDS={rounds}"], elf)
    run(["arm-none-eabi-objcopy", "-O", "binary", elf, image])
    our_times, qemu_times = [], []
    for _ in range(repeats):
        checksum, instructions, seconds = ours.lines("program", image)[0].split()
        our_times.append(float(seconds))
        start = children_seconds()
        run_qemu(elf, folder)
        qemu_times.append(children_seconds() - start)
    expected = int.from_bytes((folder / "checksum.bin").read_bytes(), "little")
    return Result(int(checksum) == expected, int(instructions), min(our_times), min(qemu_times))


def check_programs(ours: Ours, folder: Path) -> bool:
    builds = [(source, level) for source in PROGRAMS for level in ("-O0", "-Os", "-O2", "-O3")]
    differing = [(source, level) for source, level in builds if not run_program(ours, source, level, 20, folder).agree]
    print(f"programs: {len(builds)} builds; {len(differing)} differ from QEMU")
    for source, level in differing:
        print(f"  {source.name} {level}")
    return not differing


def benchmark(ours: Ours, folder: Path) -> bool:
    start_up = run_program(ours, PROGRAMS[0], "-O2", 0, folder, REPEATS).qemu_seconds
    print(f"{'program':20}{'instructions':>14}{'ours, s':>10}{'QEMU, s':>10}{'ratio':>8}")
    passed = True
    for source in PROGRAMS:
        result = run_program(ours, source, "-O2", BENCHMARK_ROUNDS, folder, REPEATS)
        qemu = result.qemu_seconds - start_up
        ratio = result.our_seconds / qemu
        remark = "" if result.agree else "  results differ"
        print(f"{source.stem:20}{result.instructions:14,}{result.our_seconds:10.2f}{qemu:10.2f}{ratio:8.1f}{remark}")
        passed &= result.agree and ratio <= MAX_RATIO
    return passed
