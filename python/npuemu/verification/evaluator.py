"""Runs a source model from the emulator's own tensors, so that no difference is carried into the next layer."""

import copy
import re
from typing import Self

import numpy as np

from npuemu.tensors import Array
from npuemu.verification.source import REAL, Source

# More computing operators than either NPU fuses between two tensors in memory.
_MAX_FUSED = 6
# About the share of a single layer's values that the hardware rounds differently.
_DISTURBED_SHARE = 0.01
_DISTURBANCES = 3
# Operators that compute nothing, or that only mark where a model is quantised.
_PLUMBING = re.compile(
    r"(de)?quantize.*|reshape|transpose|(un)?squeeze|expand_dims|flatten|shape|pad|concat.*|pack|.*slice|identity|cast"
    r"|gather|space_to_batch_nd|batch_to_space_nd",
    re.IGNORECASE,
)


class Evaluator:
    """The source model's tensors, computed on demand from those that have been replaced."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.producers = {name: operator for operator in source.operators for name in operator.outputs}
        self.replaced: dict[str, Array] = dict(source.inputs)
        self.computed: dict[str, Array] = {}

    def value(self, name: str) -> Array:
        if name in self.replaced:
            return self.replaced[name]
        if name not in self.computed:
            operator = self.producers[name]
            self.computed |= zip(operator.outputs, operator.run(list(map(self.value, operator.inputs))), strict=True)
        return self.computed[name]

    def fork(self) -> Self:
        other = copy.copy(self)
        other.replaced, other.computed = dict(self.replaced), dict(self.computed)
        return other

    def replace_real(self, name: str, real: Array) -> None:
        self.replace(name, self.source.quantizations.get(name, REAL).from_real(real, self.value(name).dtype))

    def replace(self, name: str, values: Array) -> None:
        old = self.value(name)
        self.replaced[name] = values.reshape(old.shape)
        if np.array_equal(self.replaced[name], old):
            return
        stale = {name}
        for operator in self.source.operators:
            if not stale.isdisjoint(operator.inputs):
                stale.update(output for output in operator.outputs if output not in self.replaced)
        self.computed = {key: value for key, value in self.computed.items() if key not in stale}

    def sensitivity(self, name: str) -> float:
        """How far its values move when some of each quantised tensor on the way to it are one step off."""
        random = np.random.default_rng(0)
        moved = (self._disturbed(name, random).astype(float) - self.value(name) for _ in range(_DISTURBANCES))
        return float(max(np.abs(each).max(initial=0) for each in moved))

    def _disturbed(self, name: str, random: np.random.Generator) -> Array:

        def operand(name: str) -> Array:
            values = self._disturbed(name, random)
            if name in self.replaced or name not in self.source.quantizations:
                return values
            noise = random.choice((-1, 1), values.shape) * (random.random(values.shape) < _DISTURBED_SHARE)
            return REAL.from_real(values + noise, values.dtype)

        if name in self.replaced:
            return self.replaced[name]
        operator = self.producers[name]
        return operator.run(list(map(operand, operator.inputs)))[operator.outputs.index(name)]

    def already_used(self) -> set[str]:
        """The tensors from which one that has been replaced was computed."""
        used: set[str] = set()
        for operator in reversed(self.source.operators):
            if any(name in used or name in self.replaced for name in operator.outputs):
                used.update(operator.inputs)
        return used

    def within_reach(self, most: float = _MAX_FUSED) -> dict[str, tuple[str, ...]]:
        """Tensors near those replaced, each with the longest run of computing operators that leads to it."""
        runs: dict[str, tuple[str, ...]] = dict.fromkeys(self.replaced, ())
        for operator in self.source.operators:
            if all(name in runs for name in operator.inputs):
                run = max((runs[name] for name in operator.inputs), key=len, default=())
                run += () if _PLUMBING.fullmatch(operator.kind) else (operator.kind,)
                if len(run) <= most:
                    runs = dict.fromkeys(operator.outputs, run) | runs
        return runs
