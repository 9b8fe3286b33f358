import csv
import gc
import io
import json
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

import npuemu

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
WITH_CPU = FIXTURES / "networks" / "cpu-between-int8" / "ethos-u55-128.tflite"

pytestmark = pytest.mark.usefixtures("built")


def inputs_of(path):
    return [file.read_bytes() for file in sorted(path.parent.glob("input-*.bin"))]


def expected_of(path):
    return (path.parent / "expected-0.bin").read_bytes()


def test_arrays_go_in_and_out_in_the_order_of_their_shapes():
    path = FIXTURES / "executorch" / "channels-last" / "ethos-u55-128.pte"
    model = npuemu.load(path.read_bytes())
    (tensor,) = model.inputs
    array = np.ndarray(tensor.shape, tensor.dtype, inputs_of(path)[0], strides=tensor.strides)
    assert not array.flags.c_contiguous
    (output,) = model.run(np.ascontiguousarray(array)).outputs
    assert output.shape == model.outputs[0].shape
    assert output.ravel(order="K").tobytes() == expected_of(path)


def test_a_wrong_array_is_refused_by_name():
    model = npuemu.load(WITH_CPU)
    with pytest.raises(npuemu.Error, match=r"input 0 .* but the array is float64; Tensor\.quantize"):
        model.run(np.zeros(model.inputs[0].shape))
    with pytest.raises(npuemu.Error, match="shape is"):
        model.run(np.zeros(3, np.int8))


def test_a_profile_is_the_command_lines_and_makes_a_table(tmp_path):
    command = [sys.executable, "-m", "npuemu", "run", WITH_CPU, "--profile", tmp_path / "p.json"]
    subprocess.run(command, check=True, cwd=ROOT / "python")
    profile = npuemu.load(WITH_CPU).run(*inputs_of(WITH_CPU), commands=True).profile
    assert profile.data == json.loads((tmp_path / "p.json").read_text())
    assert len(profile.commands) == profile.counters["operations"] + profile.counters["dma_transfers"]
    rows = profile.table()
    csv.DictWriter(io.StringIO(), rows[0]).writerows(rows)
    assert sum(row["stalls.mac"] or 0 for row in rows) == profile.data["stalls"]["mac"]


def test_an_operator_in_python_runs_and_its_exception_is_the_cause():
    def dequantize(operation):
        return operation.input_tensors[0].dequantize(operation.inputs[0])

    result = npuemu.load(WITH_CPU, operators={"DEQUANTIZE": dequantize}).run(*inputs_of(WITH_CPU))
    assert result.outputs[0].tobytes() == expected_of(WITH_CPU)
    with pytest.raises(npuemu.Error) as failure:
        npuemu.load(WITH_CPU, operators={"DEQUANTIZE": lambda _: 1 / 0}).run(*inputs_of(WITH_CPU))
    assert failure.value.status == npuemu.Status.OPERATOR_FAILED
    assert isinstance(failure.value.__cause__, ZeroDivisionError)


def test_python_goes_on_while_a_task_runs_and_may_cancel_it():
    reached, released = threading.Event(), threading.Event()

    def hold(operation):
        reached.set()
        released.wait()
        return operation.input_tensors[0].dequantize(operation.inputs[0])

    model = npuemu.load(WITH_CPU, operators={"DEQUANTIZE": hold})
    task = model.submit(*inputs_of(WITH_CPU))
    assert reached.wait(60)
    with pytest.raises(TimeoutError):
        task.result(0.01)
    task.cancel()
    released.set()
    with pytest.raises(npuemu.Error) as failure:
        task.result()
    assert failure.value.status == npuemu.Status.CANCELLED
    assert model.run(*inputs_of(WITH_CPU)).outputs[0].tobytes() == expected_of(WITH_CPU)


def test_a_fault_carries_its_finding():
    path = FIXTURES / "networks" / "tosa-scatter" / "ethos-u85-256.npz"
    first, indices, last = inputs_of(path)
    with pytest.raises(npuemu.Error, match="DMA index") as failure:
        npuemu.load(path).run(first, b"\x7f" * len(indices), last)
    assert [finding.kind for finding in failure.value.findings] == ["fault"]


def test_objects_may_be_dropped_in_any_order():
    with npuemu.Device() as device:
        model = device.load(WITH_CPU)
        task = model.submit(*inputs_of(WITH_CPU))
    with pytest.raises(npuemu.Error, match="closed"):
        model.run(*inputs_of(WITH_CPU))
    del device, model
    gc.collect()
    task.cancel()


def test_a_model_whose_operator_refers_to_it_is_still_collected():
    class Owner:
        def __init__(self):
            self.model = npuemu.load(WITH_CPU, operators={"DEQUANTIZE": self.dequantize})

        def dequantize(self, operation):
            return operation.input_tensors[0].dequantize(operation.inputs[0])

    owner = Owner()
    owner.model.run(*inputs_of(WITH_CPU))
    device = weakref.ref(owner.model.device)
    del owner
    gc.collect()
    assert device() is None


def test_a_forked_child_and_a_daemon_thread_let_the_process_end():
    script = f"""
import os, sys, threading, npuemu
model = npuemu.load({str(WITH_CPU)!r})
model.run(*model.random_inputs())
if (child := os.fork()) == 0:
    own = npuemu.load({str(WITH_CPU)!r})
    own.run(*own.random_inputs())
    del model
    sys.exit(0)
assert os.waitpid(child, 0)[1] == 0
threading.excepthook = lambda _: None
threading.Thread(target=lambda: [model.run(*model.random_inputs()) for _ in iter(int, 1)], daemon=True).start()
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT / "python", timeout=120)


def test_the_pytest_fixture_takes_its_marker(tmp_path):
    (tmp_path / "test_own.py").write_text(f"""
import npuemu, pytest

@pytest.mark.npuemu("ethos-u85-256")
def test_other_npu(npuemu_device):
    with pytest.raises(npuemu.Error, match="wrong_npu"):
        npuemu_device.load({str(WITH_CPU)!r})
""")
    command = [sys.executable, "-m", "pytest", "--strict-markers", "-p", "npuemu.pytest_plugin", tmp_path]
    subprocess.run(command, check=True, cwd=ROOT / "python")
