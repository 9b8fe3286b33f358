"""Runs a model as it is, or compiles it first if it is a source model and a chip is named."""

import contextlib
import functools
import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npuemu._console import log
from npuemu._native import StrPath
from npuemu._shipped import is_source_tflite, is_whole_model, unwrapped
from npuemu.device import Result, load
from npuemu.errors import Error
from npuemu.sweeping.compiler import Compilation, Compiler
from npuemu.sweeping.linking import Footprint, fitted_alone
from npuemu.sweeping.platforms import Value, read_board
from npuemu.sweeping.points import Network
from npuemu.sweeping.vela import Vela
from npuemu.sweeping.vela_system import matters_to_vela
from npuemu.tensors import Array

_SYSTEM_FILE = "./npuemu-system.ini"


@dataclass(frozen=True)
class Compiled:
    data: bytes
    memory_mode: str
    account: str  # For people: what it was compiled for, and the command that does the same.


def source_model(source: StrPath | bytes) -> bytes | None:
    """The uncompiled .tflite file that this is or wraps."""
    if not isinstance(source, str | os.PathLike):
        if is_whole_model(data := bytes(source)):
            return data if is_source_tflite(data) else None
        with tempfile.NamedTemporaryFile() as file:
            file.write(data)
            file.flush()
            return source_model(file.name)
    path = Path(source)
    if path.exists() and not (path.is_file() or path.is_dir()):
        return None  # A pipe can be read only once.
    data = path.read_bytes() if path.is_file() and os.access(path, os.R_OK) else b""
    if not is_whole_model(data):
        data = unwrapped(path) or b""
    return data if is_source_tflite(data) else None


def _footprint_of(compiled: bytes) -> Footprint:
    with tempfile.NamedTemporaryFile() as file:
        file.write(compiled)
        file.flush()
        return Footprint.of(Path(file.name))


def compile_for(
    source: StrPath | bytes,
    platform: StrPath,
    *,
    npu: str | None = None,
    system_config: str | None = None,
    memory_mode: str | None = None,
    settings: Mapping[str, Value] | None = None,
    vela_flags: Sequence[str] = (),
    vela: Vela | None = None,
) -> Compiled | None:
    """As a sweep would. None if it is no source model, or the platform has no Ethos-U or cannot be read."""
    changed = {key.strip().lower(): value for key, value in (settings or {}).items()}
    memory_mode = str(changed.pop("memory_mode", memory_mode or "")) or None
    data = source_model(source)
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "MODEL.tflite"
    if not data or not read_board(str(platform), npu, memory_mode, system_config=system_config).npu:
        if not vela_flags:
            return None
        if data:
            raise Error(f"Vela's flags would change nothing, since {platform} is no platform with an Ethos-U")
        raise Error(f"{name}: Vela's flags would change nothing here; give the source .tflite that Vela is to compile")
    with naming_failures(name, vela_flags):
        network = Network.of_bytes(name, data)
        planned = Compiler(vela_flags).compilation_for(network, str(platform), npu, system_config, memory_mode, changed)
        assert planned
        with contextlib.nullcontext(vela) if vela else contextlib.closing(Vela()) as running:
            made = functools.cache(lambda each: each.run(running, data))
            compiled, compilation = made(fitted_alone(planned, lambda each: _footprint_of(made(each)[0])))
    return Compiled(compiled, memory_mode or compilation.memory_mode, account_of(compilation, platform, changed))


@contextlib.contextmanager
def naming_failures(name: str, vela_flags: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except Error as error:
        # Vela meets some wrong values with a bare exception, which names no flag.
        check_flags = f"Check the flags '{' '.join(vela_flags)}' against 'vela --help'"
        advice = check_flags if vela_flags else "--cpu-only runs it uncompiled"
        raise Error(f"{name}: cannot compile it: {error}. {advice}") from error


def account_of(compilation: Compilation, platform: StrPath, settings: Mapping[str, Value]) -> str:
    """What it was compiled for, and the shell command that does the same."""
    configs, first_step = compilation.config_names, ""
    if compilation.system:
        options = [f"--platform={platform}", f"--npu={compilation.npu}", f"--memory-mode={compilation.memory_mode}"]
        options += [f"--set={key}={value}" for key, value in settings.items() if matters_to_vela(key)]
        configs = (*configs, _SYSTEM_FILE)
        first_step = f"npuemu vela-config {shlex.join(options)} >{_SYSTEM_FILE} && "
    # Vela takes the last of each.
    flags = compilation.all_flags()
    last = {flag.partition("=")[0] if "=" in flag else str(place): flag for place, flag in enumerate(flags)}
    command = ["vela", compilation.network.name, *(f"--config={config}" for config in configs), *last.values()]
    return f"compiled for {platform} with Vela {compilation.release}: {first_step}{shlex.join(command)}"


def run(
    source: StrPath | bytes,
    *inputs: Array | bytes,
    platform: StrPath | None = None,
    cpu_only: bool = False,
    vela_flags: Sequence[str] = (),
    quiet: bool = False,
    **options: Any,
) -> Result:
    """One inference, on pseudo-random inputs if none are given. The `options` are those of `load`.

    A source model is first compiled for the platform, unless `cpu_only` is set. A line on standard error says how.
    """
    if cpu_only and not source_model(source):
        raise Error("only a source .tflite model can be run on the CPU alone")
    if vela_flags and (cpu_only or not platform):
        raise Error("Vela's flags would change nothing, since a model is compiled only for a platform's NPU")
    if platform and not cpu_only:
        chip = {key: options.get(key) for key in ("system_config", "memory_mode", "settings")}
        if compiled := compile_for(source, platform, vela_flags=vela_flags, **chip):
            if not quiet:
                log("info", compiled.account)
            source, options["memory_mode"] = compiled.data, compiled.memory_mode
    with load(source, platform=platform, **options) as model:
        return model.run(*(inputs or model.random_inputs()))
