"""The reference that comes from the code's own tables, by asking the built programs."""

import functools
import os
import re
import subprocess
import sys

from tools.difftest.emulator import DEFAULT_EXECUTABLE
from tools.manual import ROOT

_ETHOS_U = {"U55": "corstone-300-u55", "U65": "corstone-300-u65", "U85": "corstone-320-low"}


def _output(*command: object) -> str:
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python"), "COLUMNS": "100"}
    return subprocess.check_output([str(word) for word in command], text=True, env=environment)


def _npuemu(*arguments: str) -> str:
    return _output(sys.executable, "-m", "npuemu", *arguments)


@functools.cache
def helps() -> dict[str, str]:
    """What `--help` prints, by command. That of npuemu itself has the empty name."""
    overview = _npuemu("--help")
    texts = {name: _npuemu(name, "--help") for name in re.findall(r"^  npuemu ([\w-]+)", overview, re.M)}
    # Before Python 3.13, argparse repeats the value after an option's short name.
    return {"": overview} | {name: re.sub(r"(?m)^(  -\w) \S+, ", r"\1, ", text) for name, text in texts.items()}


def options() -> str:
    return "\n".join(f"## npuemu {name}".rstrip() + f"\n\n```text\n{text}```\n" for name, text in helps().items())


def man_page() -> str:
    lines = [".TH NPUEMU 1", ".SH NAME", r"npuemu \- emulate Arm Ethos-U and ST Neural-ART NPUs"]
    for name, text in helps().items():
        literal = re.sub(r"(?m)^([.'])", r"\\&\1", text.replace("\\", r"\e").replace("-", r"\-"))
        lines += [f".SH {name.upper() or 'DESCRIPTION'}", ".nf", literal.rstrip(), ".fi"]
    return "\n".join([*lines, ".SH SEE ALSO", "The manual in share/doc/npuemu, which begins with index.md.", ""])


def _key_table(presets: dict[str, str]) -> str:
    values: dict[str, dict[str, str]] = {}
    meanings: dict[str, str] = {}
    for column, preset in presets.items():
        listing = _output(DEFAULT_EXECUTABLE, "platforms", preset)
        for key, value, meaning in re.findall(r"^([\w.]+) +(\S+)  +(.+?)  +\S.*$", listing, re.M)[1:]:
            values.setdefault(key, {})[column] = value
            meanings[key] = meaning
    rows = [["Key", *presets, "Meaning"], ["---", *["--:"] * len(presets), "---"]]
    rows += [[f"`{key}`", *(row.get(column, "") for column in presets), meanings[key]] for key, row in values.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def keys() -> str:
    return f"## Ethos-U\n\n{_key_table(_ETHOS_U)}\n## STM32N6\n\n{_key_table({'Value': 'stm32n6'})}"


def table(name: str) -> str:
    return _output(DEFAULT_EXECUTABLE.with_name("describe-tables"), name)
