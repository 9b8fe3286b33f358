"""The programs in examples/, and every C and Python block of the docs."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
DIGITS = ROOT / "models" / "examples" / "digits"
INCLUDE = ROOT / "emulator" / "api" / "include"
BLOCKS = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    for number, (language, code) in enumerate(re.findall(r"^```(c|python)\n(.*?)^```", page.read_text(), re.M | re.S))
]


def run(*command, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment, **options).stdout


def test_every_way_in_gives_the_command_lines_bytes(built, tmp_path):
    model, image = DIGITS / "digits_vela.tflite", DIGITS / "seven.png"
    run(built / "npuemu", "run", model, "-i", image, "-o", "out", "--profile", "p.json", cwd=tmp_path)
    scores = "scores: " + " ".join(map(str, np.fromfile(tmp_path / "out-0.bin", np.int8)))
    cycles = json.loads((tmp_path / "p.json").read_text())["counters"]["npu_active_cycles"]

    results = {name: run(built / "examples" / name, DIGITS) for name in ("run_model", "drop_in", "tlm_platform")}
    results["python"] = run(sys.executable, ROOT / "examples" / "run_model.py", DIGITS)
    for name, text in results.items():
        assert scores in text.splitlines(), name
    assert f"cycles: {cycles}" in results["run_model"]
    assert f"cycles: {cycles}" in results["python"]
    # The driver's buffers lie at other offsets within a burst than the file's.
    assert int(results["drop_in"].split()[-1]) == pytest.approx(cycles, rel=0.01)


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_a_block_of_the_docs_runs(built, tmp_path, language, code):
    shutil.copytree(DIGITS, tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests" / "fixtures" / "relocatable" / "short_header.bin", tmp_path / "network_rel.bin")
    if language == "python":
        (tmp_path / "test_block.py").write_text(code)
        runner = ["-m", "pytest", "-p", "npuemu.pytest_plugin"] if "def test_" in code else []
        run(sys.executable, *runner, "test_block.py", cwd=tmp_path)
        return
    (tmp_path / "block.c").write_text(code)
    folders = [f"-I{folder}" for folder in (INCLUDE, INCLUDE / "npuemu/ethos-u", INCLUDE / "npuemu/neural-art")]
    library = [f"-L{built}/lib", f"-Wl,-rpath,{built}/lib", "-lnpuemu"]
    run("gcc", "-std=c11", "-Wall", "-Werror", *folders, "block.c", *library, cwd=tmp_path)
    run("./a.out", cwd=tmp_path)
