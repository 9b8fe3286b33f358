"""Devices, the models on them, and their tasks."""

import atexit
import ctypes
import itertools
import json
import math
import os
import time
import weakref
from collections.abc import Iterable, Mapping
from ctypes import byref, c_void_p
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from npuemu import _native
from npuemu._native import Closable, Handle, Settings, StrPath, decode, encode, library
from npuemu.batches import BatchResult, run_batch
from npuemu.errors import Error, Status
from npuemu.operators import Operator, OperatorBridge, call_bridge
from npuemu.profile import Command, FileKind, Profile
from npuemu.tensors import Array, LayerTensor, Tensor, copy_native, lay_out, random_values, shrunk

# Python handles Ctrl-C only between calls into the library.
_WAIT_SLICE_MS = 50

_devices: "weakref.WeakSet[Device]" = weakref.WeakSet()
_handles: weakref.WeakSet[Handle] = weakref.WeakSet()  # A device's outlives its close() while it has tasks.


@atexit.register
def _stop_all_tasks() -> None:
    for device in list(_devices):
        device.close()
    for handle in list(_handles):
        library().npuemu_cancel(handle, _native.ALL_TASKS)
        library().npuemu_wait(handle, _native.ALL_TASKS, _native.FOREVER)


class LayerName(NamedTuple):
    """Names a stream's commands from this byte offset up to the next entry's."""

    offset: int
    name: str
    stream: int = 0


@dataclass(frozen=True, eq=False)
class Result:
    outputs: list[Array]
    profile: Profile
    layer_tensors: list[LayerTensor]

    def _repr_html_(self) -> str | None:
        return self.profile._repr_html_()


class _Output(NamedTuple):
    """What the library writes when a task ends."""

    tensor: Tensor
    memory: Array
    shape: Array


class Device(Closable):
    """A platform that runs one task at a time. The arguments mean what the command line's options do."""

    _noun = "device"

    def __init__(
        self,
        npu: str | None = None,
        *,
        platform: StrPath | None = None,
        system_config: str | None = None,
        memory_mode: str | None = None,
        settings: Settings | None = None,
        untimed: bool = False,
        check: bool = False,
        operators: Mapping[str, Operator] | None = None,
    ) -> None:
        options = _native.device_options(npu, platform, system_config, memory_mode, settings, untimed, check)
        pointer = c_void_p()
        library().npuemu_device_open(byref(options), byref(pointer))
        self._bridges: list[OperatorBridge] = []
        self._operator_failures: dict[str, BaseException] = {}
        self._handle = Handle(pointer, library().npuemu_device_close)
        _devices.add(self)
        _handles.add(self._handle)
        self._models: weakref.WeakSet[Model] = weakref.WeakSet()
        for kind, operator in (operators or {}).items():
            self.add_operator(kind, operator)

    def add_operator(self, kind: str, operator: Operator) -> None:
        """Supplies or replaces a CPU operator, for models loaded afterwards. It returns an array for each output."""
        self._bridges.append(bridge := OperatorBridge(operator, self._operator_failures))
        library().npuemu_device_add_operator(self._open(), encode(kind), call_bridge, bridge.key)

    def load(
        self,
        source: StrPath | bytes,
        *,
        method: str | None = None,
        debug_db: StrPath | None = None,
        named_data: StrPath | Iterable[StrPath] = (),
        weights: StrPath | Iterable[StrPath] = (),
        layer_names: StrPath | Iterable[LayerName] = (),
        figures: StrPath | None = None,
        rate_hz: float | None = None,
    ) -> "Model":
        """Registers whatever `npuemu run` takes, from its path or its bytes."""
        if rate_hz == 0:
            raise Error("the rate is 0, but must be above 0")
        options = _native.ModelOptions(
            size=ctypes.sizeof(_native.ModelOptions),
            method=encode(method),
            figures=encode(figures),
            rate_hz=rate_hz or 0,
            debug_database=encode(debug_db),
            named_data=_native.encode_all(named_data),
            weights=_native.encode_all(weights),
        )
        if isinstance(layer_names, str | os.PathLike):
            options.layer_names_file = encode(layer_names)
        else:
            rows = [_native_name(LayerName(*row)) for row in layer_names]
            options.layer_names = (_native.LayerName * len(rows))(*rows)
            options.layer_name_count = len(rows)
        device, pointer = self._open(), c_void_p()
        if isinstance(source, bytes | bytearray | memoryview):
            data = bytes(source)
            library().npuemu_model_from_memory(device, data, len(data), byref(options), byref(pointer))
        else:
            library().npuemu_model_from_file(device, encode(source), byref(options), byref(pointer))
        return self._adopt(pointer, device)

    def _adopt(self, pointer: c_void_p, device: Handle) -> "Model":
        self._models.add(model := Model(self, Handle(pointer, library().npuemu_model_release, needs=device)))
        return model

    def close(self) -> None:
        """Cancels its tasks and closes its models."""
        handle, self._handle = self._handle, None
        for model in list(self._models):
            model.close()
        if handle is not None:
            library().npuemu_cancel(handle, _native.ALL_TASKS)


class Model(Closable):
    """A network on a device, from `load`. Its variable tensors keep their values from one run to the next."""

    _noun = "model"

    def __init__(self, device: Device, handle: Handle) -> None:
        native = library()
        self.device = device
        self.npu = decode(native.npuemu_model_npu(handle))
        self.inputs = tuple(
            Tensor._from_native(native.npuemu_model_input(handle, index).contents)
            for index in range(native.npuemu_model_input_count(handle))
        )
        self.outputs = tuple(
            Tensor._from_native(native.npuemu_model_output(handle, index).contents)
            for index in range(native.npuemu_model_output_count(handle))
        )
        names = itertools.takewhile(bool, (native.npuemu_model_method(handle, index) for index in itertools.count()))
        self.methods = tuple(decode(name) for name in names)
        """Of an ExecuTorch program. The first is this model's own."""
        self._other_methods: dict[str, Model] = {}
        self._handle = handle

    def method(self, name: str) -> "Model":
        """The model for a method of the same program, which shares the state that the program says they share."""
        if (name,) == self.methods[:1]:
            return self
        if name not in self._other_methods:
            device, pointer = self.device._open(), c_void_p()
            library().npuemu_model_open_method(self._open(), encode(name), byref(pointer))
            self._other_methods[name] = self.device._adopt(pointer, device)
        return self._other_methods[name]

    def close(self) -> None:
        """And the models that `method` gave."""
        for other in self._other_methods.values():
            other.close()
        super().close()

    def run(
        self,
        *inputs: Array | bytes,
        commands: bool = False,
        layer_tensors: bool = False,
        profile: StrPath | None = None,
        trace: StrPath | Iterable[StrPath] | None = None,
        report: StrPath | None = None,
    ) -> Result:
        """One inference, which Ctrl-C cancels. The two flags ask for more in the result, and the rest name files."""
        traces = [trace] if isinstance(trace, str | os.PathLike) else list(trace or ())
        paths = [os.path.realpath(path) for path in (profile, *traces, report) if path is not None]
        if repeated := [path for path in paths if paths.count(path) > 1]:
            raise Error(f"{repeated[0]}: two outputs have this name")
        result = self.submit(*inputs, commands=commands, layer_tensors=layer_tensors).result()
        for path in traces:
            result.profile.save_trace(path)
        if report is not None:
            result.profile.save_report(report)
        if profile is not None:
            result.profile.save(profile)
        return result

    def submit(self, *inputs: Array | bytes, commands: bool = False, layer_tensors: bool = False) -> "Task":
        """Like `run`, but returns at once. Dropping the task cancels it."""
        handle = self._open()
        if len(inputs) != len(self.inputs):
            raise Error(f"the number of inputs is {len(self.inputs)}, not {len(inputs)}")
        arrays = [lay_out(self.inputs[index], values, f"input {index}") for index, values in enumerate(inputs)]
        shapes = [np.array(array.shape, np.int64) for array in arrays]
        outputs = [
            _Output(tensor, np.zeros(tensor.nbytes, np.uint8), np.array(tensor.shape, np.int64))
            for tensor in self.outputs
        ]
        request = _native.Request(
            size=ctypes.sizeof(_native.Request),
            inputs=_native.buffers(arrays),
            input_count=len(arrays),
            outputs=_native.buffers([output.memory for output in outputs]),
            output_count=len(outputs),
            flags=_native.KEEP_LAYER_TENSORS if layer_tensors else 0,
            input_shapes=_native.addresses(shapes),
            output_shapes=_native.addresses([output.shape for output in outputs]),
        )
        task = Task(self.device, outputs, commands)
        library().npuemu_submit(handle, byref(request), byref(task._id))
        return task

    def run_batch(self, *inputs: Array, sequence: bool = False) -> BatchResult:
        """Each input has a row for each sample. They run untimed on all cores, each from the model's first state.

        The frames of a `sequence` run in turn, from the state that it has now. If any sample fails, the others still
        run, and a BatchError holds their result.
        """
        return run_batch(self._open(), self.inputs, self.outputs, inputs, sequence)

    def reset(self) -> None:
        """Gives the variable tensors their first values again."""
        library().npuemu_model_reset(self._open())

    def random_inputs(self, seed: int = 0) -> list[Array]:
        generator = np.random.default_rng(seed)
        return [random_values(tensor, generator) for tensor in self.inputs]


class _NativeTask:
    """The library's task, which lasts as long as its Task or its profile does. It keeps its model alive."""

    def __init__(self, device: Handle, outputs: list[_Output]) -> None:
        self.device = device
        self.id = ctypes.c_uint64()
        # Set up before the task starts, so that no Ctrl-C can free the outputs while it may write them.
        _native.free_later(self, _release, device, self.id, outputs)

    def save(self, kind: FileKind, path: StrPath) -> None:
        library().npuemu_task_save(self.device, self.id, kind, encode(path))


class Task:
    """An inference that was submitted."""

    def __init__(self, device: Device, outputs: list[_Output], keeps_commands: bool) -> None:
        self._native = _NativeTask(device._open(), outputs)
        self._device, self._id = self._native.device, self._native.id
        self._bridges = device._bridges
        self._operator_failures = device._operator_failures
        self._outputs = outputs
        self._keeps_commands = keeps_commands
        self._results: list[Result] = []  # The first counts. A lock could be left held by a fork.

    def done(self) -> bool:
        return bool(library().npuemu_wait(self._device, self._id, 0) != Status.TIMED_OUT)

    def cancel(self) -> None:
        """Does not wait. `result` then raises an Error whose status is CANCELLED, unless the task had ended."""
        library().npuemu_cancel(self._device, self._id)

    def result(self, timeout: float | None = None) -> Result:
        """Raises TimeoutError after `timeout` seconds, and the task goes on. Ctrl-C cancels it."""
        try:
            status = self._wait(math.inf if timeout is None else time.monotonic() + timeout)
        except BaseException:
            self.cancel()
            raise
        if status == Status.TIMED_OUT:
            raise TimeoutError(f"the task has not ended after {timeout} s")
        if status != Status.OK:
            message = _native.last_error()
            native = self._profile()
            error = Error(message, status, _native.copy_findings(native.findings[: native.finding_count]))
            causes = [text for text in list(self._operator_failures) if text in message]
            raise error from (self._operator_failures.pop(causes[0], None) if causes else None)
        if not self._results:
            self._results.append(self._collect())
        return self._results[0]

    def _wait(self, deadline: float) -> int:
        while True:
            left_ms = max(0, 1000 * (deadline - time.monotonic()))
            status: int = library().npuemu_wait(self._device, self._id, math.ceil(min(left_ms, _WAIT_SLICE_MS)))
            if status != Status.TIMED_OUT or left_ms == 0:
                return status

    def _profile(self) -> _native.Profile:
        pointer = ctypes.POINTER(_native.Profile)()
        library().npuemu_task_profile(self._device, self._id, byref(pointer))
        return pointer.contents

    def _collect(self) -> Result:
        native, text = self._profile(), ctypes.c_char_p()
        library().npuemu_task_profile_json(self._device, self._id, byref(text))
        commands = native.commands[: native.command_count] if self._keeps_commands else []
        layer_tensors = [
            LayerTensor(index, *copy_native(tensor.contents))
            for index, layer in enumerate(each.contents for each in native.layers[: native.layer_count])
            for tensor in layer.tensors[: layer.tensor_count]
        ]
        profile = Profile(
            json.loads(text.value or b""), (_command(each.contents) for each in commands), self._native.save
        )
        return Result([shrunk(*output) for output in self._outputs], profile, layer_tensors)


def load(
    source: StrPath | bytes,
    *,
    platform: StrPath | None = None,
    system_config: str | None = None,
    memory_mode: str | None = None,
    settings: Settings | None = None,
    untimed: bool = False,
    check: bool = False,
    operators: Mapping[str, Operator] | None = None,
    method: str | None = None,
    debug_db: StrPath | None = None,
    named_data: StrPath | Iterable[StrPath] = (),
    weights: StrPath | Iterable[StrPath] = (),
    layer_names: StrPath | Iterable[LayerName] = (),
    figures: StrPath | None = None,
    rate_hz: float | None = None,
) -> Model:
    """A model on a device of its own."""
    device = Device(
        platform=platform,
        system_config=system_config,
        memory_mode=memory_mode,
        settings=settings,
        untimed=untimed,
        check=check,
        operators=operators,
    )
    return device.load(
        source,
        method=method,
        debug_db=debug_db,
        named_data=named_data,
        weights=weights,
        layer_names=layer_names,
        figures=figures,
        rate_hz=rate_hz,
    )


def _release(device: Handle, task: ctypes.c_uint64, _outputs: list[_Output]) -> None:
    if task.value != 0:
        library().npuemu_task_release(device, task)


def _native_name(row: LayerName) -> _native.LayerName:
    stream, offset = _native.unsigned("stream", row.stream, 32), _native.unsigned("offset", row.offset, 32)
    return _native.LayerName(stream, offset, encode(row.name))


def _command(native: _native.Command) -> Command:
    cost = {field[0]: getattr(native.cost.contents, field[0]) for field in _native.Cost._fields_}
    return Command(decode(native.kind), native.layer, native.offset, **cost)
