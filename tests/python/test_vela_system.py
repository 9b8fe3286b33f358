"""What Vela is told of a platform's memories."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

import npuemu
from npuemu.sweeping.compiler import Compiler
from npuemu.sweeping.inputs import Inputs
from npuemu.sweeping.platforms import read_board
from npuemu.sweeping.points import Network, Space
from npuemu.sweeping.vela_system import system_of

SOURCE = Path(__file__).parents[2] / "models" / "examples" / "digits" / "digits.tflite"

pytestmark = pytest.mark.usefixtures("built")


def told(platform, npu=None, memory_mode=None, **settings):
    pairs = [(key.replace("__", "."), value) for key, value in settings.items()]
    return dict(system_of(read_board(platform, npu, memory_mode, pairs)).keys)


def test_a_corstone_has_the_rates_and_latencies_of_arms_own_file():
    u55, u65 = told("corstone-300-u55"), told("corstone-300-u65")
    assert (u55["OffChipFlash_clock_scale"], u55["OffChipFlash_read_latency"], u55["Sram_clock_scale"]) == (
        0.125,
        64,
        1,
    )
    assert (u65["Dram_clock_scale"], u65["Dram_read_latency"]) == (0.234375, pytest.approx(500, rel=0.06))
    u85 = told(None, "ethos-u85-2048")
    assert [u85[f"Dram_{key}"] for key in ("clock_scale", "ports_used", "max_reads")] == [0.75, 2, 64]


def test_a_memory_is_told_in_the_npus_cycles_wherever_a_part_is_placed():
    # 2 bytes a cycle of a bus of 8, and 80 ns at 200 MHz.
    chip = {"npu__clock_hz": "200e6", "mram__bytes_per_second": "400e6", "mram__latency_ns": 80}
    keys = told("alif-ensemble-hp", **chip)
    assert (keys["OffChipFlash_clock_scale"], keys["OffChipFlash_read_latency"]) == (0.25, 16)
    # A burst of 64 bytes takes 64 cycles, and its command 64 more.
    sdram = {"sdram__bytes_per_second": "500e6", "sdram__command_ns": 128}
    assert told("renesas-ra8p1", place__arena="sdram", **sdram)["Sram_clock_scale"] == 1 / 16
    # Two bursts of 64 bytes in each 256 cycles.
    assert told("corstone-300-u55", ext__read_latency_cycles=256)["OffChipFlash_clock_scale"] == 1 / 16


@pytest.mark.parametrize("platform", ["alif-ensemble-hp", "alif-ensemble-u85"])
def test_vela_reports_the_rate_that_the_platform_has(platform, tmp_path):
    board = read_board(platform, settings=[("mram.bytes_per_second", "800e6")])
    system = system_of(board)
    (tmp_path / "own.ini").write_text(system.text())
    flags = [f"--accelerator-config={board.npu}", f"--system-config={system.name}", "--memory-mode=Shared_Sram"]
    command = [sys.executable, "-m", "ethosu.vela", SOURCE, "--config=Arm/vela.ini", "--config=./own.ini", *flags]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    (summary,) = csv.DictReader(next(tmp_path.glob("output/*summary*.csv")).read_text().splitlines())
    assert float(summary["off_chip_flash_bandwidth"]) * 2**30 == pytest.approx(800e6)


@pytest.mark.parametrize(
    ("mode", "settings", "count"),
    [
        ("Shared_Sram", {"ext.read_latency_cycles": [16, 64, 500, 501]}, 3),
        ("Shared_Sram", {"npu.clock_hz": ["100e6", "200e6"], "cpu.job_cycles": [1, 2], "cache.ways": [2, 4]}, 1),
        ("Shared_Sram", {"ext.read_latency_cycles": [64], "ext.write_latency_cycles": [0, 100]}, 1),
        ("Sram_Only", {"ext.read_latency_cycles": [16, 64], "sram.read_latency_cycles": [4, 8]}, 2),
    ],
)
def test_points_that_vela_cannot_tell_apart_share_a_compilation(mode, settings, count):
    points, compiler = Space(Network.at(SOURCE, Inputs()), (), [mode], (), settings), Compiler([])
    assert len({compiler.compilation_of(point).key for point in points}) == count


def test_the_real_memories_are_never_worse_than_arms_and_better_where_sram_is_short(corpus):
    def cycles(sram_bytes, *flags):
        source, size = corpus / "mlperf-vww" / "source.tflite", f"--arena-cache-size={sram_bytes}"
        return npuemu.run(source, platform="himax-we2", vela_flags=[size, *flags]).profile.cycles

    arms = "--system-config=Ethos_U55_High_End_Embedded"
    assert cycles(2 << 20) <= cycles(2 << 20, arms)
    assert cycles(50_000) < 0.9 * cycles(50_000, arms)
