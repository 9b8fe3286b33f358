import json
import subprocess

import pytest


@pytest.fixture
def attempt(npuemu, tmp_path):
    def run(*arguments):
        return subprocess.run([npuemu, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture
def profile(attempt, tmp_path):
    def run(network, platform, *options):
        done = attempt("run", network, f"--platform={platform}", *options, "--profile=p.json")
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "p.json").read_text())

    return run
