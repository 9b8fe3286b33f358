"""`npuemu workload`, which is the native executable's but for the compiling of source models."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from npuemu._run_command import parse_options, run_executable, vela_flags_in, words_of
from npuemu.workloads import changes_of, compile_sources, read_changed, refuse_outputs_over_networks

_KEYS_OF_OPTIONS = {
    "--platform": "platform",
    "--npu": "npu",
    "--system-config": "system_config",
    "--memory-mode": "memory_mode",
    "--duration": "duration_s",
}


def run_if_compiled(arguments: Sequence[str]) -> int | None:
    """The exit status, or None if there is nothing to compile."""
    options = parse_options("workload", arguments)
    given = dict(options)

    def values(*names: str) -> list[str]:
        return [value for name, value in options if name in names and value is not None]

    files = values("--model")
    # A pipe can be read only once.
    if len(files) != 1 or "--help" in given or not Path(files[0]).is_file():
        return None
    settings = [*values("--set"), *(f"place.{place.strip()}" for place in values("--place"))]
    keys = {key: given.get(option) for option, key in _KEYS_OF_OPTIONS.items()}
    file = read_changed(files[0], changes_of(keys, (setting.partition("=")[::2] for setting in settings)))
    refuse_outputs_over_networks(file, values("--json", "--report", "--trace"))
    with tempfile.TemporaryDirectory(prefix="npuemu-") as scratch:
        changes = compile_sources(file, vela_flags_in(options), Path(scratch), "--quiet" in given)
        if not changes:
            return None
        words = [
            *words_of(options, but=("--model", "--vela-flags")),
            *(f"--set={key}={value}" for key, value in changes),
        ]
        return run_executable(["workload", *words, "--", files[0]])
