"""`run` compiles a source model for the chip."""

import importlib.resources
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import npuemu

DIGITS = Path(__file__).parents[2] / "models" / "examples" / "digits"
SOURCE = DIGITS / "digits.tflite"
SEVEN = (DIGITS / "seven.bin").read_bytes()
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(npuemu.__file__).parents[1])}

pytestmark = pytest.mark.usefixtures("built")


@pytest.fixture(scope="module")
def expected():
    interpreter = Interpreter(str(SOURCE), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    (given,), (taken,) = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.set_tensor(given["index"], np.frombuffer(SEVEN, given["dtype"]).reshape(given["shape"]))
    interpreter.invoke()
    return interpreter.get_tensor(taken["index"]).tobytes()


@pytest.fixture
def command(tmp_path):
    def run(*arguments):
        words = [sys.executable, "-m", "npuemu", *arguments]
        return subprocess.run(words, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)

    return run


def as_array(data):
    return f"const unsigned char model[] = {{{', '.join(map(str, data))}}};"


def test_the_function_compiles_for_the_chip_and_says_how_once(expected, capfd):
    result = npuemu.run(as_array(SOURCE.read_bytes()).encode(), SEVEN, platform="renesas-ra8p1")
    assert result.outputs[0].tobytes() == expected
    assert (result.profile.npu, result.profile.data["platform"]["memory_mode"]) == ("ethos-u55-256", "Sram_Only")
    assert result.profile.cycles > 0
    (line,) = capfd.readouterr().err.splitlines()
    assert "--accelerator-config=ethos-u55-256" in line


@pytest.mark.parametrize("chip", ["--platform=himax-we2", "--platform=renesas-ra8p1 --place=arena=sdram"])
def test_the_command_that_it_names_makes_the_same_model(command, expected, tmp_path, chip):
    (tmp_path / "expected.bin").write_bytes(expected)
    options = ["-i", DIGITS / "seven.bin", "--expect=expected.bin", *chip.split()]
    done = command("run", SOURCE, *options, "--vela-flags", "--optimise Size", "--profile", "ours.json")
    assert done.returncode == 0, done.stderr
    script = done.stderr.splitlines()[0].split(": ", 3)[3]
    assert script.endswith("--optimise Size")
    assert "himax" in chip or "--set=place.arena=sdram" in script
    commands = 'npuemu() { "$0" -m npuemu "$@"; }; vela() { "$0" -m ethosu.vela "$@"; }; '
    subprocess.run(["sh", "-c", commands + script, sys.executable], cwd=tmp_path, env=ENVIRONMENT, check=True)
    assert command("run", "output/digits_vela.tflite", *options, "--profile=theirs.json").stderr == ""
    ours, theirs = (json.loads((tmp_path / name).read_text()) for name in ("ours.json", "theirs.json"))
    assert ours["layers"] == theirs["layers"]
    assert ours["latency_seconds"] == theirs["latency_seconds"]


def test_a_configuration_of_velas_is_given_to_vela(capfd):
    config = Path(str(importlib.resources.files("ethosu.vela"))).parent / "config_files" / "Arm" / "vela.ini"
    result = npuemu.run(SOURCE, platform=config, system_config="Ethos_U65_Mid_End", memory_mode="Dedicated_Sram_512KB")
    assert result.profile.npu == "ethos-u65-256"
    said = capfd.readouterr().err
    assert "--memory-mode=Dedicated_Sram_512KB --arena-cache-size=524288 --system-config=Ethos_U65_Mid_End" in said


def test_the_cpu_can_be_asked_for_instead(command, expected, capfd):
    result = npuemu.run(SOURCE, SEVEN, platform="himax-we2", cpu_only=True)
    assert result.outputs[0].tobytes() == expected
    assert {layer.unit for layer in result.profile.layers} == {"cpu"}
    done = command("run", SOURCE, "--platform=himax-we2", "--cpu-only", "--check")
    assert (done.returncode, done.stderr, capfd.readouterr().err) == (0, "", "")
    assert "needs its source model" in command("run", DIGITS / "digits_vela.tflite", "--cpu-only").stderr


def test_the_source_is_not_overwritten(command, tmp_path):
    (tmp_path / "m.tflite").write_bytes(SOURCE.read_bytes())
    assert command("run", "m.tflite", "--platform=himax-we2", "--profile=m.tflite").returncode == 2
    assert (tmp_path / "m.tflite").read_bytes() == SOURCE.read_bytes()


def test_a_failure_of_velas_is_reported(command):
    done = command("run", SOURCE, "--platform=himax-we2", "--vela-flags=--no-such-flag")
    assert done.returncode == 2
    assert "cannot compile it: Vela failed" in done.stderr
    assert "Check the flags '--no-such-flag'" in done.stderr


@pytest.mark.parametrize(
    ("model", "platform", "cause"),
    [
        (DIGITS / "digits_vela.tflite", "himax-we2", "give the source"),
        (SOURCE, "stm32n6", "no platform with an Ethos-U"),
    ],
)
def test_velas_flags_are_refused_with_the_reason(command, model, platform, cause):
    done = command("run", model, f"--platform={platform}", "--vela-flags=--optimise=Size")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_sweep_and_verify_take_models_in_arrays(tmp_path):
    both = as_array(SOURCE.read_bytes()) + as_array((DIGITS / "digits_vela.tflite").read_bytes()).replace(
        "model", "vela"
    )
    (tmp_path / "m.c").write_text(both)
    networks = [tmp_path / "m.c" / "model", tmp_path / "m.c" / "vela", DIGITS / "digits_vela.tflite"]
    compiled, wrapped, plain = npuemu.sweep(networks, tmp_path / "out", jobs=1)
    assert compiled["cycles"] > 0
    assert wrapped["cycles"] == plain["cycles"]
    assert npuemu.verify(networks[1], networks[0]).first_wrong is None
