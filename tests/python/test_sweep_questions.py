"""Objectives, limits, verdicts and the answer of a sweep."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import npuemu
from npuemu.sweeping.question import Objective, Question

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "models" / "examples" / "digits"
DOORBELL = DIGITS.with_name("doorbell")
SOURCE, COMPILED = DIGITS / "digits.tflite", DIGITS / "digits_vela.tflite"
CLOCK = "npu.clock_hz"
# A Corstone's memories count cycles, so the latency is in inverse proportion to the clock.
CLOCKS = {CLOCK: [100e6, 200e6, 400e6, 800e6]}

pytestmark = pytest.mark.usefixtures("built")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, /, **members):
    Path(name).write_text(json.dumps({"format_version": 1} | members))
    os.utime(name, (1, 1))
    return name


def prices(per_100_mhz=1.0, **more):
    return write("prices.json", price={"npu": 0, CLOCK: {"each": per_100_mhz, "per": 100e6}} | more)


def sweep(*arguments, **options):
    return npuemu.sweep(*arguments, "out", jobs=1, **options)


def command(*arguments):
    words = [sys.executable, "-m", "npuemu", "sweep", "-j1", "-o", "out", *map(str, arguments)]
    return subprocess.run(words, env=os.environ | {"PYTHONPATH": str(ROOT / "python")}, capture_output=True, text=True)


def test_a_cache_is_measured_warm(built):
    settings = {"ext.read_latency_cycles": [1000], "cache.size_bytes": [0, 524288]}
    without, cached = sweep(COMPILED, settings=settings)
    run = [built / "npuemu", "run", COMPILED, "--set=ext.read_latency_cycles=1000", "--set=cache.size_bytes=524288"]
    profile = json.loads(subprocess.run([*run, "--repeat=2", "--profile=-"], capture_output=True, check=True).stdout)
    assert cached["cycles"] == sum(layer["cycles"] for layer in profile["layers"] if layer["inference"] == 1)
    assert cached["latency_ms"] + cached["cold_latency_ms"] == pytest.approx(2000 * profile["latency_seconds"])
    assert cached["latency_ms"] < without["latency_ms"] / 5


def test_the_cheapest_point_within_the_limit_is_named_and_a_change_of_price_is_seen():
    limit = 1.5 * sweep(COMPILED, settings={CLOCK: [400e6]})[0]["latency_ms"]
    rows = sweep(COMPILED, settings=CLOCKS, figures=prices(), limits=f"latency_ms <= {limit}")
    assert [row["verdict"] for row in rows] == ["over_limit", "over_limit", "ok", "ok"]
    assert [(row["price"], row["best"]) for row in rows] == [(1, False), (2, False), (4, True), (8, False)]
    (answer,) = rows.answers
    assert answer.best is rows[2] and "--set npu.clock_hz=400000000" in str(answer)
    assert sweep(COMPILED, settings=CLOCKS, figures=prices(2.0))[0]["price"] == 2


def test_objectives_choose_the_best_point_and_the_front():
    def marked(*objectives):
        rows = sweep(COMPILED, settings=CLOCKS, figures=prices(), objectives=objectives)
        return [[number for number, row in enumerate(rows) if row[mark]] for mark in ("best", "pareto")]

    assert marked("inferences_per_second") == marked("MAX:price") == [[3], [3]]
    assert marked("price", "latency_ms") == [[0], [0, 1, 2, 3]]
    assert marked("cycles", CLOCK) == [[0], [0]]


def test_when_no_point_passes_the_command_says_what_came_nearest():
    done = command(COMPILED, f"--set={CLOCK}=100e6:400e6:x2", "--limit=latency_ms<0.001", "-q")
    assert done.returncode == 1
    assert "no point meets every requirement" in done.stderr
    assert "--set npu.clock_hz=400000000\n  but latency_ms is " in done.stderr
    assert [row["best"] for row in csv.DictReader(Path("out/sweep.csv").read_text().splitlines())] == ["False"] * 3


def test_a_point_without_a_price_is_not_taken_for_free():
    figures = write("prices.json", price={"npu": 0, CLOCK: {"200e6": 5}})
    rows = sweep(COMPILED, settings={CLOCK: [100e6, 200e6]}, figures=figures)
    assert [(row["verdict"], row["best"]) for row in rows] == [("unknown", False), ("ok", True)]
    assert "no figure for npu.clock_hz=100000000" in rows[0]["why"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objectives": "latency"}, "did you mean latency_ms"),
        ({"objectives": "price"}, "needs figures"),
        ({"objectives": "battery_life_hours", "figures": DOORBELL / "figures.json"}, "also needs --rate"),
        ({"objectives": "bound"}, "is no number"),
        ({"objectives": "least:cycles"}, "min:COLUMN"),
        ({"limits": "psram_used_bytes<5"}, "no column 'psram_used_bytes'"),
        ({"limits": "latency_ms"}, "write such as"),
        ({"limits": "latency_ms<5ms"}, "'5ms' is no number"),
        ({"limits": "latency_ms<nan"}, "'nan' is no number"),
        ({"figures": "missing.json"}, "missing.json"),
        ({"search": True}, "needs an objective"),
        ({"objectives": "cycles", "budget": 0}, "from 1 to"),
    ],
)
def test_a_mistake_in_the_question_is_refused_before_any_work(options, cause):
    with pytest.raises(npuemu.Error, match=cause):
        sweep(SOURCE, **options)
    assert not Path("out").exists()


def test_rows_name_the_operators_that_fell_to_the_cpu():
    rows = sweep(SOURCE, vela_flags=["--ignore-ops=SOFTMAX"], limits="cpu_operators=")
    assert (rows[0]["cpu_operators"].upper(), rows[0]["verdict"]) == ("SOFTMAX", "over_limit")


def test_a_key_that_one_npu_lacks_is_no_failure():
    done = command(SOURCE, "--npu=u55-128,u85-128", "--set=npu.input_ram_bytes=16384")
    assert done.returncode == 0, done.stderr
    assert "1 of the points did not run" in done.stderr and "npu.input_ram_bytes can have no effect" in done.stderr
    verdicts = [row["verdict"] for row in csv.DictReader(Path("out/sweep.csv").read_text().splitlines())]
    assert verdicts == ["not_applicable", "ok"]


def test_a_search_is_the_same_with_any_workers_and_resumes(tmp_path):
    settings = {CLOCK: range(100_000_000, 900_000_000, 10_000_000), "ext.read_latency_cycles": range(10, 610, 10)}
    figures = prices(**{"ext.read_latency_cycles": 0})
    options = {"settings": settings, "figures": figures, "limits": "latency_ms<0.3", "budget": 60}
    rows = sweep(COMPILED, **options)
    assert len(rows) == 60 and "60 of 4,800 points" in str(rows.answers[0]) and "may be better" in str(rows.answers[0])
    table, lines = Path("out/sweep.csv").read_text(), Path("out/journal.jsonl").read_text().splitlines(keepends=True)
    Path("out/journal.jsonl").write_text("".join(lines[:25]))
    npuemu.sweep(COMPILED, "out", jobs=2, **options)
    assert Path("out/sweep.csv").read_text() == table
    assert Path("out/journal.jsonl").read_text().count("\n") == 60


def product(**changes):
    shutil.copy(SOURCE, "net.tflite")
    tasks = {"read": {"network": "net.tflite", "rate_hz": 100}, "radio": {"period_ms": 10, "work": {"ms": 4}}}
    return write("product.json", **{"platform": "corstone-300-u55", "tasks": tasks} | changes)


def test_a_workloads_point_equals_its_run_and_its_own_keys_are_axes():
    settings = {"tasks.radio.work.ms": [4, 10.5], "sram.size_bytes": [4096, 1 << 20]}
    rows = sweep(product(), npus="u55-64", settings=settings)
    assert [row["verdict"] for row in rows] == ["does_not_fit", "ok", "does_not_fit", "misses_deadline"]
    for row in rows:
        single = npuemu.workload("product.json", npu="ethos-u55-64", settings={key: row[key] for key in settings})
        assert row["read_worst_ms"] == round(1000 * single.tasks["read"].worst_latency_seconds, 6)
        assert (row["missed_deadlines"], row["why"]) == (single.missed_deadlines, "; ".join(single.failures))
    assert rows.answers[0].best is rows[1]
    with pytest.raises(npuemu.Error, match="rate_herz"):
        sweep("product.json", settings={"tasks.read.rate_herz": [1]})
    with pytest.raises(npuemu.Error, match="did you mean read_worst_ms"):
        sweep("product.json", objectives="raed_worst_ms")


def test_a_workload_is_measured_again_when_any_of_its_files_changes():
    def runs():
        sweep("product.json", settings={CLOCK: [100e6]})
        return Path("out/journal.jsonl").read_text().count("\n")

    product(platform=write("chip.json", base="corstone-300-u55", name="a"), figures=prices())
    shutil.copy(COMPILED, "net.tflite")
    assert runs() == runs() == 1
    prices(2.0)
    assert runs() == 2
    write("chip.json", base="corstone-300-u55", name="b")
    assert runs() == 3
    shutil.copy(SOURCE, "net.tflite")
    assert runs() == 4
    product(platform="chip.json", figures="prices.json", seed=1)
    assert runs() == 5


def test_networks_are_compiled_to_fit_beside_each_other():
    tasks = {name: {"network": "net.tflite", "rate_hz": 10} for name in ("one", "other")}
    product(tasks=tasks, reserve={"sram": 10_000})
    roomy, tight = sweep("product.json", settings={"sram.size_bytes": [1 << 20, 38_000]})
    assert roomy["sram_used_bytes"] > 38_000 >= tight["sram_used_bytes"]
    assert tight["verdict"] == "ok"


def test_a_workload_that_leaves_the_runtime_no_room_does_not_fit():
    product()
    shutil.copy(COMPILED, "net.tflite")
    sram = npuemu.workload("product.json").memories["sram"]
    needed = sram.used_bytes + sram.runtime_bytes
    rows = sweep("product.json", settings={"sram.size_bytes": [needed - 1, needed]})
    assert [row["verdict"] for row in rows] == ["does_not_fit", "ok"]


@pytest.mark.parametrize("mode", ["Shared_Sram", "Sram_Only"])
def test_a_network_is_compiled_to_leave_room_for_the_runtime_and_its_weights(mode):
    chip = {"platforms": "himax-we2", "memory_modes": mode}
    size = sweep(SOURCE, **chip)[0]["sram_used_bytes"] - 1
    (row,) = sweep(SOURCE, **chip, settings={"sram.size_bytes": [size]})
    assert row["verdict"] == "ok" and row["sram_used_bytes"] <= size
    for model in (SOURCE, Path("out", row["compiled"])):
        run = npuemu.run(model, platform="himax-we2", memory_mode=mode, settings={"sram.size_bytes": size})
        assert run.profile.cycles == row["cycles"]


def test_a_workload_is_compiled_to_leave_room_for_the_runtime():
    size = sweep(product())[0]["sram_used_bytes"] - 1
    assert sweep("product.json", settings={"sram.size_bytes": [size]})[0]["verdict"] == "ok"


@pytest.mark.parametrize("subject", [COMPILED, DIGITS / "workload.json"])
def test_a_chip_is_not_named_for_an_npu_that_it_does_not_have(subject):
    rows = sweep(subject, platforms=["nuvoton-m55m1", "alif-ensemble-he"], objectives="macs_per_cycle")
    assert [(row["verdict"], row["best"]) for row in rows] == [("does_not_fit", False), ("ok", True)]
    assert "built with ethos-u55-256" in rows[0]["why"]


def test_each_verdict_has_its_own_shape_on_the_page(tmp_path, open_page):
    rate = 0.75 * sweep(COMPILED, settings={CLOCK: [200e6]})[0]["inferences_per_second"]
    settings = {"sram.size_bytes": [4096, 1 << 20], CLOCK: [1, 100e6, 200e6, 400e6]}
    sweep(COMPILED, settings=settings, figures=prices(**{"sram.size_bytes": 0}), rate_hz=rate, limits="price<3")
    page = open_page(tmp_path / "out" / "sweep.html")
    verdicts = page.locator("#points tbody td:first-child").all_text_contents()
    assert verdicts[0] == "● passes" and len({text[0] for text in verdicts}) == 5
    assert "npu.clock_hz=200000000" in page.locator(".answer").text_content()
    chart = page.locator(".front svg").first
    assert (chart.locator("circle.ok").count(), chart.locator("circle.best").count()) == (1, 1)
    corners = [
        len(chart.locator(f"polygon.{verdict}").first.get_attribute("points").split())
        for verdict in ("misses_deadline", "does_not_fit", "over_limit")
    ]
    assert corners == [3, 4, 4] and chart.locator(".limit").count() == 1
    chart.locator("polygon.misses_deadline").dispatch_event("pointermove")
    assert f"cannot run {rate:g} times a second" in page.locator("#tip").text_content()


def test_the_pareto_front_leaves_out_what_is_beaten_or_does_not_pass():
    costs = [(1, 256, 100), (2, 128, 100), (2, 128, 100), (2, 256, 100), (3, 256, 50), (0, 32, 1)]
    names = ("latency_ms", "macs_per_cycle", "sram_bytes")
    rows = [dict(zip(names, values, strict=True), verdict="ok", pareto=False) for values in costs]
    rows[-1]["verdict"] = "does_not_fit"
    Question((), (), tuple(map(Objective, names)), "latency_ms").mark_front(rows)
    assert [row["pareto"] for row in rows] == [True, True, True, False, True, False]
