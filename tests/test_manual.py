"""The manual's commands run and print what it shows. docs/development.md has the rules for its blocks."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tools.manual import DOCS, ROOT, pages, reference

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]
DOORBELL = DOCS / "guides" / "choose-a-chip.md"


def with_blocks(language, but=None):
    return [pytest.param(page, id=page.stem) for page in PAGES if page != but and pages.blocks(page, language)]


@pytest.fixture
def prefix(built, tmp_path_factory):
    """An installation whose command is the Python package's."""
    folder = tmp_path_factory.getbasetemp() / "prefix"
    if not folder.exists():
        subprocess.run(["cmake", "--install", built, "--prefix", folder], check=True, capture_output=True)
        (folder / "bin" / "npuemu").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m npuemu "$@"\n')
    return folder


@pytest.fixture
def environment(prefix):
    path = os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "python"), "PYTEST_PLUGINS": "npuemu.pytest_plugin"}


@pytest.mark.parametrize("page", with_blocks("sh", but=DOORBELL))
def test_a_pages_commands_work(page, prefix, environment, program, tmp_path):
    for tool in ("arm-none-eabi-gcc", "gdb-multiarch"):
        if tool in page.read_text():
            program(tool)
    if page.parent.name != "guides" and page.stem != "tutorial":  # Those fetch their own files.
        for folder in ("digits", "examples"):
            shutil.copytree(prefix / "share" / "npuemu" / folder, tmp_path, dirs_exist_ok=True)
    pages.follow(page, tmp_path, environment)


def test_the_doorbell_goes_from_requirements_to_the_cheapest_design_and_its_plots(environment, open_page, tmp_path):
    pages.follow(DOORBELL, tmp_path, environment)
    folder = tmp_path / "doorbell"
    assert pages.blocks(DOORBELL, "jsonc") == [(folder / "doorbell.json").read_text()]
    assert (folder / "sweep" / "journal.jsonl").read_text().count("\n") == 72

    page = open_page(folder / "cheapest.html")
    assert page.locator(".front :is(.ok, .misses_deadline, .does_not_fit)").count() == 72
    # Along the NPU, the clock and the SRAM, the answer has a cheaper point that fails, and a dearer one.
    curves = page.locator(".curves svg").all()
    assert len(curves) == 4
    for curve in curves[:3]:
        assert (curve.locator("polygon").count(), curve.locator(".best").count()) == (1, 1)
        assert curve.locator("circle.ok").count() > 1


@pytest.mark.parametrize("page", with_blocks("bash"))
def test_commands_that_cannot_run_here_have_real_options(page, built):
    text = "".join(pages.blocks(page, "bash")).replace("\\\n", " ")
    for command, rest in re.findall(r"^(?:build/)?npuemu ([\w-]+)([^#\n]*)", text, re.M):
        known = re.findall(r"--[\w-]+", reference.helps()[command])
        assert set(re.findall(r"(?<!\S)--\w[\w-]*", rest)) <= set(known), command


def test_the_packages_help_lists_every_command(built):
    native = re.findall(r"^  npuemu (\S+)", subprocess.check_output([built / "npuemu", "--help"], text=True), re.M)
    assert list(reference.helps()) == ["", *native, "verify", "advise", "sweep", "vela-config"]
    assert "Python package" not in reference.helps()[""]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("```sh\nfalse\ntrue\n```\n", "exits with 1"), ("```sh\necho a b\n```\n```output\nb ... a\n```\n", "shows")],
)
def test_a_wrong_page_fails(tmp_path, text, complaint):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(RuntimeError, match=complaint):
        pages.follow(tmp_path / "page.md", tmp_path)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("f", ["firmware"]),
        ("v", ["verify", "vela-config"]),
        ("run --max-l", ["--max-latency"]),
        ("verify --fr", ["--frames"]),
        ("run --platform him", ["himax-we2"]),
        ("run --platform = him", ["himax-we2"]),
        ("run --memory-mode S", ["Shared_Sram", "Sram_Only"]),
        ("run dig", []),
    ],
)
def test_the_shell_completes(prefix, environment, words, wanted):
    script = f"""source "{prefix}/share/bash-completion/completions/npuemu"
        COMP_WORDS=(npuemu {words}) COMP_CWORD={len(words.split())}; _npuemu npuemu; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True).split() == wanted
