"""`advise` offers what fits, and following each piece gives the latency that it says."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import npuemu
from npuemu.advising import channels, options
from npuemu.advising.command import main
from npuemu.advising.source_model import SourceModel
from npuemu.sweeping.platforms import read_board
from npuemu.verification.tflite_file import reference_interpreter
from tools.difftest.builder import Builder
from tools.difftest.fixture_networks import arithmetic, conv, dense, depthwise, pool, softmax, window
from tools.difftest.graph import Tensor, indices
from tools.difftest.recipes.windows import VALID

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "models" / "examples" / "digits"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "python")}
AWKWARD = "</script><img src=x> it's"

pytestmark = pytest.mark.usefixtures("built")


def network(residual=20, last=12, *, with_cpu=False):
    """Its residual block and its flattened map have these channels. Those that are joined cannot change."""
    b = Builder(1)
    x = conv(b, b.fresh((1, 12, 12, 3), "int8"), residual, (3, 3))
    x.name = AWKWARD
    x = arithmetic(b, "ADD", x, conv(b, depthwise(b, x, (3, 3)), residual, (1, 1)))
    x = conv(b, arithmetic(b, "MUL", x, b.fresh((residual,), "int8", constant=True)), 9, (1, 1))
    x = conv(b, b.add_like("CONCATENATION", [x, x], x, axis=3), 16, (1, 1))
    if with_cpu:
        x = b.add_like("L2_NORMALIZATION", [x], Tensor(np.zeros(0, np.int8), [1 / 128], 0))
    x = pool(b, "MAX_POOL_2D", conv(b, x, last, (3, 3)), (2, 2), **window((2, 2), VALID))
    x = softmax(b, dense(b, b.add_like("RESHAPE", [x, indices([1, 36 * last])], x), 10))
    if with_cpu:
        b.add_like("DEQUANTIZE", [x], Tensor(np.zeros(0, np.float32)))
    return b.graph.to_tflite()


def reference(model):
    interpreter = reference_interpreter(model)
    (given,), (taken,) = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.set_tensor(given["index"], np.random.default_rng(0).integers(-128, 128, given["shape"], np.int8))
    interpreter.invoke()
    return interpreter.get_tensor(taken["index"]).tolist()


def shapes(data):
    model = SourceModel(data)
    return [[model.shape(index) for index in (*each.inputs, *each.outputs)] for each in model.operators]


def command(folder, *words):
    words = [sys.executable, "-m", "npuemu", *words]
    return subprocess.run(words, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)


def follow(folder, text):
    """The profile of a command as the advice has it."""
    done = command(folder, *shlex.split(text)[1:], "--profile=-")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_fewer_channels_give_the_shapes_of_a_network_that_was_built_so():
    bundles = {bundle.depth: bundle for bundle in channels.bundles_of(SourceModel(network()))}
    assert sorted(bundles) == [12, 16, 20]
    changed = channels.resized(network(), [(bundles[20], 16), (bundles[12], 8)])
    assert shapes(changed) == shapes(network(16, 8))
    assert reference(changed) != reference(network())


def test_padded_channels_change_no_output_of_litert():
    padded = list(channels.changes(network()))[-1]
    assert padded.keeps_outputs
    assert shapes(padded.model) == shapes(network(32, 16))
    assert reference(padded.model) == reference(network())


def test_every_kind_of_advice_gives_its_latency_when_followed(tmp_path, open_page):
    (tmp_path / "my net.tflite").write_bytes(network(with_cpu=True))
    chip = ["--platform=nuvoton-m55m1", "--vela-flags", "--disable-buffering"]
    done = command(tmp_path, "advise", "my net.tflite", *chip, "--json=a.json", "--report=a.html", "--models=m")
    assert done.returncode == 0, done.stderr
    found = json.loads((tmp_path / "a.json").read_text())
    advice = found["advice"]
    latencies = [piece["latency_seconds"] for piece in advice]
    assert latencies == sorted(latencies) and latencies[-1] < found["latency_seconds"]
    assert all(piece["command"] in done.stdout for piece in advice)

    # The commands differ only in what they are of, so the best of each kind stands for the rest.
    best = {piece["kind"]: piece for piece in reversed(advice)}
    assert best.keys() == {"placement", "setting", "compiler", "channels", "cpu_operators", "together"}
    for piece in best.values():
        assert follow(tmp_path, piece["command"])["latency_seconds"] == piece["latency_seconds"], piece

    operators = {row["kind"]: row for row in found["cpu_operators"]}
    assert operators.keys() == {"l2_normalization", "dequantize"}
    assert all(row["reason"] for row in operators.values())
    # Without them, at least their own time goes.
    assert found["latency_seconds"] - best["cpu_operators"]["latency_seconds"] > 0.95 * sum(
        row["seconds"] for row in operators.values()
    )

    page = open_page(tmp_path / "a.html")
    assert sorted(page.locator("code").all_text_contents()) == sorted(piece["command"] for piece in advice)
    assert AWKWARD in page.locator("main").text_content() and page.locator("img").count() == 0
    assert page.locator("#operators tbody tr").count() == 2


def test_only_what_fits_a_small_sram_is_offered():
    source, compiled = DIGITS / "digits.tflite", DIGITS / "digits_vela.tflite"
    size = npuemu.run(compiled).profile.memories["sram"].used_bytes - 1
    found = npuemu.advise(compiled, source=source, platform="corstone-300-u55", settings={"sram.size_bytes": size})
    assert f"which has {size:,}" in found.overflow
    assert found.advice and all(piece.memories["sram"] <= size for piece in found.advice)
    refused = dict(found.not_offered)
    assert "does not fit" in refused["Compile for Sram_Only, with everything in SRAM"]
    assert not any("Dedicated_Sram" in title for title in [*refused, *(piece.title for piece in found.advice)])


def test_without_litert_the_rest_is_still_tried(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    monkeypatch.setattr(options, "of_vela", lambda *_: ())  # They take long, and need no LiteRT.
    assert main([str(DIGITS / "digits.tflite"), "--platform=nuvoton-m55m1", "-j1"]) == 0
    printed = capsys.readouterr().out
    assert "--place=constants=sram" in printed and "pip install 'npuemu[verify]'" in printed


def test_a_relocatable_binary_is_advised_on_its_weights_and_the_clocks(tmp_path):
    binary = ROOT / "tests" / "fixtures" / "relocatable" / "long_header.bin"
    found = npuemu.advise(binary, platform="stm32n6-nominal", settings={"cache.size_bytes": 0})
    (overdrive,) = found.advice
    assert follow(tmp_path, overdrive.command)["latency_seconds"] == overdrive.latency_seconds
    assert len(found.cpu_operators) == 3
    # The NPU reads none of this network's weights, so each place can be tried but none helps.
    assert {reason for _, reason in found.not_offered} == {"it is no faster"}
    files = [binary, binary.with_name("long_header_params.bin")]
    changes = {change.title: change for change in options.of_relocatable(files, read_board("stm32n6-nominal"))}
    ((name, value),) = changes["Copy the weights to axisram4 at start-up"].options
    assert re.search(
        r"^the weights +42 +axisram4", command(tmp_path, "inspect", binary, f"--{name}={value}").stdout, re.M
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["digits.tflite"], "--platform must name the chip"),
        (["digits.tflite", "--platform=stm32n6"], "this chip has no Ethos-U"),
        (["digits.tflite", "--platform=himax-we2", "--json=digits.tflite"], "it is an input"),
        (["digits_vela.tflite", "--source=digits_vela.tflite"], "--source takes the uncompiled"),
        (["digits_vela.tflite", "--place=arena=psram"], "there is no memory 'psram'"),
        (["missing.tflite"], "missing.tflite"),
    ],
)
def test_a_mistake_is_named(tmp_path, monkeypatch, words, message):
    for name in ("digits.tflite", "digits_vela.tflite"):
        (tmp_path / name).write_bytes((DIGITS / name).read_bytes())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(npuemu.Error, match=message) as caught:
        main(words)
    assert caught.value.status == 2
