"""The traces, the report, `diff` and --max-latency all have the profile's latency."""

import csv
import gzip
import itertools
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.traces.test_perfetto import slices_by_track
from tests.traces.test_viewers import changes_in, etdump_spans

FIXTURES = Path(__file__).parents[1] / "fixtures"
WITH_CPU = FIXTURES / "networks" / "cpu-between-int8" / "ethos-u55-128.tflite"
NETWORKS = {
    "mixed": WITH_CPU,
    "only-cpu": FIXTURES / "cpu_operators" / "arithmetic.tflite",
    "relocatable": FIXTURES / "relocatable" / "short_header.bin",
}
# Written by `run --profile` for WITH_CPU, before profiles had a latency.
OLD_PROFILE = FIXTURES / "profiles" / "without_latency.json"


@pytest.fixture
def command(npuemu, tmp_path):
    return lambda *words: subprocess.run([npuemu, *words], cwd=tmp_path, capture_output=True, text=True, check=False)


@pytest.fixture
def run(command, tmp_path):
    def run_with(network, *options, profile="p.json", cpu_hz=170_000_000):
        software = ["--set=cpu.invoke_cycles=3000", f"--set=cpu.clock_hz={cpu_hz}"]
        done = command("run", network, f"--profile={profile}", *software, *options)
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / profile).read_text())

    return run_with


@pytest.mark.parametrize("name", NETWORKS)
def test_an_inference_spans_its_latency_in_every_format(run, tmp_path, name):
    profile = run(NETWORKS[name], *(f"--trace=t.{ending}" for ending in ("pftrace", "json", "vcd", "csv", "etdp")))
    hertz, latency = profile["clocks_hz"]["npu"], profile["latency_seconds"]
    on_cpu = latency - profile["latency_parts_seconds"]["npu"]
    tracks = slices_by_track(tmp_path / "t.pftrace")
    # Each stretch of the CPU's work is rounded to a cycle of the NPU.
    rounding = (len(tracks["cpu"]) + 1) / hertz

    def near(seconds):
        return pytest.approx(seconds, abs=rounding)

    (inference,) = tracks["inferences"]
    assert (inference.end - inference.start) / 1e9 == near(latency)
    stretches = [each for each in tracks["cpu"] if hasattr(each, "end")]
    assert sum(each.end - each.start for each in stretches) / 1e9 == near(on_cpu)
    overhead = sum(each.end - each.start for each in stretches if each.kind == "overhead")
    assert overhead / 1e9 == near(profile["latency_parts_seconds"]["overhead"])

    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert [event["dur"] / 1e6 for event in events if event["name"] == "inference 0"] == [near(latency)]

    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    layers = [row for row in rows if row["event"] == "layer"]
    span = max(int(row["end_cycle"]) for row in layers) - min(int(row["start_cycle"]) for row in layers)
    assert span / hertz == near(latency)
    for event in ("layer", "cpu"):
        cycles = sum(int(row["estimated_cpu_cycles"]) for row in rows if row["event"] == event)
        assert cycles == profile["counters"]["estimated_cpu_cycles"]

    changes = itertools.pairwise(changes_in(tmp_path / "t.vcd")["cpu_layer_name"])
    assert sum(end - start for (start, layer), (end, _) in changes if layer != "idle") / 1e12 == near(on_cpu)

    *parts, (whole_name, whole) = etdump_spans(tmp_path / "t.etdp")
    assert whole_name == "Method::execute" and whole == sum(cycles for _, cycles in parts)
    assert whole == pytest.approx(latency * hertz, abs=1)
    assert dict(parts).get("overhead", 0) == pytest.approx(profile["latency_parts_seconds"]["overhead"] * hertz, abs=1)


def test_the_pmu_trace_has_only_the_npus_cycles_and_node_data_the_cpus_too(run, tmp_path):
    profile = run(WITH_CPU, "--trace=t.gz", "--trace=t.nodes.json")
    events = json.loads(gzip.decompress((tmp_path / "t.gz").read_bytes()))["traceEvents"]
    assert (events[0]["ts"], events[-1]["ts"]) == (0, profile["counters"]["npu_active_cycles"])
    results = json.loads((tmp_path / "t.nodes.json").read_text())["results"]
    on_cpu = [results[layer["name"]]["value"] for layer in profile["layers"] if layer["unit"] == "cpu"]
    expected = profile["latency_parts_seconds"]["cpu_operators"] * profile["clocks_hz"]["npu"]
    assert sum(on_cpu) == pytest.approx(expected, abs=len(on_cpu))


@pytest.mark.parametrize("name", NETWORKS)
def test_the_report_has_the_latency_and_advice_is_a_share_of_it(run, open_page, tmp_path, name):
    profile = run(NETWORKS[name], "--report=r.html")
    page, latency = open_page(tmp_path / "r.html"), profile["latency_seconds"]
    assert page.locator("#latency strong").all_text_contents() == [
        f"{1e3 * seconds:.3f} ms" for seconds in (latency, *profile["latency_parts_seconds"].values())
    ]
    assert profile["accuracy"] in page.locator("#latency").text_content()
    assert page.locator("#memories .card").count() == len(profile.get("memories", ()))
    assert not re.search("NaN|undefined|Infinity", page.locator("main").text_content())
    cards = page.locator("#advice .card").all()
    assert bool(cards) == (name != "only-cpu")
    for card in cards:
        after = run(NETWORKS[name], *card.locator("code").text_content().split())["latency_seconds"]
        shown = float(card.locator("strong").text_content()[1:-1])
        assert shown == pytest.approx(100 * (1 - after / latency), abs=0.05)


def test_diff_holds_the_whole_latency_to_its_threshold(run, command):
    before, after = run(WITH_CPU, profile="a.json"), run(WITH_CPU, profile="b.json", cpu_hz=85_000_000)
    assert before["counters"]["npu_active_cycles"] == after["counters"]["npu_active_cycles"]
    growth = 100 * (after["latency_seconds"] / before["latency_seconds"] - 1)
    assert command("diff", "a.json", "b.json", f"--threshold={0.999 * growth}").returncode == 1
    done = command("diff", "a.json", "b.json", f"--threshold={1.001 * growth}")
    assert done.returncode == 0
    figures = " +".join(f"{1e3 * profile['latency_seconds']:.3f}" for profile in (before, after))
    assert re.search(rf"latency \(ms\) +{figures} +\+{growth:.1f}%", done.stdout)
    assert re.search(r"CPU operators .*\+100\.0%", done.stdout)
    sram = after["memories"]["sram"]
    assert f"{sram['network_bytes'] + sram['runtime_bytes']:,} of {sram['size_bytes']:,}" in done.stdout
    assert "inferences a second" in done.stdout and after["accuracy"] in done.stdout


def test_diff_opens_a_profile_that_has_no_latency(run, command):
    cycles = [
        profile["counters"]["npu_active_cycles"] for profile in (json.loads(OLD_PROFILE.read_text()), run(WITH_CPU))
    ]
    done = command("diff", OLD_PROFILE, "p.json", "--threshold=1000")
    assert done.returncode == 0 and "Only one profile times the CPU" in done.stdout
    assert re.search(rf"total +{cycles[0]:,} +{cycles[1]:,}", done.stdout)
    assert command("diff", "p.json", OLD_PROFILE).returncode == 0
    assert command("diff", OLD_PROFILE, OLD_PROFILE, "--threshold=0", "--layer-threshold=0").returncode == 0


def test_max_latency_counts_the_cpu_and_still_writes_the_files(command, tmp_path):
    assert command("run", WITH_CPU, "--profile=p.json").returncode == 0
    profile = json.loads((tmp_path / "p.json").read_text())
    milliseconds = 1e3 * profile["latency_seconds"]
    assert 1e3 * profile["latency_parts_seconds"]["npu"] < 0.999 * milliseconds
    assert command("run", WITH_CPU, f"--max-latency={1.001 * milliseconds}").returncode == 0
    done = command("run", WITH_CPU, f"--max-latency={0.999 * milliseconds}", "-o", "out")
    assert done.returncode == 1 and "--max-latency" in done.stderr and (tmp_path / "out-0.bin").exists()
    assert command("run", WITH_CPU, "--max-latency=0").returncode == 1
    for options in (["--max-latency=1", "--untimed"], ["--max-latency=-1"], ["--max-latency=nan"]):
        assert command("run", WITH_CPU, *options).returncode == 2
