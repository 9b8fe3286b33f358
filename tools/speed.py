"""Times npuemu beside LiteRT's reference kernels and XNNPACK, on one core, and shows how its cost grows with size.

Run it as `python -m tools.speed`. docs/speed.md gives the method.
"""

import argparse
import math
import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .difftest.emulator import DEFAULT_EXECUTABLE, EmulatorError, run_npuemu
from .difftest.graph import Graph, Operator, Shape, Tensor
from .difftest.reference import NoReferenceError, run_litert
from .difftest.vela import ACCELERATORS, CompileError, Target, compile_model

# Expansion, depth, repeats and stride: table 2 of Sandler et al., "MobileNetV2" (2018).
BOTTLENECKS = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)
SAME, VALID, RELU6 = 0, 1, 3
WEIGHT_DEVIATION = 35
REPEATS = 20
VECTOR_FLAGS = ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "asimd", "asimddp")


class MobileNets:
    """Networks of MobileNetV2's shape, side by side on one input, each with its own random weights."""

    def __init__(self, copies: int) -> None:
        self.random = np.random.default_rng(1)
        self.graph = Graph()
        image = self.feature_map((1, 224, 224, 3))
        for _ in range(copies):
            self.add_network(image)

    @staticmethod
    def feature_map(shape: Shape, *, relu: bool = False) -> Tensor:
        values = np.zeros(shape, np.int8)
        return Tensor(values, [6 / 255], -128) if relu else Tensor(values, [1 / 24])

    def add(self, name: str, inputs: list[Tensor | None], output: Tensor, **options: Any) -> Tensor:
        self.graph.operators.append(Operator(name, inputs, [output], options))
        return output

    def convolve(self, x: Tensor, depth: int, side: int = 1, stride: int = 1, *, relu: bool = True) -> Tensor:
        """Depthwise if `depth` is 0. The weights' scale keeps the values about as large as they were."""
        shape, axis = ((depth, side, side, x.shape[3]), 0) if depth else ((1, side, side, x.shape[3]), 3)
        values = self.random.normal(0, WEIGHT_DEVIATION, shape).round().clip(-127, 127).astype(np.int8)
        scale = math.sqrt((2 if relu else 1) * shape[axis] / values.size) / WEIGHT_DEVIATION
        scales = scale * self.random.uniform(0.7, 1.2, shape[axis])
        weights = Tensor(values, scales.tolist(), channel_axis=axis, constant=True)
        bias = Tensor(
            self.random.integers(-999, 999, len(scales), np.int32), (scales * x.scale).tolist(), constant=True
        )
        output = self.feature_map((1, x.shape[1] // stride, x.shape[2] // stride, len(scales)), relu=relu)
        options = {"padding": SAME, "strideH": stride, "strideW": stride, "fusedActivationFunction": RELU6 * relu}
        if depth:
            return self.add("CONV_2D", [x, weights, bias], output, **options)
        return self.add("DEPTHWISE_CONV_2D", [x, weights, bias], output, depthMultiplier=1, **options)

    def add_network(self, image: Tensor) -> None:
        x = self.convolve(image, 32, 3, 2)
        for expansion, depth, repeats, stride in BOTTLENECKS:
            for n in range(repeats):
                y = self.convolve(x, expansion * x.shape[3]) if expansion > 1 else x
                y = self.convolve(self.convolve(y, 0, 3, stride if n == 0 else 1), depth, relu=False)
                x = self.add("ADD", [x, y], self.feature_map(y.shape)) if n else y
        x = self.convolve(x, 1280)
        window = {"padding": VALID, "strideH": 1, "strideW": 1, "filterHeight": 7, "filterWidth": 7}
        x = self.add("AVERAGE_POOL_2D", [x], self.feature_map((1, 1, 1, 1280), relu=True), **window)
        self.convolve(x, 1000, relu=False)


@dataclass
class Cost:
    """Seconds of CPU time, and the peak memory of a timed process."""

    reference: float
    xnnpack: float
    warm: float
    timed: float
    cold: float
    megabytes: float


def cpu_seconds(work: Callable[[], object]) -> float:
    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = clock()
    work()
    return clock() - start


class Contest:
    """One network, ready to run in LiteRT and in npuemu, whose outputs have been checked."""

    def __init__(self, executable: Path, source: bytes, accelerator: str) -> None:
        compiled = compile_model(source, Target(accelerator))
        self.command = [str(executable), "run", str(compiled)]
        self.samples: list[tuple[float, ...]] = []
        self.reference, self.xnnpack = (
            Interpreter(model_content=source, num_threads=1, experimental_op_resolver_type=resolver)
            for resolver in (OpResolverType.BUILTIN_REF, OpResolverType.AUTO)
        )
        random = np.random.default_rng(0)
        tensors = self.reference.get_input_details()
        inputs = [random.integers(-128, 128, tensor["shape"]).astype(tensor["dtype"]) for tensor in tensors]
        for interpreter in (self.reference, self.xnnpack):
            interpreter.allocate_tensors()
            for tensor, values in zip(tensors, inputs, strict=True):
                interpreter.set_tensor(tensor["index"], values)
            interpreter.invoke()
        expected = [output.tobytes() for output in run_litert(source, inputs)]
        if run_npuemu(executable, compiled, [values.tobytes() for values in inputs]) != expected:
            raise EmulatorError(f"the outputs of {compiled} differ from the reference kernels'")

    def run(self, *options: str) -> float:
        return cpu_seconds(lambda: subprocess.run([*self.command, *options], capture_output=True, check=True))

    def sample(self) -> None:
        reference = cpu_seconds(self.reference.invoke)
        xnnpack = cpu_seconds(lambda: [self.xnnpack.invoke() for _ in range(REPEATS)]) / REPEATS
        once, repeated = self.run("--untimed"), self.run("--untimed", "--repeat", str(REPEATS + 1))
        self.samples.append((reference, xnnpack, once, repeated, self.run(), self.run("--repeat", str(REPEATS + 1))))

    def cost(self) -> Cost:
        """From the best samples, since other work on the host only ever adds time."""
        reference, xnnpack, once, repeated, cold, timed_repeats = map(min, zip(*self.samples, strict=True))
        # A child of this process would inherit its peak, so GNU time stands between them.
        done = subprocess.run(["time", "--format=%M", *self.command], capture_output=True, check=True)
        warm, timed = (repeated - once) / REPEATS, (timed_repeats - cold) / REPEATS
        return Cost(reference, xnnpack, warm, timed, cold, int(done.stderr.split()[-1]) * 1024 / 1e6)


def describe_host() -> str:
    """The processor, and those of its instruction sets that npuemu's kernels use."""
    lines = [line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines()]
    facts = {key.strip(): value.strip() for key, _, value in lines}
    flags = (facts.get("flags") or facts.get("Features", "")).split()
    found = ", ".join(flag for flag in VECTOR_FLAGS if flag in flags)
    return f"{facts.get('model name', platform.machine())}, with {found or 'no wide vectors'}"


def print_row(*cells: str) -> None:
    print(f"| {cells[0]:<28} | {cells[1]:<14} |", *(f"{cell:>12} |" for cell in cells[2:]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="uncompiled .tflite files, instead of the built-in ones")
    parser.add_argument("--npuemu", type=Path, default=DEFAULT_EXECUTABLE, help="the executable")
    parser.add_argument("--npu", nargs="+", choices=ACCELERATORS, default=["ethos-u55-128", "ethos-u85-256"])
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    sources = {path.stem: path.read_bytes() for path in arguments.models} or {
        f"MobileNetV2 x {copies}": MobileNets(copies).graph.to_tflite() for copies in (1, 10)
    }
    columns = [f"{name} ms" for name in ("reference", "XNNPACK", "warm", "timed", "cold")]
    columns += ["peak MB", "warm/XNNPACK", "timed/warm", "cold/ref."]
    print(describe_host(), end="\n\n")
    print_row("network", "NPU", *columns)
    print_row("---", "---", *["---:"] * len(columns))
    growth = []
    for npu in arguments.npu:
        contests = [Contest(arguments.npuemu, source, npu) for source in sources.values()]
        for contest in contests * arguments.rounds:  # In turn, so that a change of load meets them all alike.
            contest.sample()
        costs = [contest.cost() for contest in contests]
        for name, cost in zip(sources, costs, strict=True):
            seconds = (cost.reference, cost.xnnpack, cost.warm, cost.timed, cost.cold)
            times = [f"{1000 * value:.1f}" for value in seconds]
            ratios = (cost.warm / cost.xnnpack, cost.timed / cost.warm, cost.cold / cost.reference)
            print_row(name, npu, *times, f"{cost.megabytes:.0f}", *(f"{ratio:.2f}" for ratio in ratios))
        if not arguments.models:
            one, ten = costs
            warm, cold, memory = ten.warm / one.warm, ten.cold / one.cold, ten.megabytes / one.megabytes
            growth.append(
                f"{npu}: ten times the network takes {warm:.1f} times the warm time, "
                f"{cold:.1f} times the cold time and {memory:.1f} times the memory."
            )
    print("", *growth, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except (CompileError, EmulatorError, NoReferenceError, OSError) as error:
        sys.exit(f"speed: {error}")
