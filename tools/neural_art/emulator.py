"""Runs Neural-ART networks and blobs through the npuemu executable, as a user does."""

import json
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..difftest.emulator import TIME_LIMIT_SECONDS, EmulatorError

Profile = dict[str, Any]


@dataclass(frozen=True)
class Emulator:
    executable: Path

    def call(self, *arguments: str | Path) -> str:
        command = [self.executable, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS, check=False)
        if done.returncode:
            raise EmulatorError(f"exit {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def profile(self, *arguments: str | Path) -> Profile:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "profile.json")
            self.call(*arguments, "--profile", path)
            return dict(json.loads(path.read_text()))

    def execute(self, blob: bytes, loads: Mapping[int, bytes], address: int, size: int) -> tuple[bytes, Profile]:
        """The bytes at an address after a blob has run on the loaded memory."""
        with tempfile.TemporaryDirectory() as scratch:
            program, result = Path(scratch, "blob"), Path(scratch, "result")
            program.write_bytes(blob)
            options = ["--dump", f"{address:#x}:{size}={result}"]
            for start, content in loads.items():
                path = Path(scratch, f"{start:x}")
                path.write_bytes(content)
                options += ["--load", f"{path}@{start:#x}"]
            profile = self.profile("exec", program, *options)
            return result.read_bytes(), profile
