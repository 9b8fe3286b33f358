"""Trains, quantises and compiles the example: python -m models.examples.digits.train"""

import shutil
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from tools.difftest import vela
from tools.difftest.builder import Builder, quantisation_for
from tools.difftest.graph import Array, Graph, Tensor
from tools.difftest.recipes.elementwise import fixed_range
from tools.difftest.recipes.windows import VALID
from tools.difftest.reference import run_litert

from .drawing import draw, draw_batch

FOLDER = Path(__file__).parent
STEPS, BATCH = 2500, 32
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


class Layer:
    """A convolution, dense when its kernel covers the input, with optional ReLU and 2x2 max pooling."""

    def __init__(self, name: str, shape: tuple[int, int, int, int], random: np.random.Generator) -> None:
        self.name, self.pooled, self.rectified = name, name.startswith("conv"), name != "logits"
        self.weights = random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape).astype(np.float32)
        self.bias = np.zeros(shape[0], np.float32)
        self.moments = [np.zeros((2, *parameter.shape), np.float32) for parameter in (self.weights, self.bias)]

    def forward(self, x: Array) -> Array:
        self.input_shape = x.shape
        windows = sliding_window_view(x, self.weights.shape[1:3], axis=(1, 2))
        self.patches = windows.transpose(0, 1, 2, 4, 5, 3).copy()
        y = np.tensordot(self.patches, self.weights, ((3, 4, 5), (1, 2, 3))) + self.bias
        self.activations = np.maximum(y, 0) if self.rectified else y
        self.output: Array = self.activations
        if self.pooled:
            batch, height, width, depth = y.shape
            self.output = self.activations.reshape(batch, height // 2, 2, width // 2, 2, depth).max((2, 4))
        return self.output

    def backward(self, gradient: Array, rate: float) -> Array:
        """Takes one Adam step, and returns the gradient for the layer before."""
        if self.pooled:
            winners = self.activations == self.output.repeat(2, 1).repeat(2, 2)
            gradient = gradient.repeat(2, 1).repeat(2, 2) * winners
        if self.rectified:
            gradient = gradient * (self.activations > 0)
        earlier = np.zeros(self.input_shape, np.float32)
        for row, column in np.ndindex(self.weights.shape[1:3]):
            window = earlier[:, row : row + gradient.shape[1], column : column + gradient.shape[2]]
            window += np.tensordot(gradient, self.weights[:, row, column], 1)
        slopes = np.tensordot(gradient, self.patches, ((0, 1, 2), (0, 1, 2))), gradient.sum((0, 1, 2))
        for parameter, slope, (mean, square) in zip((self.weights, self.bias), slopes, self.moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)
        return earlier


def forward(layers: list[Layer], x: Array) -> Array:
    for layer in layers:
        x = layer.forward(x)
    return x


def train(random: np.random.Generator) -> list[Layer]:
    shapes = {"conv1": (16, 5, 5, 1), "conv2": (32, 3, 3, 16), "dense": (48, 5, 5, 32), "logits": (10, 1, 1, 48)}
    layers = [Layer(name, shape, random) for name, shape in shapes.items()]
    for step in range(STEPS):
        images, digits = draw_batch(BATCH, random)
        logits = forward(layers, images)
        gradient = np.exp(logits - logits.max(3, keepdims=True))
        gradient /= gradient.sum(3, keepdims=True)
        gradient[np.arange(BATCH), 0, 0, digits] -= 1
        for layer in reversed(layers):
            gradient = layer.backward(gradient, 2e-3 * (1 - step / STEPS))
    return layers


def to_int8(images: Array) -> Array:
    return np.asarray(np.round(images * 255) - 128, np.int8)


def quantise(layers: list[Layer], images: Array) -> Graph:
    """An int8 network whose ranges are those that the images reach."""
    forward(layers, images)
    b = Builder(0)
    x = Tensor(to_int8(images[:1]), [1 / 255], -128, name="image")
    for layer in layers:
        weights = layer.weights if layer.pooled else layer.weights.reshape(len(layer.bias), -1)
        scales = np.abs(weights).max((1, 2, 3) if layer.pooled else None, keepdims=True) / 127
        bias_scales = scales.ravel() * x.scale
        inputs = [
            x,
            Tensor(np.round(weights / scales).astype(np.int8), scales.ravel().tolist(), constant=True),
            Tensor(np.round(layer.bias / bias_scales).astype(np.int32), bias_scales.tolist(), constant=True),
        ]
        result = quantisation_for("int8", float(layer.activations.min()), float(layer.activations.max()))
        name, window = ("CONV_2D", {"padding": VALID, "strideH": 1, "strideW": 1})
        if not layer.pooled:
            name, window = "FULLY_CONNECTED", {}
        x = b.add_like(name, inputs, result, fusedActivationFunction=int(layer.rectified), **window)
        x.name = layer.name
        if layer.pooled:
            x = b.add_like("MAX_POOL_2D", [x], x, padding=VALID, strideH=2, strideW=2, filterHeight=2, filterWidth=2)
            x.name = layer.name.replace("conv", "pool")
    b.add_like("SOFTMAX", [x], fixed_range(x, signed=False), beta=1.0).name = "probabilities"
    return b.graph


def main() -> None:
    random = np.random.default_rng(1)
    source = quantise(train(random), draw_batch(500, random)[0]).to_tflite()
    images, digits = draw_batch(2000, random)
    answers = [run_litert(source, [to_int8(image[None])])[0].argmax() for image in images]
    print(f"int8 accuracy on {len(digits)} new drawings: {np.mean(answers == digits):.1%}")

    compiled = vela.compile_model(source, vela.Target("ethos-u55-128", flags=("--enable-debug-db",)))
    (FOLDER / "digits.tflite").write_bytes(source)
    shutil.copy(compiled, FOLDER / "digits_vela.tflite")
    shutil.copy(compiled.with_name("network_debug.xml"), FOLDER / "digits_vela_debug.xml")
    (FOLDER / "labels.txt").write_text("".join(f"{name}\n" for name in NAMES))
    seven = draw(7, np.random.default_rng(7), distortion=0.5)
    Image.fromarray(seven).save(FOLDER / "seven.png")
    to_int8(seven / 255).tofile(FOLDER / "seven.bin")
    print("the reference kernels on seven.png:", run_litert(source, [to_int8(seven[None, :, :, None] / 255)])[0][0])


if __name__ == "__main__":
    main()
