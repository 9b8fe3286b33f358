"""Named memories and placement, through the command line. Expected times are bytes over a rate."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
NETWORKS = ROOT / "tests/fixtures/networks/classifier-int8"
U55, U65, U85 = (NETWORKS / f"ethos-{name}.tflite" for name in ("u55-128", "u65-256.cop2", "u85-2048.cop2"))
# So slow that nothing else counts.
SLOW = 100_000


def seconds(profile):
    return profile["counters"]["npu_active_cycles"] / profile["clocks_hz"]["npu"]


def beats(profile, *ports):
    return sum(profile["counters"][f"{port}_{way}_beats"] for port in ports for way in ("rd", "wr"))


def used(profile):
    return {name: use["network_bytes"] for name, use in profile["memories"].items()}


@pytest.mark.parametrize(("network", "port", "beat"), [(U55, "axi1", 8), (U65, "axi1", 16), (U85, "ext", 16)])
@pytest.mark.parametrize("clock", ["100e6", "900e6"])
def test_a_flash_has_one_rate_for_every_npu_and_clock(profile, network, port, beat, clock):
    settings = f"--set=flash.bytes_per_second={SLOW}", f"--set=npu.clock_hz={clock}"
    run = profile(network, "himax-we2", "--place=constants=flash", "--place=arena=sram", *settings)
    assert seconds(run) == pytest.approx(beat * beats(run, port) / SLOW, rel=0.02)


def test_both_ports_share_one_memory(profile):
    slow = f"--set=sdram.bytes_per_second={SLOW}", f"--set=sdram.write_bytes_per_second={SLOW}"
    run = profile(U55, "renesas-ra8p1", "--place=constants=sdram", "--place=arena=sdram", *slow)
    assert run["counters"]["axi0_wr_beats"] > 0 and run["counters"]["axi1_rd_beats"] > 0
    assert seconds(run) == pytest.approx(8 * beats(run, "axi0", "axi1") / SLOW, rel=0.02)
    assert list(used(run)) == ["sdram"]
    assert run["memory_used_bytes"] == {"sram": 0, "ext": used(run)["sdram"]}


def test_a_buffer_runs_from_one_memory_into_the_next(profile):
    def run(*options):
        return profile(U55, "nuvoton-m55m1", f"--set=hyperram.bytes_per_second={SLOW}", *options)

    fast, slow = run("--place=arena=sram"), run("--place=arena=hyperram")
    arena = used(fast)["sram"]
    assert seconds(run("--place=arena=sram+hyperram")) == seconds(fast)
    split = run("--place=arena=sram+hyperram", f"--set=sram.size_bytes={arena // 4}")
    assert (used(split)["sram"], used(split)["hyperram"]) == (arena // 4, arena - arena // 4)
    assert split["memories"]["hyperram"]["runtime_bytes"] == fast["memories"]["sram"]["runtime_bytes"] > 0
    # Each byte is in the slow memory in just one of the two.
    mirrored = run("--place=arena=hyperram+sram", f"--set=hyperram.size_bytes={arena // 4}")
    assert min(seconds(split), seconds(mirrored)) > 10 * seconds(fast)
    assert seconds(split) + seconds(mirrored) == pytest.approx(seconds(slow), rel=0.03)


def test_the_option_the_key_and_a_file_place_alike(profile, tmp_path):
    (tmp_path / "b.json").write_text('{"format_version": 1, "base": "renesas-ra8p1", "place": {"constants": "flash"}}')
    option = profile(U55, "renesas-ra8p1", "--place", " Constants = FLASH ")
    assert "flash" in used(option)
    for other in (profile(U55, "renesas-ra8p1", "--set=place.constants=flash"), profile(U55, "b.json")):
        assert other["counters"] == option["counters"]


@pytest.mark.parametrize(
    ("platform", "options", "cause", "listed"),
    [
        ("himax-we2", "--place=arena=psram", "no memory 'psram'", "flash (16,777,216 bytes, read-only)"),
        ("himax-we2", "--place=arena=sram+", "no memory ''", "sram (2,097,152 bytes)"),
        ("himax-we2", "--place=arena=sram+flash", "flash is read-only", "sram ("),
        ("himax-we2", "--place=constants=sram+sram", "named twice", "flash ("),
        ("himax-we2", "--place=constants=flash --set=flash.size_bytes=64", "bytes in flash", "flash (64 bytes"),
        ("himax-we2", "--place=weights=flash", "ROLE=MEMORY", "constants, arena or cache"),
        ("himax-we2", "--set=ext.memory=mram", "ext.memory is 'mram'", "flash ("),
        ("corstone-300-u55", "--place=arena=ddr", "cannot write through the port ext", "ddr ("),
        ("corstone-300-u55", "--place=constants=sram+ddr", "no one port", "ddr ("),
    ],
)
def test_a_place_that_cannot_work_names_the_memories(attempt, platform, options, cause, listed):
    for command in ("run", "inspect"):
        done = attempt(command, U55, f"--platform={platform}", *options.split())
        assert done.returncode == 2
        assert cause in done.stderr and listed in done.stderr


# A port as the first release's presets gave it.
SAVED_PORT = {"write_latency_cycles": 64, "max_reads": 0, "pulse_on_cycles": 8191, "pulse_off_cycles": 1}
RELEASED = [("himax-we2", U55), ("alif-ensemble-he", U55), ("alif-ensemble-hp", U55), ("imx93", U65)]


@pytest.mark.parametrize(("base", "network"), RELEASED)
def test_a_saved_files_port_keys_are_all_that_the_npu_sees(profile, tmp_path, base, network):
    port = {**SAVED_PORT, "read_latency_cycles": 10, "bandwidth_cap": 4000}
    saved = {"format_version": 1, "sram": port, "ext": {**port, "size_bytes": 1 << 22}, "memory_mode": "Shared_Sram"}
    (tmp_path / "alone.json").write_text(json.dumps(saved))
    (tmp_path / "based.json").write_text(json.dumps({**saved, "base": base}))
    based = profile(network, "based.json")
    assert based["counters"]["npu_active_cycles"] == profile(network, "alone.json")["counters"]["npu_active_cycles"]
    assert 1 << 22 in [use["size_bytes"] for name, use in based["memories"].items() if name != "sram"]


@pytest.mark.parametrize(("base", "network"), RELEASED)
def test_one_port_key_has_effect_on_a_chip(profile, base, network):
    usual = seconds(profile(network, base))
    assert seconds(profile(network, base, "--set=ext.read_latency_cycles=0")) < usual
    assert seconds(profile(network, base, "--set=ext.read_latency_cycles=2000")) > usual
    assert seconds(profile(network, base, "--set=ext.bandwidth_cap=8")) > usual


def test_cycles_of_an_stm32n6s_memory_are_converted_at_its_clock(attempt):
    def shown(*settings):
        lines = attempt("platforms", "stm32n6", *(f"--set={setting}" for setting in settings)).stdout.splitlines()
        return dict(line.split()[:2] for line in lines if line.startswith("xspi2."))

    given = "xspi2.bytes_per_kilocycle=250", "xspi2.latency_cycles=80", "xspi2.seek_cycles=40", "npu.clock_hz=800e6"
    keys = shown(*given)
    assert [keys[f"xspi2.{key}"] for key in ("bytes_per_second", "latency_ns", "seek_ns")] == ["200000000", "100", "50"]
    assert shown(*given, "xspi2.latency_ns=7")["xspi2.latency_ns"] == "7"


def test_a_jobs_fixed_costs_add_up(profile):
    def overhead(*settings):
        free = "cpu.invoke_cycles=0", "cpu.job_cycles=0", "cpu.clock_hz=100e6"
        run = profile(U55, "corstone-300-u55", *(f"--set={setting}" for setting in (*free, *settings)))
        return run["latency_parts_seconds"]["overhead"], used(run)["sram"]

    assert overhead("cpu.job_ns=5000", "cpu.job_cycles=300")[0] == pytest.approx(8e-6)
    time, arena = overhead("cpu.cache_line_cycles=10")
    assert time == pytest.approx(2 * arena / 32 * 10 / 100e6, rel=0.01)
    # Each pass covers the constants, the arena twice and the operands; only the first covers the commands.
    everything = overhead("cpu.cache_line_cycles=10", "cpu.maintained_buffers=all")[0]
    constants = used(profile(U55, "corstone-300-u55"))["ext"]
    operands = sum(path.stat().st_size for path in NETWORKS.glob("*.bin"))
    passes = everything / (10 / 100e6) * 32 - 2 * (2 * arena + operands)
    assert constants < passes < 2 * constants
    for way, files in (("input", "input-*.bin"), ("output", "expected-*.bin")):
        size = sum(path.stat().st_size for path in NETWORKS.glob(files))
        assert overhead(f"cpu.{way}_bytes_per_second=1e6")[0] == pytest.approx(size / 1e6)


def test_a_report_tries_the_named_memories(attempt, tmp_path):
    assert attempt("run", U55, "--platform=renesas-ra8p1", "--place=constants=flash", "--report=r.html").returncode == 0
    page = (tmp_path / "r.html").read_text()
    assert "--place constants=mram" in page and "--place constants=sram" in page
    assert "bytes_per_second=0" not in page
