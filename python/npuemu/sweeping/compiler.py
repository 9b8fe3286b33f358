"""Says how Vela is to compile a source model for a point."""

import argparse
import codecs
import configparser
import contextlib
import functools
import importlib.resources
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from npuemu.device import load
from npuemu.errors import Error, needs_extra
from npuemu.sweeping.platforms import Board, Value, read_board
from npuemu.sweeping.points import Network, Point, digest_of, plain_value, usual_mode
from npuemu.sweeping.vela import Vela, vela_release
from npuemu.sweeping.vela_system import System, arms_system, fast_memory_of, home_of, matters_to_vela, system_of

# The size of the cache in Arm's evaluation kit.
_DEDICATED_SRAM_BYTES = 384 * 1024

_of_this_thread = threading.local()


@dataclass(frozen=True)
class Compilation:
    """Points that differ only in what Vela is not told share one."""

    network: Network
    npu: str
    memory_mode: str
    sram_bytes: int  # 0 is no limit.
    flags: tuple[str, ...]
    configs: tuple[bytes, ...]
    config_names: tuple[str, ...] = field(compare=False)
    system: System | None  # None if the flags name one of those in the configs.
    release: str
    # The name and the size of the memory that `sram_bytes` is a part of, and whether the constants are there too.
    fast_memory: tuple[str, int] = field(compare=False)
    constants_are_fast: bool = field(compare=False)

    @functools.cached_property
    def key(self) -> str:
        return digest_of(self.network.digest, self.all_flags(), self.configs, self.system, self.release)

    def has_users_limit(self) -> bool:
        """Vela takes abbreviations."""
        return any(flag.startswith("--ar") for flag in self.flags)

    def all_flags(self) -> list[str]:
        own = {
            "--accelerator-config": self.npu,
            "--memory-mode": self.memory_mode,
            "--system-config": self.system and self.system.name,
            "--arena-cache-size": self.sram_bytes,
        }
        return [*(f"{flag}={value}" for flag, value in own.items() if value), *self.flags]

    def run(self, vela: Vela, source: bytes) -> tuple[bytes, "Compilation"]:
        """The compiled file, and the compilation that made it.

        Told of a very slow memory, Vela reads the weights less often where SRAM is short, but cuts them needlessly
        fine where it is not. So its plan for Arm's system is then tried too.
        """
        suffix = ".tosa" if self.network.path.suffix.lower() == ".tosa" else ".tflite"
        own = [self.system.text().encode()] if self.system else []
        made = vela.compile(source, suffix, self.all_flags(), [*self.configs, *own]), self
        if not (self.system and self.system.is_slower_than_arms()):
            return made
        rival = replace(self, system=None, flags=(f"--system-config={arms_system(self.npu)}", *self.flags))
        with tempfile.TemporaryDirectory() as scratch, contextlib.suppress(Error):  # The point's run reports it.
            (platform := Path(scratch, "system.ini")).write_bytes(own[0])
            return min(made, rival.run(vela, source), key=lambda each: self._cycles(each[0], platform))
        return made

    def _cycles(self, compiled: bytes, platform: Path) -> int:
        with load(compiled, platform=platform, memory_mode=self.memory_mode) as model:
            return model.run(*model.random_inputs()).profile.cycles


def _read_config(name: str) -> bytes:
    """Vela takes FOLDER/NAME.ini for one of its own."""
    with needs_extra("sweep"):
        own = Path(str(importlib.resources.files("ethosu.vela"))).parent / "config_files" / name
    is_own = len(Path(name).parts) == 2 and not name.startswith(".") and own.is_file()
    try:
        return (own if is_own else Path(name).expanduser()).read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise Error(f"{name}: cannot read this --config of Vela's: {error.strerror}") from error


class Compiler:
    """Says how each point is to be compiled."""

    def __init__(self, user_flags: Sequence[str]) -> None:
        # Like Vela's own, it takes abbreviations.
        parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
        parser.add_argument("--config", action="append", default=["Arm/vela.ini"])
        try:
            known, self._user_flags = parser.parse_known_args(user_flags)
        except argparse.ArgumentError as error:
            raise Error(f"--vela-flags: {error}") from error
        self._names_system = any(flag.startswith("--sy") for flag in self._user_flags)
        self._release = vela_release()
        self._given_flags = tuple(user_flags)
        self._config_names = tuple(known.config)
        self._configs = tuple(map(_read_config, known.config))
        self._sections = configparser.ConfigParser(interpolation=None)
        for name, contents in zip(known.config, self._configs, strict=True):
            try:
                self._sections.read_string(contents.decode(), name)
            except (configparser.Error, UnicodeError) as error:
                raise Error(f"{name}: it is not a configuration for Vela: {error}") from error
        self._read_board = functools.cache(read_board)
        self._with_flags = functools.cache(Compiler)
        self.digest = digest_of(self._user_flags, self._configs, self._release)

    def _configured_sram(self, memory_mode: str | None) -> int:
        section, seen = f"Memory_Mode.{memory_mode}", set()
        while section not in seen and self._sections.has_section(section):
            seen.add(section)
            if size := self._sections[section].get("arena_cache_size"):
                return int(size) if size.isdecimal() else 0
            section = self._sections[section].get("inherit", "")
        return 0

    def _sram(self, point: Point, board: Board) -> int:
        """How much Vela may use; 0 is no limit."""
        is_dedicated = point.memory_mode == "Dedicated_Sram"
        size_key = f"{fast_memory_of(board)}.size_bytes"
        if size_key in dict(point.settings):
            return board.number(size_key)
        configured = self._configured_sram(point.memory_mode)
        usual = _DEDICATED_SRAM_BYTES if is_dedicated else 0
        if usual and not (configured or point.platform or "driver.fast_memory_bytes" in dict(point.settings)):
            return usual
        given_to_driver = board.number("driver.fast_memory_bytes") if usual and not configured else 0
        return min(filter(None, (configured, board.number(size_key), given_to_driver)), default=usual)

    def _board(self, point: Point) -> Board:
        chip = point.platform, point.npu, point.memory_mode
        settings = tuple(setting for setting in point.settings if matters_to_vela(setting[0]))
        board = self._read_board(*chip, settings)
        if board.error:  # A key may need one of those that were left out.
            board = read_board(*chip, point.settings)
        if board.error:
            raise Error(board.error)
        return board

    def compilation_of(self, point: Point) -> Compilation:
        """Raises an Error if the point's platform is impossible."""
        assert isinstance(point.subject, Network) and point.npu and point.memory_mode
        board = self._board(point)
        fast = fast_memory_of(board)
        return Compilation(
            point.subject,
            point.npu,
            point.memory_mode,
            self._sram(point, board),
            tuple(self._user_flags),
            self._configs,
            self._config_names,
            None if self._names_system else system_of(board),
            self._release,
            (fast, board.number(f"{fast}.size_bytes")),
            home_of(board, "constants", "sram" if point.memory_mode == "Sram_Only" else "ext") == fast,
        )

    def compilation_for(
        self,
        network: Network,
        platform: str | None,
        npu: str | None,
        system_config: str | None,
        memory_mode: str | None,
        settings: Mapping[str, Value],
    ) -> Compilation | None:
        """From options as `run` takes them. None if they name no Ethos-U, or a platform that cannot be read."""
        board = self._read_board(platform, npu, memory_mode, (), system_config)
        if not board.npu:
            return None
        changed = {key.strip().lower(): plain_value(value) for key, value in settings.items()}
        if platform and Path(platform).suffix.lower() == ".ini":
            # Vela reads the file itself.
            system = board.name.removeprefix("System_Config.")
            chosen = {"config": Path(platform).absolute(), "system-config": system, "memory-mode": memory_mode}
            flags = (*(f"--{flag}={value}" for flag, value in chosen.items() if value), *self._given_flags)
            size = "sram.size_bytes", changed.get("sram.size_bytes", board.number("sram.size_bytes"))
            return self._with_flags(flags).compilation_of(Point(network, board.npu, board.memory_mode, None, (size,)))
        mode = board.memory_mode if memory_mode else usual_mode(board.npu, board.memory_mode)
        return self.compilation_of(Point(network, board.npu, mode, platform or board.name, tuple(changed.items())))


def compile_model(source: bytes, compilation: Compilation) -> bytes:
    """Runs in a worker, which need not see the files of the sweep, and keeps its Vela for the next time."""
    if vela_release() != compilation.release:
        raise Error(f"a worker has Vela {vela_release()}, and the sweep {compilation.release}")
    if not (hasattr(_of_this_thread, "vela") and _of_this_thread.vela.is_running()):
        _of_this_thread.vela = Vela()
    return compilation.run(_of_this_thread.vela, source)[0]
