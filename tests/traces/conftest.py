import json
import subprocess
from pathlib import Path

import pytest

DIGITS = Path(__file__).parents[2] / "models" / "examples" / "digits"
AWKWARD_NAMES = ['=SUM(A1)"q",', "</script><img src=x onerror=alert(1)>", "two\nlines $end \\ é"]


@pytest.fixture
def awkward_names():
    return AWKWARD_NAMES


@pytest.fixture
def run_awkwardly(npuemu, tmp_path):
    """Runs the digits network as three layers with awkward names, and returns its profile."""

    def run(*options):
        table = [{"offset": 0x200 * number, "name": name} for number, name in enumerate(AWKWARD_NAMES)]
        (tmp_path / "names.json").write_text(json.dumps(table))
        command = [npuemu, "run", DIGITS / "digits_vela.tflite", "--layer-names=names.json", "--profile=p.json"]
        subprocess.run([*command, *options], cwd=tmp_path, check=True)
        return json.loads((tmp_path / "p.json").read_text())

    return run
