"""Every way in gives the profile, traces and report of `run`, by its calls and by the environment's variables."""

import gc
import json
import os
import pickle
import re
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

import npuemu

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
DIGITS = ROOT / "models" / "examples" / "digits"
COMPILED, SEVEN = DIGITS / "digits_vela.tflite", DIGITS / "seven.bin"
WITH_CPU = FIXTURES / "networks" / "cpu-between-int8" / "ethos-u55-128.tflite"
RELOCATABLE = FIXTURES / "relocatable" / "short_header.bin"
FILES = {"NPUEMU_PROFILE": "p.json", "NPUEMU_TRACE": "t.json", "NPUEMU_REPORT": "r.html"}
PRELUDE = f"""
import os, sys, npuemu
DIGITS, WITH_CPU = {str(COMPILED)!r}, {str(WITH_CPU)!r}
def run(model):
    return model.run(*model.random_inputs())
"""


@pytest.fixture(autouse=True)
def in_empty_folder(built, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


@pytest.fixture
def command_line(built, tmp_path):
    """The folder of the three files that `npuemu run` writes."""

    def run(network):
        command = [built / "npuemu", "run", network, "-q", "--profile=p.json", "--trace=t.json", "--report=r.html"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return tmp_path

    return run


def read(name):
    return json.loads(Path(name).read_text())


def page_data(name):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(name).read_text(), re.S)[1])


def layers_in(folder):
    """Of each of the three files, without the times, which depend on where a program puts its buffers."""
    events = read(folder / "t.json")["traceEvents"]
    lanes = {event["tid"] for event in events if event["name"] == "thread_name" and event["args"]["name"] == "layers"}
    slices = [event for event in events if event["ph"] == "X" and event["tid"] in lanes]
    assert slices
    keys = ("name", "kind", "macs", "operations", "output_shape")
    return sorted((event["name"], event["args"]["macs"]) for event in slices), [
        [[layer[key] for key in keys] for layer in profile["layers"]]
        for profile in (read(folder / "p.json"), page_data(folder / "r.html")["profile"])
    ]


def start(*command, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")} | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)


def python(script, **variables):
    return start(sys.executable, "-c", PRELUDE + script, **variables)


def names_here():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("network", [WITH_CPU, RELOCATABLE], ids=["ethos-u", "neural-art"])
def test_a_model_writes_the_command_lines_files(command_line, network):
    model = npuemu.load(network)
    model.run(*model.random_inputs(), profile="p.json", trace=["t.json", Path("a b.pftrace")], report="r.html")
    right = command_line(network)
    for name in ("p.json", "t.json"):
        assert Path(name).read_bytes() == (right / name).read_bytes()
    assert page_data("r.html") == page_data(right / "r.html")
    assert Path("a b.pftrace").stat().st_size


def test_a_result_is_saved_after_later_runs_and_after_its_model_has_gone(command_line):
    with npuemu.Device() as device:
        model = device.load(COMPILED)
        profile = model.run(SEVEN.read_bytes()).profile
        model.run(*model.random_inputs())
    del device, model
    gc.collect()
    profile.save("p.json")
    profile.save_trace("t.json")
    profile.save_report("r.html")
    right = command_line(COMPILED)
    assert (read("p.json"), read("t.json")) == (read(right / "p.json"), read(right / "t.json"))
    assert page_data("r.html")["run"]["advice"]


def test_a_later_fault_does_not_spoil_a_report():
    path = FIXTURES / "networks" / "tosa-scatter" / "ethos-u85-256.npz"
    first, indices, last = (file.read_bytes() for file in sorted(path.parent.glob("input-*.bin")))
    model = npuemu.load(path)
    profile = model.run(first, indices, last).profile
    with pytest.raises(npuemu.Error, match="DMA index"):
        model.run(first, b"\x7f" * len(indices), last)
    profile.save_report("r.html")
    assert page_data("r.html")["profile"] == profile.data


def test_a_dropped_result_frees_its_task_without_the_collector():
    model = npuemu.load(COMPILED)
    gc.disable()
    try:
        task = model.submit(SEVEN.read_bytes())
        result, native, device, number = task.result(), weakref.ref(task._native), task._device, task._id
        del task
        assert npuemu._native.library().npuemu_wait(device, number, 0) == npuemu.Status.OK
        del result
        assert native() is None
        assert npuemu._native.library().npuemu_wait(device, number, 0) == npuemu.Status.BAD_INPUT
    finally:
        gc.enable()


def test_a_pickled_result_keeps_its_profile_but_not_its_run():
    result = npuemu.load(COMPILED).run(SEVEN.read_bytes())
    copy = pickle.loads(pickle.dumps(result)).profile
    copy.save("p.json")
    assert read("p.json") == result.profile.data
    with pytest.raises(npuemu.Error, match="needs the run itself"):
        copy.save_trace("t.json")
    with pytest.raises(npuemu.Error, match="cannot write it"):
        copy.save("missing/p.json")
    assert copy._repr_html_() is None
    assert names_here() == ["p.json"]


def test_a_file_that_cannot_be_saved_is_left_alone():
    timed, untimed = (npuemu.load(COMPILED, untimed=flag).run(SEVEN.read_bytes()).profile for flag in (False, True))
    for name in ("t.txt", "t.json"):
        Path(name).write_text("precious")
    for save, name, cause in (
        (timed.save_trace, "t.txt", "must end in"),
        (timed.save, "missing/p.json", "cannot write it"),
        (timed.save, ".", "cannot write it"),
        (timed.save_report, "-", "must name a file"),
        (untimed.save_trace, "t.json", "untimed"),
        (untimed.save_report, "t.json", "untimed"),
        (lambda name: npuemu.load(COMPILED).run(SEVEN.read_bytes(), trace=name, profile=name), "t.json", "two outputs"),
    ):
        with pytest.raises(npuemu.Error, match=cause):
            save(name)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"t.txt": "precious", "t.json": "precious"}
    assert untimed._repr_html_() is None and untimed.latency_seconds is None


def test_a_profile_has_the_whole_latency():
    model = npuemu.load(WITH_CPU)
    profile = model.run(*model.random_inputs()).profile
    clocks = profile.data["clocks_hz"]
    on_cpu = sum(layer.estimated_cpu_cycles for layer in profile.layers) / clocks["cpu"]
    assert profile.latency_parts_seconds["cpu_operators"] > 0
    assert profile.latency_seconds == pytest.approx(profile.cycles / clocks["npu"] + on_cpu)
    assert profile.seconds == pytest.approx(profile.latency_seconds)
    assert profile.inferences_per_second * profile.latency_seconds == pytest.approx(1)
    assert 0 < profile.memories["sram"].used_bytes < profile.memories["sram"].size_bytes
    assert profile.accuracy


def test_a_notebook_shows_the_report_in_a_frame_that_cannot_reach_it(open_page):
    name = '"></iframe></script><img src=x onerror=alert(1)>&amp;'
    result = npuemu.load(COMPILED, layer_names=[(0, name)]).run(SEVEN.read_bytes())
    Path("notebook.html").write_text(f'<meta charset="utf-8">{result._repr_html_()}', encoding="utf-8")
    page = open_page(Path("notebook.html").absolute())
    frame = page.frame_locator("iframe")
    assert frame.locator("#layers tbody td:nth-child(2)").text_content() == name
    assert page.locator("img").count() == frame.locator("img").count() == 0
    assert page.frames[1].evaluate("origin") == "null"


def run_digits_on(machine):
    """As examples/tlm_platform.cpp does, with the offsets of examples/digits_layout.h."""
    flash, sram = 0x7000_0000, 0x3100_0000
    machine.map(flash, bytearray(COMPILED.read_bytes()))
    machine.map(sram, bytearray(14288))
    queue = {0x10: flash + 43024 + 32, 0x20: 3192 - 32}
    for register, value in (queue | {0x80: flash + 880, 0x88: sram, 0x08: 1}).items():
        machine.write(register, value)
    machine.advance()
    assert machine.interrupts == 1 and machine.fault is None


@pytest.mark.parametrize("by_calls", [True, False])
def test_a_machine_has_the_layers_of_run(command_line, monkeypatch, by_calls):
    right = command_line(COMPILED)
    for variable, name in {} if by_calls else FILES.items():
        monkeypatch.setenv(variable, name)
    with npuemu.Machine("ethos-u55-128", record=by_calls) as machine:
        run_digits_on(machine)
        cycles = machine.cycle
        if by_calls:
            machine.save_profile("p.json")
            machine.save_trace("t.json")
            machine.save_report("r.html")
    assert layers_in(Path()) == layers_in(right)
    assert npuemu.Profile(read("p.json")).cycles == cycles


def test_a_machine_says_why_it_has_nothing_to_save():
    with pytest.raises(npuemu.Error, match="nothing was recorded"):
        npuemu.Machine("ethos-u55-128").save_trace("t.json")
    with pytest.raises(npuemu.Error, match="nothing has run"):
        npuemu.Machine("neural-art", record=True).save_profile("p.json")
    assert not names_here()


@pytest.mark.parametrize("example", ["run_model", "drop_in", "tlm_platform"])
def test_the_variables_work_for_any_program(built, command_line, example):
    done = start(built / "examples" / example, DIGITS, **FILES)
    assert (done.returncode, "npuemu:" in done.stderr) == (0, False)
    assert layers_in(Path()) == layers_in(command_line(COMPILED))
    assert names_here() == sorted(FILES.values())


def test_a_tlm_module_saves_by_its_calls(built, command_line):
    assert start(built / "examples" / "tlm_platform", DIGITS, "p.json", "t.json", "r.html").returncode == 0
    assert layers_in(Path()) == layers_in(command_line(COMPILED))


@pytest.mark.parametrize("by_calls", [True, False])
@pytest.mark.parametrize("network", [COMPILED, RELOCATABLE], ids=["ethos-u", "neural-art"])
def test_a_drop_in_library_has_the_layers_of_run(built, command_line, tmp_path, network, by_calls):
    in_docs = re.search(r"```c\n(#include <ll_aton.*?)```", (ROOT / "docs" / "drop-in.md").read_text(), re.S)[1]
    program = (ROOT / "examples" / "drop_in.c").read_text() if network == COMPILED else in_docs
    calls = """
#include <npuemu/npuemu.h>
__attribute__((constructor)) static void record(void) {
  npuemu_drop_in_configure(&(npuemu_device_options){.size = sizeof(npuemu_device_options), .flags = NPUEMU_RECORD});
}
static void save(void) {
  npuemu_drop_in_save(NPUEMU_PROFILE_FILE, "p.json");
  npuemu_drop_in_save(NPUEMU_TRACE_FILE, "t.json");
  npuemu_drop_in_save(NPUEMU_REPORT_FILE, "r.html");
}
__attribute__((constructor)) static void save_at_exit(void) { atexit(save); }
"""
    (tmp_path / "main.c").write_text(program + (calls if by_calls else ""))
    include = ROOT / "emulator" / "api" / "include"
    folders = [include, include / "npuemu/ethos-u", include / "npuemu/neural-art", ROOT / "examples"]
    library = [f"-L{built}/lib", f"-Wl,-rpath,{built}/lib", "-lnpuemu"]
    subprocess.run(["gcc", *(f"-I{folder}" for folder in folders), "main.c", *library], cwd=tmp_path, check=True)
    Path("network_rel.bin").symlink_to(RELOCATABLE)
    assert start(tmp_path / "a.out", DIGITS, **({} if by_calls else FILES)).returncode == 0
    assert layers_in(Path()) == layers_in(command_line(network))


def test_several_models_are_numbered_as_they_first_run_and_need_no_closing(command_line):
    script = """
idle, second, first = npuemu.load(DIGITS), npuemu.load(WITH_CPU), npuemu.load(DIGITS)
kept = run(first)
run(second), run(second)
second.close()
"""
    assert python(script, NPUEMU_PROFILE="p.json").stderr == ""
    assert names_here() == ["2-p.json", "p.json"]
    assert read("p.json") == read(command_line(COMPILED) / "p.json")
    assert read("2-p.json")["counters"]["inferences"] == 2


def test_a_forked_child_saves_what_it_runs_under_its_own_name():
    script = """
inherited, unused = npuemu.load(DIGITS), npuemu.load(DIGITS)
run(inherited), run(unused)
if (child := os.fork()) == 0:
    run(inherited), run(npuemu.load(WITH_CPU))
    sys.exit(0)
assert os.waitpid(child, 0)[1] == 0
print(child)
"""
    mark = f"process{int(python(script, NPUEMU_PROFILE='p.json').stdout)}-"
    inferences = {name: read(name)["counters"]["inferences"] for name in names_here()}
    assert inferences == {"p.json": 1, "2-p.json": 1, f"{mark}p.json": 2, f"{mark}2-p.json": 1}


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"NPUEMU_TRACE": "t.txt"}, "NPUEMU_TRACE: .*must end in"),
        ({"NPUEMU_PROFILE": "missing/p.json"}, "NPUEMU_PROFILE: .*folder that is there"),
        ({"NPUEMU_REPORT": "-"}, "NPUEMU_REPORT: .*must name a file"),
        ({"NPUEMU_PROFILE": "x.json", "NPUEMU_TRACE": "./x.json"}, "two outputs"),
    ],
)
def test_a_bad_name_is_refused_before_anything_runs(monkeypatch, variables, cause):
    for variable, name in variables.items():
        monkeypatch.setenv(variable, name)
    for make in (lambda: npuemu.load(COMPILED), lambda: npuemu.Machine("neural-art")):
        with pytest.raises(npuemu.Error, match=cause):
            make()
    assert not names_here()


def test_an_untimed_model_has_a_profile_and_says_why_no_trace():
    done = python("run(npuemu.load(DIGITS, untimed=True))", **FILES)
    assert re.search("NPUEMU_TRACE: .*untimed", done.stderr) and re.search("NPUEMU_REPORT: .*untimed", done.stderr)
    assert names_here() == ["p.json"] and not read("p.json")["timed"]
