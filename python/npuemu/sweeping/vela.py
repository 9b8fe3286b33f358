"""Runs Vela, in a process of its own."""

import contextlib
import importlib.metadata
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from npuemu.errors import Error, needs_extra

_TIME_LIMIT_SECONDS = 3600


def vela_release() -> str:
    with needs_extra("sweep"):
        return importlib.metadata.version("ethos-u-vela")


def _last_line(text: bytes) -> str:
    return text.decode(errors="replace").strip().rpartition("\n")[2]


class Vela:
    """It compiles one network at a time, and ends when it is closed or this process does."""

    def __init__(self) -> None:
        self.output = ""  # What it printed for the latest network.
        self._server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("vela_server.py")],
            env=os.environ | {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def is_running(self) -> bool:
        return self._server.poll() is None

    def _run(self, folder: str, arguments: Sequence[str]) -> int:
        assert self._server.stdin and self._server.stdout
        with contextlib.suppress(BrokenPipeError):
            self._server.stdin.write(json.dumps([folder, arguments, _TIME_LIMIT_SECONDS]).encode() + b"\n")
        if answer := self._server.stdout.readline():
            return int(answer)
        raise Error(f"Vela failed: {_last_line(self._server.communicate()[1])}")

    def compile(self, source: bytes, suffix: str, flags: Sequence[str], configs: Sequence[bytes]) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, f"network{suffix}").write_bytes(source)
            arguments = [f"network{suffix}", "--output-dir=out", *flags]
            for number, contents in enumerate(configs):
                # Vela joins them end to end.
                Path(scratch, f"config-{number}.ini").write_bytes(contents + b"\n")
                arguments.append(f"--config=./config-{number}.ini")
            status = self._run(scratch, arguments)
            if status == -signal.SIGALRM:
                raise Error(f"Vela has not finished within {_TIME_LIMIT_SECONDS} s")
            made = [file for file in sorted(Path(scratch).glob("out/*_vela*")) if file.suffix in (".tflite", ".npz")]
            if status or not made:
                errors, output = (_last_line(Path(scratch, name).read_bytes()) for name in ("stderr", "stdout"))
                raise Error(f"Vela failed: {errors or output}")
            self.output = Path(scratch, "stdout").read_text(encoding="utf-8", errors="replace")
            return made[0].read_bytes()

    def close(self) -> None:
        with self._server:
            self._server.terminate()
