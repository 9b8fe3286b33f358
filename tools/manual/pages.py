"""Runs the commands of pages with the npuemu that is on PATH: `python -m tools.manual.pages PAGE...`."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def is_shown(quoted: str, printed: str) -> bool:
    """In `quoted`, three dots stand for anything."""
    position = 0
    for piece in quoted.split("..."):
        if (position := printed.find(piece.strip(), position)) < 0:
            return False
        position += len(piece.strip())
    return True


def follow(page: Path, folder: Path, environment: Mapping[str, str] | None = None) -> None:
    """Runs the `sh` blocks in one shell. Fails unless they all succeed, and print the `output` blocks."""
    command = ["bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh"))]
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{page}: a command exits with {done.returncode}:\n{done.stdout}")
    for quoted in blocks(page, "output"):
        if not is_shown(quoted, done.stdout):
            raise RuntimeError(f"{page} shows\n{quoted}\nbut its commands print\n{done.stdout}")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            follow(Path(name), Path(scratch))
        print(f"{name} works")
