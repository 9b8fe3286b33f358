"""Simulates several networks, streams and the CPU's work on one chip, over time."""

import contextlib
import ctypes
import functools
import json
import numbers
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from npuemu._console import log
from npuemu._native import StrPath, WorkloadOptions, encode, encode_all, last_error, library
from npuemu._shipped import is_source_tflite, is_whole_model
from npuemu.errors import Error
from npuemu.running import account_of, naming_failures, source_model
from npuemu.sweeping.compiler import Compilation, Compiler
from npuemu.sweeping.linking import Footprint, first_compilations, fitted
from npuemu.sweeping.platforms import read_board
from npuemu.sweeping.points import Network
from npuemu.sweeping.vela import Vela
from npuemu.workload_results import WorkloadFile, WorkloadNetwork, WorkloadResult

Source = StrPath | Mapping[str, Any]
# In order, since a key may come twice.
Changes = list[tuple[str, Any]]


def _plain(value: object) -> object:
    """For what JSON has no form of: paths, NumPy's numbers and other mappings."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise Error(f"a workload cannot hold {value!r}")


def _setting(key: str, value: object) -> str:
    return f"{key}={os.fspath(value) if isinstance(value, str | os.PathLike) else json.dumps(value, default=_plain)}"


def _call(function: Callable[..., int], source: Source, changes: Changes, **outputs: StrPath | None) -> dict[str, Any]:
    options = WorkloadOptions(
        size=ctypes.sizeof(WorkloadOptions),
        file=None if isinstance(source, Mapping) else encode(source),
        text=json.dumps(source, default=_plain).encode() if isinstance(source, Mapping) else None,
        settings=encode_all(_setting(key, value) for key, value in changes),
        **{name: encode(path) for name, path in outputs.items()},
    )
    text = ctypes.c_char_p()
    status = function(ctypes.byref(options), ctypes.byref(text))
    if text.value is None:
        raise Error(last_error(), status)
    answer: dict[str, Any] = json.loads(text.value)
    return answer


def changes_of(keys: Mapping[str, object], settings: Iterable[tuple[str, Any]]) -> Changes:
    """Keys of the file that were given, and then the settings."""
    return [*((key, value) for key, value in keys.items() if value is not None), *settings]


def read_changed(source: Source, changes: Changes) -> WorkloadFile:
    return WorkloadFile.of_json(_call(library().npuemu_workload_read, source, changes))


def read_workload(
    source: Source,
    *,
    platform: StrPath | None = None,
    npu: str | None = None,
    system_config: str | None = None,
    memory_mode: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> WorkloadFile:
    """Checks a workload, with these changes, and runs nothing."""
    keys = {"platform": platform, "npu": npu, "system_config": system_config, "memory_mode": memory_mode}
    return read_changed(source, changes_of(keys, (settings or {}).items()))


def _is_compiled(path: Path) -> bool:
    """If that is plain without starting another process."""
    data = path.read_bytes() if path.is_file() and os.access(path, os.R_OK) else b""
    return is_whole_model(data) and not is_source_tflite(data)


def _source_of(network: WorkloadNetwork) -> Network | None:
    path = Path(network.path)
    # What is wrong with a missing file is for the run to say, with its place.
    is_there = path.exists() or any(parent.is_file() for parent in path.parents)
    if network.cpu_only or not (network.platform or network.npu) or not is_there or _is_compiled(path):
        return None
    return Network.of_bytes(network.path, data) if (data := source_model(path)) else None


def compile_sources(workload: WorkloadFile, vela_flags: Sequence[str], folder: Path, quiet: bool) -> Changes:
    """Compiles the source models into the folder, and returns the changes that put the results in their place."""
    sources = {task: source for task, network in workload.networks.items() if (source := _source_of(network))}
    first = first_compilations(Compiler(vela_flags), workload, sources) if sources else {}
    if not first:
        if vela_flags:
            raise Error("Vela's flags would change nothing, without a source model and a platform with an Ethos-U")
        return []
    changes: Changes = []
    with contextlib.closing(Vela()) as vela:

        @functools.cache
        def compiled(planned: Compilation) -> tuple[Path, Compilation]:
            with naming_failures(planned.network.name, vela_flags):
                data, made = planned.run(vela, planned.network.read_bytes())
            path = Path(tempfile.mkdtemp(dir=folder), f"{planned.network.path.stem}_vela.tflite")
            path.write_bytes(data)
            return path, made

        for task, planned in fitted(workload, first, lambda each: Footprint.of(compiled(each)[0])).items():
            (path, made), network = compiled(planned), workload.networks[task]
            if not quiet:
                platform = network.platform or read_board(None, network.npu).name
                log("info", f"{task}: {account_of(made, platform, network.settings)}")
            mode = network.memory_mode or made.memory_mode
            changes += [(f"tasks.{task}.network", path), (f"tasks.{task}.memory_mode", mode)]
    return changes


def refuse_outputs_over_networks(workload: WorkloadFile, outputs: Iterable[StrPath | None]) -> None:
    """The library protects the files that it reads, but it sees only what a source model was compiled to."""
    sources = [Path(network.path) for network in workload.networks.values()]
    files = [path for source in sources for path in (source, *source.parents) if path.is_file()]
    for output in filter(None, outputs):
        if Path(output).is_file() and any(map(Path(output).samefile, files)):
            raise Error(f"{os.fspath(output)}: the workload reads it, so it cannot be an output")


def _as_files(networks: Mapping[str, StrPath | bytes], folder: Path) -> Changes:
    """Tasks that are given the same bytes get the same file, so that they share its constants."""
    paths: dict[bytes, Path] = {}
    changes: Changes = []
    for task, network in networks.items():
        if not isinstance(network, str | os.PathLike):
            data = bytes(network)
            if data not in paths:
                paths[data] = folder / f"network-{len(paths)}"
                paths[data].write_bytes(data)
            network = paths[data]
        changes.append((f"tasks.{task}.network", network))
    return changes


def workload(
    source: Source,
    *,
    platform: StrPath | None = None,
    npu: str | None = None,
    system_config: str | None = None,
    memory_mode: str | None = None,
    settings: Mapping[str, Any] | None = None,
    place: Mapping[str, str] | None = None,
    figures: StrPath | None = None,
    networks: Mapping[str, StrPath | bytes] | None = None,
    vela_flags: Sequence[str] = (),
    trace: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
) -> WorkloadResult:
    """Simulates a workload file, or the same as a dict. Each argument replaces what that says.

    Source models are first compiled for their NPUs. A missed deadline is a result, and no error.
    """
    keys = {"platform": platform, "npu": npu, "system_config": system_config, "memory_mode": memory_mode}
    places = {f"place.{role}": memories for role, memories in (place or {}).items()}
    changes = changes_of(keys | {"figures": figures}, [*(settings or {}).items(), *places.items()])
    with tempfile.TemporaryDirectory(prefix="npuemu-") as scratch:
        changes += _as_files(networks or {}, Path(scratch))
        file = read_changed(source, changes)
        refuse_outputs_over_networks(file, (trace, report))
        changes += compile_sources(file, vela_flags, Path(scratch), quiet)
        answer = _call(library().npuemu_workload_run, source, changes, trace=trace, report=report)
    return WorkloadResult.of_json(answer)
