"""Other masters, through the command line. A memory so slow that nothing else counts gives closed forms."""

import csv
import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
CONVOLUTIONS = FIXTURES / "networks/convolutions-int8"
U55, U65, U85 = (CONVOLUTIONS / f"ethos-{name}.tflite" for name in ("u55-128", "u65-256", "u85-1024"))
COPIES = FIXTURES / "neural_art_copies"
SLOW = 1_000_000
IN_SRAM = "--place=constants=sram", "--place=arena=sram"
# A network, its platform, and the memory that it depends on.
CHIPS = [(U55, "himax-we2", "sram"), (U85, "alif-ensemble-u85", "sram"), (COPIES, "stm32n6", "axisram5")]


def master(memory, name="camera", **keys):
    return [f"--set=masters.{name}.{key}={value}" for key, value in {"memory": memory, **keys}.items()]


def cycles(profile):
    return profile["counters"]["npu_active_cycles"]


@pytest.fixture(params=CHIPS, ids=lambda chip: chip[1])
def bound(request, profile):
    """Runs a network that waits for one memory all the time, beside a master with these keys."""
    network, platform, memory = request.param
    slow = [f"--set={memory}.bytes_per_second={SLOW}", *(IN_SRAM if memory == "sram" else ())]
    return lambda *options, **keys: profile(
        network, platform, *slow, *options, *(master(memory, **keys) if keys else ())
    )


@pytest.mark.parametrize("arbitration", ["first_come", "round_robin", "priority"])
def test_a_stream_at_a_share_slows_a_memory_bound_network_by_one_over_the_rest(bound, arbitration):
    # Bursts that still wait when the NPU ends have not held it up, which counts for less in a long run.
    alone = bound("--repeat=5")
    keys = {"bytes_per_second": int(0.4 * SLOW), "priority": 1, "max_pending": 256}
    shared = bound("--repeat=5", f"--set=interconnect.arbitration={arbitration}", **keys)
    assert cycles(shared) / cycles(alone) == pytest.approx(1 / 0.6, rel=0.01)
    assert shared["stalls"]["contention"] == pytest.approx(cycles(shared) - cycles(alone), rel=0.03)
    assert sum(shared["stalls"].values()) == cycles(shared)
    assert shared["masters"]["camera"]["got_bytes_per_second"] == 0.4 * SLOW
    assert alone["stalls"]["contention"] == 0 and "masters" not in alone


def test_a_saturating_master_has_a_turn_for_each_of_the_npus(bound):
    alone, shared = bound(), bound("--set=interconnect.arbitration=round_robin", burst_bytes=256)
    bursts = sum(count for name, count in alone["counters"].items() if name.endswith("_bursts"))
    if "cache_read_hits" in alone["counters"]:
        bursts = alone["counters"]["sram_rd_bursts"] + alone["counters"]["sram_wr_bursts"]
    added = bursts * 256 / SLOW * alone["clocks_hz"]["npu"]
    assert cycles(shared) - cycles(alone) == pytest.approx(added, rel=0.01)
    camera = shared["masters"]["camera"]
    assert camera["asked_bytes_per_second"] is None
    assert camera["got_bytes_per_second"] == pytest.approx(SLOW * added / cycles(shared), rel=0.01)
    assert "contention" in [layer["bound"] for layer in shared["layers"]]


def test_a_master_below_the_npus_priority_loses_its_data(bound):
    first = "--set=interconnect.arbitration=priority", "--set=interconnect.npu_priority=1"
    shared = bound(*first, bytes_per_second=SLOW // 2, burst_bytes=4, max_pending=1)
    assert cycles(shared) == pytest.approx(cycles(bound()), rel=0.01)
    assert shared["masters"]["camera"]["got_bytes_per_second"] < 0.02 * SLOW


@pytest.mark.parametrize(("network", "platform", "memory"), CHIPS)
def test_starving_the_npu_is_an_error(attempt, network, platform, memory):
    options = f"--platform={platform}", "--set=interconnect.arbitration=priority", *master(memory, priority=1)
    done = attempt("run", network, *options)
    assert done.returncode == 2 and f"starved of {memory}" in done.stderr


@pytest.mark.parametrize("network", [U55, U65, U85])
@pytest.mark.parametrize("memory", ["sram", "ext", "ddr"])
def test_a_memory_without_a_rate_is_shared_at_that_of_its_port(profile, network, memory):
    def run(*options):
        return cycles(profile(network, "corstone-320" if network == U85 else "corstone-300", *options))

    mode = "--memory-mode=Shared_Sram"
    alone = run(mode)
    assert run(mode, *master(memory, bytes_per_second=0)) == alone
    assert run(mode, *master(memory, bytes_per_second=1000)) == pytest.approx(alone, rel=0.01)
    assert run(mode, *master(memory)) > 1.2 * alone


def test_a_stream_breaks_a_flashs_sequence(profile):
    def run(*options):
        slow = "--set=flash.seek_ns=1000000", "--place=constants=flash", "--set=interconnect.arbitration=round_robin"
        return profile(U55, "himax-we2", *slow, *master("flash"), *options)

    shared = run()
    seeks = cycles(shared) / shared["clocks_hz"]["npu"] / 1e-3
    assert seeks == pytest.approx(2 * shared["counters"]["axi1_rd_bursts"], rel=0.02)


def test_an_operator_on_the_cpu_moves_its_tensors_at_the_share_that_is_left(profile):
    def run(*options):
        network = FIXTURES / "networks/cpu-between-int8/ethos-u55-128.tflite"
        return profile(network, "himax-we2", *IN_SRAM, f"--set=sram.bytes_per_second={SLOW}", *options)

    def added(share, name="camera"):
        after = run(*master("sram", name, bytes_per_second=int(share * SLOW)))
        return after["latency_parts_seconds"]["cpu_operators"] - run()["latency_parts_seconds"]["cpu_operators"]

    # Each byte takes 1 / (1 - f) times as long.
    assert added(0.75) / added(0.5) == pytest.approx(3, rel=0.001)
    assert added(0.5) * SLOW > 100
    assert added(0.5, "cpu") == 0


def test_a_file_describes_masters_as_keys_do_and_warm_runs_repeat(profile, tmp_path):
    keys = {"bytes_per_second": 800_000_000, "direction": "write", "period_ns": 30_000, "active_ns": 10_000}
    board = {"format_version": 1, "base": "himax-we2", "masters": {"Camera": {"memory": "SRAM", **keys}}}
    (tmp_path / "board.json").write_text(json.dumps({**board, "origins": {"masters.camera": "its data sheet"}}))
    by_file = profile(U55, "board.json", "--repeat=20")
    assert by_file["layers"] == profile(U55, "himax-we2", *master("sram", **keys), "--repeat=20")["layers"]
    assert by_file["masters"]["camera"]["asked_bytes_per_second"] == pytest.approx(800e6 / 3, rel=0.05)
    assert by_file["platform"]["masters.camera.direction"] == "write"


def test_a_board_may_have_a_device_called_interconnect(attempt, tmp_path):
    device = {"interconnect": {"type": "plain_registers", "base_address": "0x4f000000"}}
    (tmp_path / "b.json").write_text(json.dumps({"format_version": 1, "base": "corstone-300", "peripherals": device}))
    assert "interconnect.type" in attempt("platforms", "b.json").stdout


def test_the_text_the_trace_and_the_page_show_contention(attempt, tmp_path, open_page):
    files = "--trace=t.csv", "--trace=t.json", "--report=r.html", "--profile=p.json"
    done = attempt("run", U55, "--platform=himax-we2", *master("sram", bytes_per_second="9e9"), *files)
    assert "master camera: got" in done.stdout and "of the 9000.0 that it asked for" in done.stdout
    lost = json.loads((tmp_path / "p.json").read_text())["stalls"]["contention"]
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert sum(int(row["contention"]) for row in rows if row["event"] == "layer") == lost > 0
    assert '"name":"contention"' in (tmp_path / "t.json").read_text().replace(" ", "")
    text = open_page(tmp_path / "r.html").inner_text("body")
    assert "waiting for other masters" in text and "camera" in text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set=masters.camera.burst_bytes=32"], "masters.camera.memory is not set; the memories are sram"),
        (master("psram"), "masters.camera.memory: there is no memory 'psram'"),
        (master("flash", direction="write"), "flash is read-only"),
        (master("sram", direction="both"), "must be one of: read write"),
        (master("sram", bytes_per_second="lots"), "or max"),
        (master("sram", period_ns=10), "active_ns is 0"),
        (master("sram", period_ns=10, active_ns=11), "must be a part of"),
        (master("sram", rate=1), "unknown key 'masters.camera.rate'"),
        (master("sram", "a-b"), "named with letters"),
        (["--set=masters.camera=1"], "masters.NAME.memory"),
    ],
)
def test_a_mistake_names_its_key(attempt, options, cause):
    done = attempt("run", U55, "--platform=himax-we2", *options)
    assert done.returncode == 2 and cause in done.stderr


def test_a_cache_that_adds_no_latency_does_not_slow_a_stream_of_weights(profile):
    few_reads = "--memory-mode=Shared_Sram", "--set=ext.max_reads=1"
    cached = profile(U65, "corstone-300", *few_reads, "--set=cache.size_bytes=65536")
    assert cycles(cached) <= cycles(profile(U65, "corstone-300", *few_reads))


def test_all_external_interfaces_share_one_cache(profile):
    def warm_misses(size):
        options = "--memory-mode=Shared_Sram", f"--set=cache.size_bytes={size}", "--repeat=2"
        layers = profile(U85, "corstone-320", *options)["layers"]
        return [sum(layer["cache_misses"] for layer in layers if layer["inference"] == n) for n in range(2)]

    lines, warm = warm_misses(1 << 20)
    assert warm == 0
    # The largest cache that is too small can keep no more than its own lines.
    size = 1 << (64 * lines).bit_length() - 1
    assert warm_misses(size)[1] >= lines - size // 64 > 0
