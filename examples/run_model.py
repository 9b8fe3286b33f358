"""Runs a network through the Python package. The argument is the folder of the digits network."""

import sys
from pathlib import Path

import npuemu

folder = Path(sys.argv[1])
with npuemu.load(folder / "digits_vela.tflite") as model:
    result = model.run((folder / "seven.bin").read_bytes())
print("scores:", *result.outputs[0][0])
print("cycles:", result.profile.cycles)
