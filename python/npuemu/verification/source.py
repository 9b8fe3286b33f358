"""A source model (.tflite or .onnx) as operators that run one at a time."""

import copy
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from npuemu.errors import Error, Status, needs_extra
from npuemu.tensors import Array

# The operand that gives the scale of a node's quantised tensor; the zero point follows it.
_ONNX_SCALE_OPERAND = {"QuantizeLinear": 1, "DequantizeLinear": 1} | dict.fromkeys(
    ("QLinearConv", "QLinearMatMul", "QLinearAdd", "QLinearMul"), 6
)


@dataclass(frozen=True)
class Quantization:
    scale: float
    zero_point: int

    def to_real(self, values: Array) -> Array:
        return (values.astype(np.float64) - self.zero_point) * self.scale

    def from_real(self, real: Array, dtype: np.dtype[Any]) -> Array:
        if dtype.kind == "f":
            return real.astype(dtype)
        limits = np.iinfo(dtype)
        return np.asarray(np.clip(np.rint(real / self.scale) + self.zero_point, limits.min, limits.max), dtype)


REAL = Quantization(1.0, 0)


@dataclass(frozen=True)
class Operator:
    kind: str
    inputs: tuple[str, ...]  # Without constants.
    outputs: tuple[str, ...]
    run: Callable[[Sequence[Array]], list[Array]]


@dataclass
class Source:
    inputs: dict[str, Array]  # Zeros of the right shape and type.
    operators: list[Operator]
    quantizations: dict[str, Quantization]
    outputs: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)  # Where a tensor's key is not its name.

    def label(self, name: str) -> str:
        return self.labels.get(name, name)


def read_source(path: Path) -> Source:
    data = path.read_bytes()
    try:
        with needs_extra("verify"):
            return _read_tflite(data) if data[4:8] == b"TFL3" else _read_onnx(data)
    except Error as error:
        raise Error(f"{path}: {error}", error.status) from error
    except Exception as error:  # Each parser has exceptions of its own.
        raise Error(f"{path}: it is not a .tflite or .onnx model that can be read: {error}") from error


def reference_interpreter(model: bytes) -> Any:
    from ai_edge_litert.interpreter import (  # Each reference is imported only for its models.
        Interpreter,
        OpResolverType,
    )

    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    return interpreter


def _read_tflite(data: bytes) -> Source:
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(data)
    if any(code.customCode == b"ethos-u" for code in model.operatorCodes or ()):
        raise Error("it has been compiled already; give the model that Vela was given")
    if len(model.subgraphs) > 1:
        raise Error("its control flow or resource variables cannot be run an operator at a time", Status.NOT_MODELLED)
    graph = model.subgraphs[0]
    kinds = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}

    def alone(operator: Any, variables: list[int]) -> bytes:
        inner = [] if operator.intermediates is None else operator.intermediates  # An LSTM's scales are in these.
        used = [index for index in dict.fromkeys([*operator.inputs, *operator.outputs, *inner]) if index >= 0]
        part, subgraph, only = schema.ModelT(), schema.SubGraphT(), copy.copy(operator)
        only.inputs = [used.index(index) if index >= 0 else -1 for index in operator.inputs]
        only.outputs = [used.index(index) for index in operator.outputs]
        only.intermediates = [used.index(index) for index in inner]
        subgraph.tensors = [copy.copy(graph.tensors[index]) for index in used]
        part.buffers = [schema.BufferT(), *(model.buffers[tensor.buffer] for tensor in subgraph.tensors)]
        for number, tensor in enumerate(subgraph.tensors, 1):
            tensor.buffer = number if tensor.buffer else 0  # Buffer 0 stands for none.
        subgraph.inputs, subgraph.outputs = [used.index(index) for index in variables], only.outputs
        subgraph.operators = [only]
        part.version, part.operatorCodes, part.subgraphs = model.version, model.operatorCodes, [subgraph]
        builder = flatbuffers.Builder()
        builder.Finish(part.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def wrap(operator: Any) -> Operator:
        buffers = {index: model.buffers[graph.tensors[index].buffer].data for index in operator.inputs if index >= 0}
        # A state tensor starts as zeros, as in the emulator's first inference.
        variables = [
            index
            for index, buffer in buffers.items()
            if (buffer is None or not len(buffer)) and not graph.tensors[index].isVariable
        ]
        part = alone(operator, variables)

        def run(values: Sequence[Array]) -> list[Array]:
            interpreter = reference_interpreter(part)
            for details, value in zip(interpreter.get_input_details(), values, strict=True):
                interpreter.set_tensor(details["index"], value)
            interpreter.invoke()
            return [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]

        code = model.operatorCodes[operator.opcodeIndex]
        kind = kinds[max(code.builtinCode, code.deprecatedBuiltinCode)]
        return Operator(kind, tuple(map(str, variables)), tuple(map(str, operator.outputs)), run)

    whole = reference_interpreter(data)
    return Source(
        {str(tensor["index"]): np.zeros(tensor["shape"], tensor["dtype"]) for tensor in whole.get_input_details()},
        [wrap(operator) for operator in graph.operators],
        {
            str(tensor["index"]): Quantization(*tensor["quantization"])
            for tensor in whole.get_tensor_details()
            if tensor["quantization"][0]
        },
        [str(index) for index in graph.outputs],
        {str(index): (tensor.name or b"").decode(errors="replace") for index, tensor in enumerate(graph.tensors)},
    )


def _read_onnx(data: bytes) -> Source:
    import onnx
    import onnxruntime
    from onnx import helper, numpy_helper

    model = onnx.load_from_string(data)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    def run(node: Any, variables: tuple[str, ...], values: Sequence[Array]) -> list[Array]:
        feeds = {name: constants[name] for name in node.input if name in constants}
        feeds |= zip(variables, values, strict=True)
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in feeds.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in node.output]
        graph = helper.make_graph([node], "operator", inputs, outputs)
        part = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
        return list(onnxruntime.InferenceSession(part.SerializeToString(), options).run(None, feeds))

    if not model.graph.node:
        raise ValueError("it has no operators")
    source = Source({}, [], {}, [value.name for value in model.graph.output])
    for value in model.graph.input:
        if value.name not in constants:
            tensor = value.type.tensor_type
            shape = [dimension.dim_value or 1 for dimension in tensor.shape.dim]
            source.inputs[value.name] = np.zeros(shape, helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    for node in model.graph.node:
        variables = tuple(name for name in dict.fromkeys(node.input) if name and name not in constants)
        if not variables:
            constants |= zip(node.output, run(node, (), ()), strict=True)
            continue
        call = functools.partial(run, node, variables)
        source.operators.append(Operator(node.op_type, variables, tuple(node.output), call))
        if first := _ONNX_SCALE_OPERAND.get(node.op_type):
            scale, *zero_point = (constants[name].item() for name in node.input[first : first + 2])
            quantized = node.input[0] if node.op_type == "DequantizeLinear" else node.output[0]
            source.quantizations[quantized] = Quantization(scale, sum(zero_point))
    return source
