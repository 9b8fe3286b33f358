import os
import shutil
from pathlib import Path

import pytest

from tools.difftest.emulator import DEFAULT_EXECUTABLE


def _existing(path):
    """A user's clone may lack it; CI may not."""
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is missing")
    return path


@pytest.fixture
def npuemu():
    return _existing(DEFAULT_EXECUTABLE)


@pytest.fixture
def built():
    return _existing(DEFAULT_EXECUTABLE.parent / "lib" / "libnpuemu.so").parents[1]


@pytest.fixture
def corpus():
    return _existing(Path(__file__).parents[2] / "shared" / "corpus" / "ethos-u")


@pytest.fixture
def neural_art_corpus():
    return _existing(Path(__file__).parents[2] / "shared" / "corpus" / "neural-art")


@pytest.fixture
def cross_compiler():
    name = "arm-none-eabi-gcc"
    return _existing(Path(shutil.which(name) or name))
