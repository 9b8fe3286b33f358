"""Finds channel counts that leave part of the MAC array idle, and makes models in which they are rounded."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from npuemu.advising.bench import Change
from npuemu.advising.source_model import SourceModel
from npuemu.verification.tflite_file import indices

# An Ethos-U works on 8 or 16 channels at a time, depending on its size and the operation.
_GRAINS = (8, 16)
_MOST_TRIED = 4
_MOST_REMOVED = 1 / 3

_MIXING = ("CONV_2D", "FULLY_CONNECTED")
_RESHAPING = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
# Each channel of the result comes from that channel of the operands.
_ELEMENTWISE = ("ADD", "SUB", "MUL", "MINIMUM", "MAXIMUM", "PRELU", "SQUARED_DIFFERENCE")
# Likewise, but only the first operand has channels.
_UNARY = (
    *("AVERAGE_POOL_2D", "MAX_POOL_2D", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "PAD", "MEAN", "QUANTIZE"),
    *("RELU", "RELU6", "RELU_N1_TO_1", "LEAKY_RELU", "HARD_SWISH", "LOGISTIC", "TANH", "ABS"),
)


@dataclass
class Bundle:
    """Feature maps that must have the same channels, such as those which a residual connection adds."""

    depth: int
    tensors: set[int] = field(default_factory=set)
    name: str = ""
    wasted_macs: float = 0


def _depth(model: SourceModel, index: int) -> int:
    return (model.shape(index) or [1])[-1]


def _tied(model: SourceModel, operator: Any) -> list[int] | None:
    """The feature maps whose channels the operator makes one; None if it keeps all its channels from changing."""
    kind, inputs, outputs = model.kind_of(operator), indices(operator.inputs), indices(operator.outputs)
    if len(outputs) != 1 or not inputs or (model.has_constant(inputs[0]) and kind not in _ELEMENTWISE):
        return None
    source, result = inputs[0], outputs[0]
    depth = _depth(model, source)
    if kind in _ELEMENTWISE:
        wide = [index for index in inputs if _depth(model, index) == _depth(model, result)]
        maps = [index for index in wide if not model.has_constant(index)]
        return (
            [result, *maps] if maps and all(index in maps or model.is_plain_constant(index) for index in wide) else None
        )
    if not depth or not all(model.is_plain_constant(index) for index in inputs[1:] if index >= 0):
        return None
    if kind in _MIXING:
        taken = _depth(model, inputs[1])
        return [] if taken == depth or (kind == "FULLY_CONNECTED" and taken % depth == 0) else None
    if kind in _RESHAPING:
        # A flattened map stays in the bundle if only fully connected layers read it.
        readers = (
            {model.kind_of(other) for other in model.operators if result in indices(other.inputs)}
            if _depth(model, result) != depth
            else set()
        )
        return [source, result] if _depth(model, result) % depth == 0 and readers <= {"FULLY_CONNECTED"} else None
    rank = len(model.shape(source))
    if kind == "MEAN" and rank - 1 in model.constant(model.tensors[inputs[1]]).ravel() % rank:
        return None
    return [source, result] if kind in (*_UNARY, "DEPTHWISE_CONV_2D") and _depth(model, result) == depth else None


def _macs(model: SourceModel, operator: Any) -> int:
    kind = model.kind_of(operator)
    if kind not in (*_MIXING, "DEPTHWISE_CONV_2D"):
        return 0
    weights = model.shape(operator.inputs[1])
    return math.prod(model.shape(operator.outputs[0])) * math.prod(weights[1:] if kind in _MIXING else weights[:-1])


def bundles_of(model: SourceModel) -> list[Bundle]:
    """Those whose channels can change without changing the network's inputs or outputs."""
    leaders = list(range(len(model.tensors)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    fixed = {*indices(model.graph.inputs), *indices(model.graph.outputs)}
    fixed |= {index for index, tensor in enumerate(model.tensors) if tensor.isVariable}
    for operator in model.operators:
        tied = _tied(model, operator)
        if tied is None:
            fixed |= {index for index in (*indices(operator.inputs), *indices(operator.outputs)) if index >= 0}
        for index in tied or ():
            leaders[leader(index)] = leader((tied or [])[0])
    fixed = set(map(leader, fixed))

    members: defaultdict[int, list[int]] = defaultdict(list)
    for operator in model.operators:
        for index in indices(operator.outputs):
            members[leader(index)].append(index)
    bundles = {
        key: Bundle(min(_depth(model, index) for index in tensors), set(tensors), model.name(tensors[0]))
        for key, tensors in members.items()
        if key not in fixed
    }
    for operator in (operator for operator in model.operators if _macs(model, operator)):
        for key in {leader(operator.inputs[0]), leader(operator.outputs[0])} & bundles.keys():
            depth = bundles[key].depth
            bundles[key].wasted_macs += _macs(model, operator) * (-depth % max(_GRAINS)) / depth
    return list(bundles.values())


def _take_channels(model: SourceModel, operator: Any, place: int, axis: int, kept: list[int]) -> None:
    inputs = indices(operator.inputs)
    if place >= len(inputs) or inputs[place] < 0:
        return
    values = model.constant(model.tensors[inputs[place]])
    stated = model.replace_constant(operator, place, np.take(values, kept, axis)).quantization
    if stated is not None and stated.scale is not None and len(stated.scale) == values.shape[axis] > 1:
        stated.scale = np.take(stated.scale, kept)
        stated.zeroPoint = None if stated.zeroPoint is None else np.take(stated.zeroPoint, kept, mode="wrap")


def _take_inputs(model: SourceModel, operator: Any, depth: int, kept: list[int]) -> None:
    """A channel that is added gets weights of zero, and so changes no result."""
    tensor = model.tensors[operator.inputs[1]]
    values = model.constant(tensor)
    taken = np.take(values.reshape(len(values), -1, depth), kept, -1)
    zeros = indices(tensor.quantization and tensor.quantization.zeroPoint) or [0]
    taken[..., depth:] = np.array(zeros).reshape(-1, 1, 1)
    model.replace_constant(operator, 1, taken.reshape(*values.shape[:-1], -1))


def resize(model: SourceModel, bundle: Bundle, depth: int) -> None:
    """Drops the last channels, or adds copies of the first."""
    kept = [channel % bundle.depth for channel in range(depth)]
    for index in bundle.tensors:
        *outer, last = model.shape(index)
        model.set_shape(index, [*outer, last // bundle.depth * depth])
    for operator in model.operators:
        kind, inputs = model.kind_of(operator), indices(operator.inputs)
        if kind in _MIXING and inputs[0] in bundle.tensors:
            _take_inputs(model, operator, bundle.depth, kept)
        if bundle.tensors.isdisjoint(indices(operator.outputs)):
            continue
        if kind in (*_MIXING, "DEPTHWISE_CONV_2D"):
            _take_channels(model, operator, 1, 0 if kind in _MIXING else -1, kept)
            _take_channels(model, operator, 2, 0, kept)
        elif kind in _ELEMENTWISE:
            for place, index in enumerate(inputs):
                if model.has_constant(index) and model.shape(index)[-1:] == [bundle.depth]:
                    _take_channels(model, operator, place, -1, kept)
        elif kind == "RESHAPE":
            shape = model.shape(operator.outputs[0])
            if len(inputs) > 1 and inputs[1] >= 0:
                model.replace_constant(operator, 1, np.array(shape, model.zeros(model.tensors[inputs[1]]).dtype))
            if operator.builtinOptions is not None:
                operator.builtinOptions.newShape = shape


def resized(source: bytes, depths: Iterable[tuple[Bundle, int]]) -> bytes:
    model = SourceModel(source)
    for bundle, depth in depths:
        resize(model, bundle, depth)
    return model.to_bytes()


def _fewer(bundle: Bundle) -> list[int]:
    rounded = dict.fromkeys(bundle.depth // grain * grain for grain in _GRAINS)
    return [depth for depth in rounded if (1 - _MOST_REMOVED) * bundle.depth - 1e-9 <= depth < bundle.depth]


def _more(bundle: Bundle) -> int:
    return bundle.depth + -bundle.depth % max(_GRAINS)


def changes(source: bytes) -> Iterator[Change]:
    """For the bundles that waste most, one at a time, and then for all at once."""
    wasteful = [bundle for bundle in bundles_of(SourceModel(source)) if bundle.wasted_macs and bundle.depth > 1]
    wasteful.sort(key=lambda bundle: -bundle.wasted_macs)
    shrinkable = [bundle for bundle in wasteful if _fewer(bundle)]
    for number, bundle in enumerate(shrinkable[:_MOST_TRIED]):
        for depth in _fewer(bundle):
            title = f"Give {bundle.name} {depth} channels in place of {bundle.depth}, and train again"
            model = resized(source, [(bundle, depth)])
            yield Change("channels", f"fewer-channels-{number + 1}-to-{depth}", title, model=model, keeps_outputs=False)
    if shrinkable[1:]:
        title = f"Round the channels down in all {len(shrinkable)} places that waste the MAC array, and train again"
        model = resized(source, [(bundle, _fewer(bundle)[0]) for bundle in shrinkable])
        yield Change("channels", "fewer-channels", title, model=model, keeps_outputs=False)
    if wasteful:
        title = f"Pad the channels to multiples of {max(_GRAINS)} in {len(wasteful)} place(s), with weights of zero"
        yield Change(
            "channels", "padded-channels", title, model=resized(source, [(each, _more(each)) for each in wasteful])
        )
