"""The guide's commands print what the guide says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DOORBELL = ROOT / "models" / "examples" / "doorbell"
GUIDE = (ROOT / "docs" / "choose-a-chip.md").read_text()
FRACTION = re.compile(r"\d+\.\d+")


def is_printed(quoted, output):
    """The words and whole numbers are the same. Times and energies may move a little with the timing model."""
    return any(
        FRACTION.sub("", line).split() == FRACTION.sub("", quoted).split()
        and [*map(float, FRACTION.findall(line))] == pytest.approx([*map(float, FRACTION.findall(quoted))], rel=0.02)
        for line in output.splitlines()
    )


def test_the_guide_goes_from_requirements_to_the_cheapest_design(built, tmp_path, open_page):
    shutil.copytree(DOORBELL, tmp_path, dirs_exist_ok=True)
    assert (DOORBELL / "doorbell.json").read_text() in GUIDE
    steps = re.findall(r"^```sh\n(.*?)^```\n\n```text\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)
    assert len(steps) == GUIDE.count("```sh") == 4
    start = ['npuemu() { "$0" -m npuemu "$@"; }', *re.findall(r"^axes=.*", GUIDE, re.MULTILINE)]
    for commands, quoted in steps:
        shell = ["sh", "-c", "\n".join([*start, commands]), sys.executable]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
        done = subprocess.run(shell, cwd=tmp_path, env=environment, capture_output=True, text=True)
        output = done.stdout + done.stderr
        assert done.returncode == ("no point meets" in quoted), output
        assert [line for line in quoted.splitlines() if line != "..." and not is_printed(line, output)] == [], output
        if commands.startswith("axes="):
            shutil.copy(tmp_path / "sweep" / "sweep.html", tmp_path / "cheapest.html")
    assert (tmp_path / "sweep" / "journal.jsonl").read_text().count("\n") == 72

    page = open_page(tmp_path / "cheapest.html")
    assert page.locator(".front :is(.ok, .misses_deadline, .does_not_fit)").count() == 72
    # Along the NPU, the clock and the SRAM, the answer has a cheaper point that fails, and a dearer one.
    for curve in page.locator(".curves svg").all()[:3]:
        assert (curve.locator("polygon").count(), curve.locator(".best").count()) == (1, 1)
        assert curve.locator("circle.ok").count() > 1
