"""Compiles source models with Vela."""

import importlib.metadata
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from npuemu.errors import Error, needs_extra
from npuemu.sweeping.points import Network, Point, digest_of

_TIME_LIMIT_SECONDS = 3600
# The size of the cache in Arm's evaluation kit.
_DEDICATED_SRAM_BYTES = 384 * 1024


def vela_release() -> str:
    with needs_extra("sweep"):
        return importlib.metadata.version("ethos-u-vela")


def _system_config(npu: str) -> str:
    """The one that goes with the NPU's default preset."""
    if "u85" not in npu:
        return "Ethos_U55_High_End_Embedded" if "u55" in npu else "Ethos_U65_High_End"
    macs = int(npu.rpartition("-")[2])
    return "Ethos_U85_SYS_DRAM_" + ("Low" if macs <= 256 else "Mid" if macs <= 1024 else "High")


@dataclass(frozen=True)
class Compilation:
    """Points that differ only in what Vela is not told share one."""

    network: Network
    flags: tuple[str, ...]
    release: str

    @classmethod
    def of(cls, point: Point, user_flags: Sequence[str], release: str) -> "Compilation":
        assert point.npu
        default_sram = _DEDICATED_SRAM_BYTES if point.memory_mode == "Dedicated_Sram" else 0
        sram = dict(point.settings).get("sram.size_bytes", default_sram)
        flags = {
            "--accelerator-config": point.npu,
            "--config": "Arm/vela.ini",
            "--system-config": _system_config(point.npu),
            "--memory-mode": point.memory_mode,
        } | ({"--arena-cache-size": str(sram)} if sram else {})
        return cls(point.network, (*(f"{flag}={value}" for flag, value in flags.items()), *user_flags), release)

    @property
    def key(self) -> str:
        return digest_of(self.network.digest, self.flags, self.release)


def compile_model(source: bytes, suffix: str, flags: Sequence[str]) -> bytes:
    """Runs in a worker, which need not see the files of the sweep."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, f"network{suffix}").write_bytes(source)
        command = [sys.executable, "-m", "ethosu.vela", f"network{suffix}", "--output-dir=out", *flags]
        environment = os.environ | {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
        try:
            done = subprocess.run(
                command,
                cwd=scratch,
                env=environment,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIME_LIMIT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise Error(f"Vela has not finished within {_TIME_LIMIT_SECONDS} s") from error
        compiled = [file for file in sorted(Path(scratch).glob("out/*_vela*")) if file.suffix in (".tflite", ".npz")]
        if done.returncode or not compiled:
            last_line = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
            raise Error(f"Vela failed: {last_line}")
        return compiled[0].read_bytes()
