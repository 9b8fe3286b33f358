import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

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


def _corpus(name):
    shared = Path(__file__).parents[2] / "shared"
    if not shared.exists():
        pytest.skip(f"the corpus in {shared} is missing")
    return shared / "corpus" / name


@pytest.fixture
def corpus():
    return _corpus("ethos-u")


@pytest.fixture
def neural_art_corpus():
    return _corpus("neural-art")


@pytest.fixture
def program():
    return lambda name: _existing(Path(shutil.which(name) or name))


@pytest.fixture
def cross_compiler(program):
    return program("arm-none-eabi-gcc")


@pytest.fixture
def open_page(program):
    """Opens a file in headless Chromium. The test fails if the page has an error or asks for anything else."""
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))

        def open_file(path):
            page = browser.new_context(offline=True, viewport={"width": 1280, "height": 900}).new_page()
            page.on("pageerror", lambda error: problems.append(error))
            page.on("dialog", lambda dialog: problems.append(dialog.message))
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("request", lambda request: request.url != path.as_uri() and problems.append(request.url))
            page.goto(path.as_uri())
            return page

        yield open_file
        browser.close()
    assert not problems
