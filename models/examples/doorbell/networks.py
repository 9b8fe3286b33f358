"""Makes the doorbell's three networks: python -m models.examples.doorbell.networks

They have the shapes of real ones, which is what their times depend on. Their weights are random.
"""

import math
from pathlib import Path

import numpy as np

from tools.difftest.builder import Builder, quantisation_for
from tools.difftest.graph import Shape, Tensor
from tools.difftest.recipes.elementwise import fixed_range
from tools.difftest.recipes.windows import SAME, VALID

FOLDER = Path(__file__).parent
RELU = 1


class Network:
    """Each method adds a layer after the last."""

    def __init__(self, name: str, shape: Shape) -> None:
        self.name, self.builder = name, Builder(name)
        self.x = quantisation_for("int8", -1, 1).like(self.builder.noise((1, *shape), "int8"))

    def _weighted(self, operator: str, shape: Shape, depth: int, **options: int) -> None:
        # Bell-shaped, so that they compress about as trained weights do.
        values = np.clip(np.round(self.builder.arrays.normal(0, 30, shape)), -127, 127).astype(np.int8)
        scale = float(np.float32(math.sqrt(2 * depth / values.size) / 30))
        weights = Tensor(values, [scale], constant=True)
        bias = Tensor(np.zeros(depth, np.int32), [scale * self.x.scale], constant=True)
        self.x = self.builder.add_calibrated(operator, [self.x, weights, bias], "int8", **options)

    def convolve(self, depth: int, kernel: tuple[int, int], stride: int = 1, activation: int = RELU) -> None:
        window = {"padding": SAME, "strideH": stride, "strideW": stride, "fusedActivationFunction": activation}
        self._weighted("CONV_2D", (depth, *kernel, self.x.shape[3]), depth, **window)

    def separable(self, depth: int, stride: int = 1) -> None:
        """MobileNet's block."""
        window = {"padding": SAME, "strideH": stride, "strideW": stride, "fusedActivationFunction": RELU}
        self._weighted("DEPTHWISE_CONV_2D", (1, 3, 3, self.x.shape[3]), self.x.shape[3], depthMultiplier=1, **window)
        self.convolve(depth, (1, 1))

    def classify(self, classes: int) -> None:
        _, height, width, depth = self.x.shape
        window = {"padding": VALID, "strideH": 1, "strideW": 1, "filterHeight": height, "filterWidth": width}
        self.x = self.builder.add_like("AVERAGE_POOL_2D", [self.x], self.x, **window)
        self._weighted("FULLY_CONNECTED", (classes, depth), classes, fusedActivationFunction=0)
        self.x = self.builder.add_like("SOFTMAX", [self.x], fixed_range(self.x, signed=False), beta=1.0)

    def save(self) -> None:
        (FOLDER / f"{self.name}.tflite").write_bytes(self.builder.graph.to_tflite())


def main() -> None:
    wake = Network("wake", (49, 10, 1))  # A second of sound, as 49 spectra.
    wake.convolve(48, (10, 4), stride=2)
    for _ in range(2):
        wake.separable(48)
    wake.classify(4)
    wake.save()

    detect = Network("detect", (128, 128, 3))
    detect.convolve(16, (3, 3), stride=2)
    for depth, stride in ((32, 1), (64, 2), (64, 1), (128, 2), (128, 1), (128, 2)):
        detect.separable(depth, stride)
    detect.convolve(18, (3, 3), activation=0)  # Three boxes for each cell of the picture.
    detect.save()

    classify = Network("classify", (64, 64, 3))
    for depth in (16, 32, 64, 96):
        classify.convolve(depth, (3, 3), stride=2)
    classify.classify(8)
    classify.save()


if __name__ == "__main__":
    main()
