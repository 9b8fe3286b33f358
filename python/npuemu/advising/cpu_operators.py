"""The operators that fell to the CPU: what they cost, why they did, and models that do without them."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from npuemu.advising.bench import Change, Measurement
from npuemu.advising.source_model import SourceModel
from npuemu.verification.tflite_file import indices

_MOST_TRIED = 4
# Those of Vela's two cores. Each has the operator's result, and then the reason.
_WARNINGS = (
    re.compile(r"^Warning \(.*\) operator: .*?, ofm: '(.*)'\nReason: (.*(?:\n(?!Warning|$).*)*)", re.MULTILINE),
    re.compile(r"^Warning: .*? '(.*)'.* Placing on CPU instead\n - (.*(?:\n .*)*)", re.MULTILINE),
    re.compile(r"^Info: .*? '(.*)' is (a CPU only op)", re.MULTILINE),
)


@dataclass(frozen=True)
class CpuOperator:
    """`layer` is its place in the profile. The `reason` is Vela's, and empty without a source model."""

    layer: int
    name: str
    kind: str
    seconds: float
    reason: str


def cpu_operators_of(measured: Measurement, vela_output: str) -> list[CpuOperator]:
    reasons = {name: " ".join(why.split()) for warning in _WARNINGS for name, why in warning.findall(vela_output)}
    clock_hz = measured.profile.data["clocks_hz"].get("cpu", 1)
    return [
        CpuOperator(number, layer.name, layer.kind, layer.estimated_cpu_cycles / clock_hz, reasons.get(layer.name, ""))
        for number, layer in enumerate(measured.profile.layers)
        if layer.unit == "cpu"
    ]


def _islands(operators: Sequence[CpuOperator]) -> list[list[CpuOperator]]:
    """Those that follow one another, as a float operator does its DEQUANTIZE, can only go together."""
    runs = itertools.groupby(enumerate(operators), lambda pair: pair[1].layer - pair[0])
    return [[operator for _, operator in run] for _, run in runs]


def _in_source(model: SourceModel, islands: Sequence[Sequence[CpuOperator]]) -> list[list[Any]]:
    by_name: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    for operator in model.operators:
        for index in indices(operator.outputs)[:1]:
            by_name[model.name(index), model.kind_of(operator).lower()].append(operator)
    # A name that several operators share does not say which is meant.
    found = [[by_name[each.name, each.kind.lower()] for each in island] for island in islands]
    return [[same[0] for same in island] for island in found if all(len(same) == 1 for same in island)]


def _take_out(model: SourceModel, island: Sequence[Any]) -> bool:
    """Returns whether an operator of the NPU stands in for them. If not, the network is cut there."""
    graph, first = model.graph, min(map(model.operators.index, island))
    model.operators = [operator for operator in model.operators if operator not in island]
    made = [index for operator in island for index in indices(operator.outputs)]
    read = dict.fromkeys(index for operator in island for index in model.operands_of(graph, operator)[0])
    taken = [index for index in read if index not in made and not model.tensors[index].isVariable]
    read_elsewhere = {index for operator in model.operators for index in indices(operator.inputs)}
    inputs, outputs = indices(graph.inputs), indices(graph.outputs)
    given = [index for index in made if index in read_elsewhere or index in outputs]
    ends = [*taken, *given]
    if (
        len(taken) == len(given) == 1
        and model.shape(ends[0]) == model.shape(ends[1])
        and all(map(model.is_quantised, ends))
    ):
        model.operators.insert(first, model.requantisation(*ends))
        return True
    graph.inputs = [index for index in (*inputs, *given) if index in read_elsewhere]
    graph.outputs = [index for index in dict.fromkeys((*outputs, *taken)) if index not in (*made, *inputs)]
    return False


def _change(source: bytes, group: str, subject: str, islands: Sequence[Sequence[CpuOperator]]) -> Iterator[Change]:
    model = SourceModel(source)
    found = _in_source(model, islands)
    stand_ins = [_take_out(model, island) for island in found]
    if len(found) != len(islands) or not (model.operators and indices(model.graph.outputs)):
        return
    title = (
        f"Replace {subject} by what the NPU runs (timed with a requantisation there)"
        if all(stand_ins)
        else f"Do without {subject} (timed with nothing there, so this is the most that can be gained)"
    )
    yield Change("cpu_operators", group, title, model=model.to_bytes(), keeps_outputs=False, keeps_inputs=False)


def changes(source: bytes, operators: Sequence[CpuOperator]) -> Iterator[Change]:
    """For the kinds that cost most, one at a time, and then for all at once."""
    alike: defaultdict[str, list[list[CpuOperator]]] = defaultdict(list)
    for island in _islands(operators):
        alike[", ".join(dict.fromkeys(operator.kind.upper() for operator in island))].append(island)
    ranked = sorted(alike, key=lambda kinds: -sum(each.seconds for island in alike[kinds] for each in island))
    for number, kinds in enumerate(ranked[:_MOST_TRIED]):
        yield from _change(source, f"without-cpu-operators-{number + 1}", f"the CPU's {kinds}", alike[kinds])
    if ranked[1:]:
        subject = f"all {len(operators)} operators on the CPU"
        yield from _change(source, "without-cpu-operators", subject, _islands(operators))
