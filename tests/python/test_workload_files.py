"""The workload file, the command, and the files that it writes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from workload_helpers import CLASSIFIER, DIGITS, FOR_U55_256, ROOT, ms, on_cpu

import npuemu

pytestmark = pytest.mark.usefixtures("built")

TEXT = """// A comment.
{
  "format_version": 1,
  "platform": "alif-ensemble-he",
  "set": {"npu.clock_hz": 100e6},
  "streams": {"mic": {"memory": "sram", "direction": "write", "bytes_per_second": 32000}},
  "tasks": {
    "detect": {"network": "my nets/a.tflite", "rate_hz": 50},
    "log": {"triggered_by": "detect", "work": {"ms": 1}}
  }
}
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my nets").mkdir()
    shutil.copy(CLASSIFIER, tmp_path / "my nets" / "a.tflite")
    (path := tmp_path / "w.json").write_text(TEXT)
    return path


def command(*arguments, program=None, folder="/"):
    words = [*(program or [npuemu.executable()]), "workload", *arguments]
    environment = os.environ | {"PYTHONPATH": str(Path(npuemu.__file__).parents[1])}
    return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"rate_hz"', '"rate"', "line 8: tasks.detect.rate is an unknown key; here there are network, "),
        ('"rate_hz": 50', '"rate_hz": 50, "Rate_Hz": 5', "line 8: tasks.detect.rate_hz is given twice"),
        ("50}", "0}", "line 8: tasks.detect.rate_hz is 0, but must be a number from "),
        ("50}", '"fast"}', 'line 8: tasks.detect.rate_hz is "fast", but must be a number'),
        ("50}", '50, "period_ms": 3}', "line 8: tasks.detect.period_ms does not go with rate_hz"),
        (', "rate_hz": 50', "", "line 8: tasks.detect needs rate_hz, period_ms or triggered_by"),
        ("50},", "50}", "it is not JSON: parse error at line 9"),
        ("a.tflite", "b.tflite", "line 8: tasks.detect: "),
        (
            'by": "detect"',
            'by": "detekt"',
            "line 9: tasks.log.triggered_by is 'detekt', which is not one of detect, log",
        ),
        ('by": "detect"', 'by": "log"', "line 9: tasks.log.triggered_by leads in a circle"),
        ('"ms": 1', '"ms": 1, "read": {"dram": 5}', "line 9: tasks.log.work.read.dram: there is no memory 'dram'"),
        ('"ms": 1', '"ms": 1, "write": {"mram": 5}', "line 9: tasks.log.work.write.mram: mram is read-only"),
        ('"work"', '"on": "hp", "work"', "line 9: tasks.log.on is 'hp', which is not one of main"),
        ('"work"', '"hits": 1.5, "work"', "line 9: tasks.log.hits is 1.5, but must be a whole number"),
        ('"write"', '"up"', 'line 6: streams.mic.direction is "up", but must be read or write'),
        ("32000", '32000, "burst_bytes": 1', "line 6: streams.mic.burst_bytes: "),
        ("npu.clock_hz", "npu.clock", "line 5: set.npu.clock: unknown key"),
        ("ensemble-he", "ensemble", "line 4: platform: unknown platform"),
        (": 1,", ": 2,", "line 3: format_version is 2, and this npuemu reads 1"),
        (": 1,", ': 1, "duration_s": 0.01,', "line 3: duration_s ends before the first deadline of detect"),
        (": 1,", ': 1, "npu": "ethos-u55-64",', "was compiled for ethos-u55-128, but the NPU main is ethos-u55-64"),
        (": 1,", ': 1, "npus": {"b": {"platform": "alif-ensemble-hp", "npu": []}},', "line 3: npus.b.npu is"),
        (
            '"rate_hz": 50',
            '"rate_hz": 50, "exec_ram": "0x34000000,0x100000", "cpu_only": 7',
            "tasks.detect.cpu_only is 7",
        ),
        (": 1,", ': 1, "x": [[[[[[[[1]]]]]]]],', "line 3: it is nested deeper than any workload"),
    ],
)
def test_a_mistake_names_its_place(file, old, new, message):
    assert old in TEXT
    file.write_text(TEXT.replace(old, new, 1))
    with pytest.raises(npuemu.Error, match=f"^{re.escape(str(file))}: .*{re.escape(message)}") as raised:
        npuemu.workload(file)
    assert raised.value.status == npuemu.Status.BAD_INPUT


def test_a_run_that_would_take_days_is_refused_at_once(file):
    with pytest.raises(npuemu.Error, match=r"the limits are") as raised:
        npuemu.workload(file, settings={"duration_s": 2e6, "tasks.detect.rate_hz": 1e5})
    assert raised.value.status == npuemu.Status.LIMIT_REACHED


def test_hits_that_seldom_come_true_count_towards_that_limit(file):
    rare = {"probability": 1e-12, "count": 10_000}
    with pytest.raises(npuemu.Error, match=r"the limits are"):
        npuemu.workload(file, settings={"duration_s": 1e6, "tasks.log.hits": rare})


def test_only_what_the_workload_has_can_be_removed(file):
    with pytest.raises(npuemu.Error, match=r"streams\.mike cannot be removed"):
        npuemu.workload(file, settings={"streams.mike": None})


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"seed": 3}, "seed"),
        ({"move_weights": True}, "move_weights"),
        ({"tasks.detect.arena": "visoin"}, "tasks.detect.arena"),
        ({"tasks.log.priority": 3, "scheduling": "earliest_deadline"}, "tasks.log.priority"),
    ],
)
def test_a_key_without_effect_is_a_finding(file, settings, key):
    def idle_keys(result):
        return [finding.message.split()[0] for finding in result.findings if finding.kind == "no_effect"]

    assert (idle_keys(npuemu.workload(file)), idle_keys(npuemu.workload(file, settings=settings))) == ([], [key])


def test_a_power_with_parts_missing_is_shown_as_a_bound(file, open_page):
    figures = {"format_version": 1, "energy_pj": {"mac": 1}, "battery": {"capacity_mah": 1, "volts": 1}}
    (file.parent / "f.json").write_text(json.dumps(figures))
    text = command(file, "--figures=f.json", "--report=r.html", folder=file.parent).stdout
    assert "Mean power: at least" in text and "Battery life: at most" in text
    page = open_page(file.parent / "r.html")
    assert "not counted" in page.locator("#power tr", has_text="mic").inner_text()
    verdict = page.text_content("#verdict")
    assert "mean power, at least" in verdict and "battery life, at most" in verdict


def test_the_way_that_a_file_is_saved_changes_nothing(file):
    expected = npuemu.workload(file)
    shouted = re.sub(r'"\w+"', lambda word: word[0].upper(), TEXT)
    file.write_bytes(b"\xef\xbb\xbf" + shouted.replace("\n", "\r\n").encode())
    assert npuemu.workload(file) == expected
    assert npuemu.workload(npuemu.read_workload(file).document) == expected


def test_arguments_replace_what_the_file_says(file):
    result = npuemu.workload(
        file,
        platform="nuvoton-m55m1",
        memory_mode="Shared_Sram",
        place={"constants": "hyperram"},
        networks={"detect": FOR_U55_256.read_bytes()},
        settings={"npu.clock_hz": 50e6, "tasks.detect.period_ms": 40, "streams.mic": None},
    )
    assert (result.npus["main"].npu, result.npus["main"].clock_hz) == ("ethos-u55-256", 50e6)
    assert (ms(result.tasks["detect"].deadline_seconds), result.streams) == (40, {})
    assert [*result.memories["hyperram"].users] == ["the constants of detect"]
    (network,) = npuemu.read_workload(file, settings={"tasks.detect.place.arena": "sram"}).networks.values()
    assert (Path(network.path), network.platform) == (file.parent / "my nets" / "a.tflite", "alif-ensemble-he")
    assert {key: value for key, value in network.settings.items() if key != "npu.clock_hz"} == {"place.arena": "sram"}


def test_the_command_gives_the_same_and_exits_with_1_on_a_miss(file):
    passed = command(file, "--json=-")
    assert (passed.returncode, json.loads(passed.stdout)) == (0, npuemu.workload(file).data)
    assert "Every deadline is met" in passed.stderr
    failed = command(file, "--set=tasks.log.deadline_ms=1", "--duration=1", f"--json={file.parent / 'out.json'}")
    assert (failed.returncode, "log misses 50 of 50 deadlines" in failed.stderr) == (1, True)
    assert json.loads((file.parent / "out.json").read_text())["missed_deadlines"] == 50


@pytest.mark.parametrize("name", ["w.json", "my nets/a.tflite"])
def test_an_input_cannot_be_an_output(file, name):
    before = (file.parent / name).read_bytes()
    assert command(file, f"--report={file.parent / name}").returncode == 2
    with pytest.raises(npuemu.Error, match="cannot be an output"):
        npuemu.workload(file, report=file.parent / name)
    assert (file.parent / name).read_bytes() == before


def test_the_packages_command_compiles_source_models(file):
    source = DIGITS.with_name("digits.tflite")
    done = command(file, f"--set=tasks.detect.network={source}", "--json=-", program=[sys.executable, "-m", "npuemu"])
    assert (done.returncode, "detect: compiled for alif-ensemble-he" in done.stderr) == (0, True)
    assert json.loads(done.stdout)["tasks"]["detect"]["mean_parts"]["npu"] > 0


def test_the_trace_shows_who_has_the_cpu_and_who_waits(tmp_path):
    tasks = {"fast": on_cpu(1, 4), "slow": on_cpu(4, 8, deadline_ms=5.5)}
    npuemu.workload({"format_version": 1, "duration_s": 0.008, "tasks": tasks}, trace=tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}

    def track(name):
        own = [event for event in events if event["ph"] in "Xi" and names[event["tid"]] == name]
        return [(event["name"], event["ts"] / 1000, event.get("dur", 0) / 1000) for event in own]

    assert track("CPU main") == [("fast", 0, 1), ("slow", 1, 3), ("fast", 4, 1), ("slow", 5, 1)]
    assert track("task slow") == [("cpu_wait", 0, 1), ("cpu", 1, 3), ("cpu_wait", 4, 1), ("cpu", 5, 1)]
    assert track("missed deadlines") == [("slow", 5.5, 0)]


def test_the_page_shows_the_result_and_a_late_miss_in_a_browser(file, open_page):
    name = "</script><img src=x onerror=alert(1)>"
    late = on_cpu(30, 1e6, offset_ms=200e3, deadline_ms=100, priority=9)
    settings = {"name": name, "tasks.late": late, "duration_s": 300}
    result = npuemu.workload(file, settings=settings, figures="literature", report=file.with_suffix(".html"))
    page = open_page(file.with_suffix(".html"))
    assert page.inner_text("h1") == name
    assert page.inner_text("#verdict .card strong") == "Fails"
    assert page.locator(".failure").all_inner_texts() == result.failures
    row = page.locator("#tasks tbody tr").first.locator("td").all_inner_texts()
    assert (row[0], row[6]) == ("detect", f"{1e3 * result.tasks['detect'].worst_latency_seconds:.3f}")
    assert page.locator("#memories tbody tr").count() == len(result.memories)
    assert "mic" in page.inner_text("#streams") and "cpu_cycle" in page.inner_text("#power")

    page.click("#miss button")
    origin = int(re.search(r"from ([\d,]+)", page.locator("#miss .note").first.inner_text())[1].replace(",", ""))
    start, end = (origin + int(page.get_attribute("#miss canvas", f"data-{edge}")) for edge in ("from", "to"))
    assert 199.9e6 < start < 200.02e6 < end < 200.1e6


def test_the_manuals_example_passes_and_is_shown_as_it_is():
    manual = (ROOT / "docs" / "workloads.md").read_text()
    example = ROOT / "models" / "examples" / "digits" / "workload.json"
    assert example.read_text() in manual
    assert command(example).returncode == 0
