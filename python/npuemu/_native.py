"""npuemu.h in ctypes, which releases the GIL for each call."""

import ctypes
import functools
import os
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, Self

from numpy.typing import NDArray

from npuemu import profile
from npuemu._locations import shared_library
from npuemu.errors import Error

StrPath = str | os.PathLike[str]
Settings = Mapping[str, int | str]

UNTIMED, CHECK, RECORD = 1, 2, 8
SEQUENCE = 1
KEEP_LAYER_TENSORS = 1
FOREVER = ALL_TASKS = 2**64 - 1


class Tensor(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("bytes", c_size_t),
        ("data", c_void_p),
        ("scale_count", c_size_t),
        ("scales", POINTER(ctypes.c_float)),
        ("zero_points", POINTER(c_int64)),
        ("quantized_axis", c_int32),
        ("is_dynamic", c_int32),
    )


class DeviceOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("npu", c_char_p),
        ("platform", c_char_p),
        ("system_config", c_char_p),
        ("memory_mode", c_char_p),
        ("settings", POINTER(c_char_p)),
        ("flags", c_uint32),
    )


class Attribute(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("integer_count", c_size_t),
        ("integers", POINTER(c_int64)),
        ("real", POINTER(ctypes.c_double)),
        ("text", c_void_p),
        ("text_bytes", c_size_t),
        ("is_list", c_int32),
        ("real_count", c_size_t),
        ("tensor_count", c_size_t),
        ("tensors", POINTER(POINTER(Tensor))),
    )


class Operation(Structure):
    _fields_ = (
        ("kind", c_char_p),
        ("name", c_char_p),
        ("input_count", c_size_t),
        ("inputs", POINTER(POINTER(Tensor))),
        ("output_count", c_size_t),
        ("outputs", POINTER(POINTER(Tensor))),
        ("attribute_count", c_size_t),
        ("attributes", POINTER(POINTER(Attribute))),
        ("output_shapes", POINTER(POINTER(c_int64))),
    )


Operator = ctypes.CFUNCTYPE(c_void_p, c_void_p, POINTER(Operation))


class LayerName(Structure):
    _fields_ = (("stream", c_uint32), ("offset", c_uint32), ("name", c_char_p))


class ModelOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("debug_database", c_char_p),
        ("named_data", POINTER(c_char_p)),
        ("weights", POINTER(c_char_p)),
        ("layer_names_file", c_char_p),
        ("layer_names", POINTER(LayerName)),
        ("layer_name_count", c_size_t),
        ("method", c_char_p),
        ("figures", c_char_p),
        ("rate_hz", ctypes.c_double),
    )


class Buffer(Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_size_t))


class Request(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("inputs", POINTER(Buffer)),
        ("input_count", c_size_t),
        ("outputs", POINTER(Buffer)),
        ("output_count", c_size_t),
        ("flags", c_uint32),
        ("input_shapes", POINTER(c_void_p)),
        ("output_shapes", POINTER(c_void_p)),
    )


class Cost(Structure):
    _fields_ = (
        ("cycles", c_uint64),
        ("start_cycle", c_uint64),
        ("end_cycle", c_uint64),
        ("sram_read_bytes", c_uint64),
        ("sram_write_bytes", c_uint64),
        ("dram_read_bytes", c_uint64),
        ("dram_write_bytes", c_uint64),
    )


class Layer(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_char_p),
        ("on_npu", c_int32),
        ("cost", POINTER(Cost)),
        ("macs", c_uint64),
        ("bound", c_char_p),
        ("tensor_count", c_size_t),
        ("tensors", POINTER(POINTER(Tensor))),
    )


class Command(Structure):
    _fields_ = (("kind", c_char_p), ("layer", c_size_t), ("offset", c_uint32), ("cost", POINTER(Cost)))


class Finding(Structure):
    _fields_ = (("kind", c_char_p), ("message", c_char_p), ("usual_cause", c_char_p), ("layer", c_int64))


SampleListener = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_int32, POINTER(Finding))


class Batch(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("sample_count", c_size_t),
        ("inputs", POINTER(Buffer)),
        ("input_count", c_size_t),
        ("outputs", POINTER(Buffer)),
        ("output_count", c_size_t),
        ("flags", c_uint32),
        ("listener", SampleListener),
        ("context", c_void_p),
        ("input_shapes", POINTER(c_void_p)),
        ("output_shapes", POINTER(c_void_p)),
    )


class Findings(Structure):
    _fields_ = (("count", c_size_t), ("items", POINTER(POINTER(Finding))))


class Profile(Structure):
    _fields_ = (
        ("clock_hz", c_uint64),
        ("total", POINTER(Cost)),
        ("layer_count", c_size_t),
        ("layers", POINTER(POINTER(Layer))),
        ("command_count", c_size_t),
        ("commands", POINTER(POINTER(Command))),
        ("finding_count", c_size_t),
        ("findings", POINTER(POINTER(Finding))),
    )


class WorkloadOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("file", c_char_p),
        ("text", c_char_p),
        ("settings", POINTER(c_char_p)),
        ("trace", c_char_p),
        ("report", c_char_p),
    )


# For each function, its result and then its parameters. Those that return _STATUS raise Error.
_STATUS = object()
_P = c_void_p
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "last_error": (c_char_p,),
    "type_name": (c_char_p, c_int32),
    "device_open": (_STATUS, _P, _P),
    "device_close": (None, _P),
    "device_add_operator": (_STATUS, _P, c_char_p, Operator, _P),
    "model_from_file": (_STATUS, _P, c_char_p, _P, _P),
    "model_from_memory": (_STATUS, _P, _P, c_size_t, _P, _P),
    "model_method": (c_char_p, _P, c_size_t),
    "model_open_method": (_STATUS, _P, c_char_p, _P),
    "model_release": (None, _P),
    "model_npu": (c_char_p, _P),
    "model_input_count": (c_size_t, _P),
    "model_output_count": (c_size_t, _P),
    "model_input": (POINTER(Tensor), _P, c_size_t),
    "model_output": (POINTER(Tensor), _P, c_size_t),
    "model_reset": (_STATUS, _P),
    "run_batch": (c_int32, _P, _P),
    "submit": (_STATUS, _P, _P, _P),
    "wait": (c_int32, _P, c_uint64, c_uint64),
    "cancel": (_STATUS, _P, c_uint64),
    "task_release": (_STATUS, _P, c_uint64),
    "task_profile": (_STATUS, _P, c_uint64, _P),
    "task_profile_json": (_STATUS, _P, c_uint64, _P),
    "task_save": (_STATUS, _P, c_uint64, c_int32, c_char_p),
    "workload_read": (c_int32, _P, _P),
    "workload_run": (c_int32, _P, _P),
    "machine_open": (_STATUS, _P, _P),
    "machine_close": (None, _P),
    "machine_map": (_STATUS, _P, c_uint64, _P, c_size_t),
    "machine_unmap": (_STATUS, _P, c_uint64),
    "machine_read": (_STATUS, _P, c_uint32, _P),
    "machine_write": (_STATUS, _P, c_uint32, c_uint32),
    "machine_advance": (_STATUS, _P, c_uint64),
    "machine_interrupts": (c_uint32, _P),
    "machine_cycle": (c_uint64, _P),
    "machine_fault": (c_int32, _P),
    "machine_tell": (_STATUS, _P, c_int32, c_uint64, c_size_t),
    "machine_take_findings": (_STATUS, _P, _P),
    "machine_save": (_STATUS, _P, c_int32, c_char_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(shared_library()))
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, f"npuemu_{name}")
        function.restype = _raise_on_failure if result is _STATUS else result
        function.argtypes = parameters
    return loaded


def last_error() -> str:
    return decode(library().npuemu_last_error())


def _raise_on_failure(status: int) -> None:
    if status != 0:
        raise Error(last_error(), status)


def free_later(owner: object, free: Callable[..., object], *arguments: object) -> None:
    """When the owner is collected, but not at exit, when a daemon thread may still use it."""
    finalizer = weakref.finalize(owner, free, *arguments)
    finalizer.atexit = False


class Handle:
    """Frees a native object once nothing refers to it, so one thread's close() cannot pull it from under another."""

    def __init__(self, pointer: c_void_p, free: Callable[[c_void_p], object], needs: object = None) -> None:
        self._as_parameter_ = pointer
        free_later(self, lambda _needs: free(pointer), needs)


class Closable:
    """Owns a handle until close(), or the end of its `with` block."""

    _handle: Handle | None = None
    _noun: str

    def close(self) -> None:
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> Handle:
        if (handle := self._handle) is None:
            raise Error(f"the {self._noun} is closed")
        return handle


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def copy_findings(items: Iterable["ctypes._Pointer[Finding]"]) -> list[profile.Finding]:
    return [
        profile.Finding(
            decode(one.kind), decode(one.message), decode(one.usual_cause), None if one.layer < 0 else one.layer
        )
        for one in (item.contents for item in items)
    ]


def buffers(arrays: Sequence[NDArray[Any]]) -> "ctypes.Array[Buffer]":
    return (Buffer * len(arrays))(*(Buffer(array.ctypes.data, array.nbytes) for array in arrays))


def addresses(arrays: Sequence[NDArray[Any]]) -> "ctypes.Array[c_void_p]":
    return (c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def encode(text: StrPath | None) -> bytes | None:
    if text is None:
        return None
    if b"\0" in (encoded := os.fsencode(text)):
        raise Error(f"{text!r} holds a null character")
    return encoded


def encode_all(texts: StrPath | Iterable[StrPath]) -> "ctypes.Array[c_char_p]":
    encoded = [encode(texts)] if isinstance(texts, str | os.PathLike) else [encode(text) for text in texts]
    return (c_char_p * (len(encoded) + 1))(*encoded)


def unsigned(name: str, value: int, bits: int) -> int:
    """ctypes would drop the bits that do not fit."""
    if not 0 <= value < 1 << bits:
        raise Error(f"the {name} {value:#x} does not fit in {bits} unsigned bits")
    return int(value)


def device_options(
    npu: str | None,
    platform: StrPath | None,
    system_config: str | None,
    memory_mode: str | None,
    settings: Settings | None,
    untimed: bool,
    check: bool,
    record: bool = False,
) -> DeviceOptions:
    return DeviceOptions(
        size=ctypes.sizeof(DeviceOptions),
        npu=encode(npu),
        platform=encode(platform),
        system_config=encode(system_config),
        memory_mode=encode(memory_mode),
        settings=encode_all(f"{key}={value}" for key, value in (settings or {}).items()),
        flags=(UNTIMED if untimed else 0) | (CHECK if check else 0) | (RECORD if record else 0),
    )
