"""A platform's keys, as a run would have them."""

import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from npuemu._locations import executable

Value = int | float | str


@dataclass(frozen=True)
class Board:
    """Of a platform that cannot be read, only the `error` is known."""

    name: str = ""
    npu: str | None = None  # If it is an Ethos-U.
    keys: Mapping[str, str] = field(default_factory=dict)
    totals: Mapping[str, str] = field(default_factory=dict)  # What its figures say of its `price` and `area`.
    error: str = ""

    @property
    def memory_mode(self) -> str | None:
        return self.keys.get("memory_mode")

    def number(self, key: str) -> int:
        """The rarer keys are listed only where they are set, and are otherwise 0."""
        return int(self.keys.get(key, 0))

    def memories(self) -> list[str]:
        return [
            key.removesuffix(".bytes_per_second") for key in self.keys if re.fullmatch(r"\w+\.bytes_per_second", key)
        ]


def read_board(
    platform: str | None,
    npu: str | None = None,
    memory_mode: str | None = None,
    settings: Iterable[tuple[str, Value]] = (),
    system_config: str | None = None,
    figures: str | None = None,
) -> Board:
    """The command line resolves it, so presets, bases and Vela's files mean what they do in a run."""
    given = {"platform": platform, "npu": npu, "memory-mode": memory_mode, "system-config": system_config}
    options = [f"--{name}={value}" for name, value in (given | {"figures": figures}).items() if value]
    options += [f"--set={key}={value}" for key, value in settings]
    done = subprocess.run(
        [executable(), "platforms", *options], capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        return Board(error=done.stderr.strip().removeprefix("npuemu: error: "))
    title, _, table = done.stdout.partition("\n")
    name, npu = re.findall(r"^(.*?) with ([\w-]+)(?::|$)", title)[0]
    keys = dict(re.findall(r"^(\S+) +(\S+)", table, re.MULTILINE))
    totals = dict(re.findall(r"^(price|area): (.*)", table, re.MULTILINE))
    return Board(name, npu if npu.startswith("ethos-u") else None, keys, totals)
