"""`npuemu run`, which is the native executable's but for the compiling of a source model."""

import glob
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from npuemu._console import log
from npuemu._locations import executable
from npuemu._shipped import unwrapped
from npuemu.errors import Error
from npuemu.running import compile_for

_OPTION_IN_HELP = re.compile(r"^  (?:(-\w) \[ )?(--[\w-]+)(?: \])?( \S)?", re.MULTILINE)

Options = list[tuple[str, str | None]]


def parse_options(command: str, arguments: Sequence[str]) -> Options:
    """Each option by its long name, with its value. The executable's help says which have one."""
    usage = subprocess.run([executable(), command, "--help"], capture_output=True, text=True, check=True).stdout
    rows = _OPTION_IN_HELP.findall(usage)
    long_names = {short: name for short, name, _ in rows if short}
    with_values = {name for _, name, has_value in rows if has_value}
    options: Options = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            options += [("--model", operand) for operand in words]
        elif word[:2] in long_names:
            name = long_names[word[:2]]
            options.append((name, word[2:] or (next(words, None) if name in with_values else None)))
        elif word.startswith("-"):
            name, sign, value = word.partition("=")
            options.append((name, value if sign else next(words, None) if name in with_values else None))
        else:
            options.append(("--model", word))
    return options


def words_of(options: Options, but: Sequence[str]) -> list[str]:
    return [name if value is None else f"{name}={value}" for name, value in options if name not in but]


def vela_flags_in(options: Options) -> list[str]:
    try:
        return [flag for name, flags in options if name == "--vela-flags" for flag in shlex.split(flags or "")]
    except ValueError as error:
        raise Error(f"--vela-flags: {error}") from error


def run_executable(arguments: Sequence[str]) -> int:
    with subprocess.Popen([executable(), *arguments]) as process:
        try:
            status = process.wait()
        finally:
            process.terminate()  # On that it removes its unfinished files.
    return status if status >= 0 else 128 - status


def _numbered_outputs(base: str) -> list[Path]:
    """The files that `-o BASE` may replace."""
    start, suffix = (base[:-4], "npy") if base.lower().endswith(".npy") else (base, "bin")
    prefix = Path(f"{start}-")
    return list(prefix.parent.glob(f"{glob.escape(prefix.name)}[0-9]*.{suffix}"))


def _protect(source: Path, outputs: Sequence[Path]) -> None:
    """The executable protects the files that it reads, but it will see only the compiled model."""
    existing = [path for path in outputs if path.is_file()]
    named = [path for path in (source, *source.parents) if path.is_file()]
    # A header or a folder leads to other files, which are known by the model in them.
    model = unwrapped(source) if existing else None
    for path in existing:
        if any(map(path.samefile, named)) or (model and model in (unwrapped(path), path.read_bytes())):
            raise Error(f"{path}: it holds the model that is run, so it cannot be an output")


def run_if_compiled(arguments: Sequence[str]) -> int | None:
    """The exit status, or None if there is nothing to compile."""
    options = parse_options("run", arguments) if any(word.startswith("--platform") for word in arguments) else []
    given = dict(options)

    def values(*names: str) -> list[str]:
        return [value for name, value in options if name in names and value is not None]

    platform = given.get("--platform")
    if not platform or len(values("--model")) != 1 or given.keys() & {"--help", "--cpu-only"}:
        return None
    (source,) = values("--model")
    settings = [*values("--set"), *(f"place.{place.strip()}" for place in values("--place"))]
    compiled = compile_for(
        source,
        platform,
        system_config=given.get("--system-config"),
        memory_mode=given.get("--memory-mode"),
        settings={key: value for key, _, value in (setting.partition("=") for setting in settings)},
        vela_flags=vela_flags_in(options),
    )
    if not compiled:
        return None
    # --dump-layers needs no check, since it replaces only the files of an earlier dump.
    numbered = [path for base in values("--output") for path in _numbered_outputs(base)]
    _protect(Path(source), [*map(Path, values("--profile", "--report", "--trace", "--results")), *numbered])
    if "--quiet" not in given:
        log("info", compiled.account)
    words = words_of(options, but=("--model", "--memory-mode", "--vela-flags"))
    with tempfile.TemporaryDirectory(prefix="npuemu-") as scratch:
        path = Path(scratch, f"{Path(source).stem}_vela.tflite")
        path.write_bytes(compiled.data)
        return run_executable(["run", str(path), f"--memory-mode={compiled.memory_mode}", *words])
