"""A .tflite file that can be changed and written again."""

import copy
import importlib.util
from typing import Any

import numpy as np

from npuemu.tensors import Array
from npuemu.verification.tflite_file import TfliteFile, indices


def can_be_changed() -> bool:
    """The file's schema comes with LiteRT, which only the extra `verify` installs."""
    return all(map(importlib.util.find_spec, ("ai_edge_litert", "flatbuffers")))


class SourceModel(TfliteFile):
    """Only its first subgraph is changed."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.graph = self.graphs[0]
        self.tensors: list[Any] = self.graph.tensors
        self.operators: list[Any] = self.graph.operators or []

    def shape(self, index: int) -> list[int]:
        return indices(self.tensors[index].shape)

    def name(self, index: int) -> str:
        name: str = (self.tensors[index].name or b"").decode(errors="replace")
        return name

    def has_constant(self, index: int) -> bool:
        return self.is_constant(self.tensors[index])

    def is_plain_constant(self, index: int) -> bool:
        """Whether it has a whole byte or more for each element, unlike packed and sparse ones."""
        tensor = self.tensors[index]
        is_whole = self._types[tensor.type] in ("INT8", "UINT8", "INT16", "INT32", "INT64", "FLOAT32")
        is_dense = is_whole and self.is_constant(tensor)
        return is_dense and len(self._model.buffers[tensor.buffer].data) == self.zeros(tensor).nbytes

    def is_quantised(self, index: int) -> bool:
        tensor = self.tensors[index]
        has_scale = tensor.quantization is not None and tensor.quantization.scale is not None
        return has_scale and self._types[tensor.type] in ("INT8", "UINT8", "INT16")

    def set_shape(self, index: int, shape: list[int]) -> None:
        self.tensors[index].shape, self.tensors[index].shapeSignature = shape, None

    def replace_constant(self, operator: Any, place: int, values: Array) -> Any:
        """Gives the operator a tensor of its own, since others may share the one that it had."""
        inputs = indices(operator.inputs)
        tensor = copy.deepcopy(self.tensors[inputs[place]])
        tensor.buffer, inputs[place], operator.inputs = len(self._model.buffers), len(self.tensors), inputs
        self._model.buffers.append(self._schema.BufferT())
        self._model.buffers[-1].data = np.frombuffer(values.tobytes(), np.uint8)
        self.tensors.append(tensor)
        self.set_shape(inputs[place], list(values.shape))
        return tensor

    def requantisation(self, source: int, result: int) -> Any:
        """A new operator, and the simplest that every Ethos-U runs."""
        code, operator = self._schema.OperatorCodeT(), self._schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = self._schema.BuiltinOperator.QUANTIZE
        operator.opcodeIndex, operator.inputs, operator.outputs = len(self._model.operatorCodes), [source], [result]
        self._model.operatorCodes.append(code)
        return operator

    def to_bytes(self) -> bytes:
        """It leaves out what no operator uses any more, and what describes the network as it was."""
        import flatbuffers

        self.graph.operators, self._model.signatureDefs, self._model.metadata = self.operators, None, None
        used = {index for operator in self.operators for index in indices(operator.inputs)}
        for index, tensor in enumerate(self.tensors):
            if index not in used and index not in indices(self.graph.outputs):
                tensor.buffer = 0
        held = {tensor.buffer for graph in self.graphs for tensor in graph.tensors or ()}
        for number, buffer in enumerate(self._model.buffers):
            buffer.data = buffer.data if number in held else None
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
