import csv
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

import npuemu
from tools.difftest import vela

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "models" / "examples" / "digits"
COMPILED = DIGITS / "digits_vela.tflite"
LATENCY = "ext.read_latency_cycles"

pytestmark = pytest.mark.usefixtures("built")


def command(*arguments):
    return [sys.executable, "-m", "npuemu", "sweep", *map(str, arguments)]


def journal_of(folder):
    return [json.loads(line)["key"] for line in (folder / "journal.jsonl").read_text().splitlines()]


def test_figures_equal_single_runs_and_compilations_are_shared(built, tmp_path, open_page):
    source = DIGITS / "digits.tflite"
    axes = ["--npu=u55-32,u85-256", f"--set={LATENCY}=16,0x100,9000"]
    arguments = command(source, *axes, "--vela-flags=--system-config=Ethos_U65_High_End", "-o", tmp_path)
    subprocess.run(arguments, check=True, cwd=ROOT / "python")
    with (tmp_path / "sweep.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 6 and len(list((tmp_path / "compiled").iterdir())) == 2
    for row in rows:
        system = "Ethos_U65_High_End"
        mode = "Shared_Sram" if "u55" in row["npu"] else "Dedicated_Sram_384KB"
        target = vela.Target(
            row["npu"], flags=("--config=Arm/vela.ini", f"--system-config={system}", f"--memory-mode={mode}")
        )
        single = [built / "npuemu", "run", vela.compile_model(source.read_bytes(), target), "--profile=p.json", "-q"]
        subprocess.run([*single, f"--set={LATENCY}={row[LATENCY]}", f"--memory-mode={mode}"], cwd=tmp_path, check=True)
        profile = json.loads((tmp_path / "p.json").read_text())
        assert int(row["cycles"]) == profile["counters"]["npu_active_cycles"]
        for part, seconds in ({"latency": profile["latency_seconds"]} | profile["latency_parts_seconds"]).items():
            assert float(row[f"{part}_ms"]) == round(1000 * seconds, 6)
        for name, memory in profile["memories"].items():
            assert int(row[f"{name}_used_bytes"]) == memory["network_bytes"] + memory["runtime_bytes"]
            assert int(row[f"{name}_size_bytes"]) == memory["size_bytes"]
        assert row["accuracy"] == profile["accuracy"]
        assert bool(row["uncalibrated"]) == (row[LATENCY] == "9000")

    page = open_page(tmp_path / "sweep.html")
    assert page.locator(".curves svg").count() == 2
    assert page.locator(".front circle[r='5']").count() == 2 * sum(row["pareto"] == "True" for row in rows)


def test_places_and_a_platforms_own_memories_are_axes(built, tmp_path):
    platform, speed = "--platform=renesas-ra8p1", "--set=flash.bytes_per_second=50000000"
    arguments = command(COMPILED, platform, speed, "--place=constants=mram,flash", "-o", tmp_path)
    subprocess.run(arguments, check=True, cwd=ROOT / "python")
    with (tmp_path / "sweep.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["place.constants"] for row in rows] == ["mram", "flash"]
    for row in rows:
        memory = row["place.constants"]
        single = [built / "npuemu", "run", COMPILED, platform, speed, f"--place=constants={memory}", "--profile=-"]
        profile = json.loads(subprocess.run(single, check=True, capture_output=True).stdout)
        assert float(row["latency_ms"]) == round(1000 * profile["latency_seconds"], 6)
        assert int(row[f"{memory}_used_bytes"]) >= profile["memories"][memory]["network_bytes"] > 0
    with pytest.raises(npuemu.Error, match="unknown key"):
        npuemu.sweep(COMPILED, tmp_path, platforms="renesas-ra8p1", settings={"flash.speed": [1]})


def test_a_failed_point_is_recorded_and_names_stay_text(tmp_path, monkeypatch, open_page):
    name = '=A1"<img src=x>\n.tflite'
    monkeypatch.chdir(tmp_path)
    shutil.copy(COMPILED, name)
    Path("broken.tflite").write_bytes((DIGITS / "digits.tflite").read_bytes()[:2000])
    rows = npuemu.sweep([name, "broken.tflite"], "out", settings={"cache.size_bytes": [0, 100]})
    assert [bool(row["cycles"]) for row in rows] == [True, False, False, False]
    assert "power of two" in rows[1]["error"] and "Vela failed" in rows[2]["error"]
    with Path("out/sweep.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["network"] == "'" + name
    page = open_page(tmp_path / "out" / "sweep.html")
    assert page.locator(".network h2").text_content() == name


def test_mistakes_are_refused_before_anything_runs(tmp_path):
    for options, cause in (
        ({"settings": {"ext.latency": [1]}}, "unknown key"),
        ({"npus": "u55"}, "for one NPU"),
        ({"memory_modes": "Flash"}, "unknown memory mode"),
        ({"settings": {LATENCY: range(2000), "sram.max_reads": range(1000)}}, "limit"),
    ):
        with pytest.raises(npuemu.Error, match=cause):
            npuemu.sweep(COMPILED, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_killed_sweep_resumes_with_nothing_lost_or_repeated(tmp_path):
    arguments = command(COMPILED, f"--set={LATENCY}=1:400:1", "-q", "-o", tmp_path)
    journal = tmp_path / "journal.jsonl"
    with subprocess.Popen(arguments, cwd=ROOT / "python") as process:
        while process.poll() is None and not (journal.exists() and journal.read_text().count("\n") > 10):
            time.sleep(0.005)
        process.kill()
    before = journal.read_text().rpartition("\n")[0] + "\n"
    assert before.count("\n") < 400
    journal.write_text(before + '{"key": "cut sho')
    subprocess.run(arguments, cwd=ROOT / "python", check=True)
    assert journal.read_text().startswith(before)
    assert len(journal_of(tmp_path)) == len(set(journal_of(tmp_path))) == 400


def kill_midway(pid_of):
    pids = []

    def progress(done, _total):
        if done > 10 and not pids:
            pids.append(pid_of())
            os.kill(pids[0], signal.SIGKILL)

    return progress, pids


def test_local_processes_and_dask_give_one_table_even_if_a_worker_is_killed(tmp_path):
    settings = {LATENCY: range(200)}
    npuemu.sweep(COMPILED, tmp_path / "plain", settings=settings)
    progress, killed = kill_midway(lambda: multiprocessing.active_children()[0].pid)
    npuemu.sweep(COMPILED, tmp_path / "local", settings=settings, progress=progress)
    assert killed
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        progress, killed = kill_midway(lambda: cluster.workers[0].pid)
        npuemu.sweep(
            COMPILED, tmp_path / "dask", settings=settings, scheduler=cluster.scheduler_address, progress=progress
        )
    assert killed
    tables = {(tmp_path / name / "sweep.csv").read_text() for name in ("plain", "local", "dask")}
    assert len(tables) == 1


def test_dask_compiles_and_runs_a_workload_as_local_processes_do(tmp_path):
    doorbell, axes = DIGITS.with_name("doorbell") / "doorbell.json", {"settings": {"sram.size_bytes": [384 << 10]}}
    local = npuemu.sweep(doorbell, tmp_path / "local", jobs=1, **axes)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert npuemu.sweep(doorbell, tmp_path / "dask", scheduler=cluster.scheduler_address, **axes) == local
    assert local[0]["verdict"] == "ok"
