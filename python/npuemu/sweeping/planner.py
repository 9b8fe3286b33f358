"""Says what each point needs, and what its result depends on."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from npuemu._locations import shared_library
from npuemu.errors import Error
from npuemu.sweeping.compiler import Compilation, Compiler
from npuemu.sweeping.folder import Folder
from npuemu.sweeping.inputs import Inputs
from npuemu.sweeping.linking import Footprint, first_compilations, fitted, fitted_alone
from npuemu.sweeping.measurement import Run
from npuemu.sweeping.points import Network, Point, Workload, digest_of, release
from npuemu.workload_results import WorkloadFile
from npuemu.workloads import changes_of, read_changed

# Where the file that a task runs comes from. A single network is the task "".
Origins = Mapping[str, Compilation | Network]


def _texts_in(member: object) -> Iterator[str]:
    if isinstance(member, str):
        yield member
    elif isinstance(member, dict | list):
        for inner in member.values() if isinstance(member, dict) else member:
            yield from _texts_in(inner)


class Planner:
    def __init__(self, inputs: Inputs, vela_flags: Sequence[str], figures: str | None, rate_hz: float | None) -> None:
        self._inputs, self._vela_flags, self.figures, self.rate_hz = inputs, vela_flags, figures, rate_hz
        # Two builds of one release may differ, in their presets too.
        self._emulator = release(), inputs.digest(shared_library())
        self.network_at = functools.cache(lambda name: Network.at(name, inputs))
        self._footprint = functools.cache(Footprint.of)
        self._file_digest = functools.cache(self._digest_if_file)

    @functools.cached_property
    def compiler(self) -> Compiler:
        return Compiler(self._vela_flags)

    def _digest_if_file(self, name: str | None) -> str | None:
        # ST's weights may be given as FILE@ADDRESS.
        paths = (path for path in (name, name.rpartition("@")[0]) if os.path.isfile(path)) if name else ()  # noqa: PTH113
        return next((self._inputs.digest(Path(path)) for path in paths), None)

    def workload_of(self, point: Point) -> WorkloadFile:
        """With the point's changes."""
        self._file_digest(point.subject.name)
        keys = {"platform": point.platform, "npu": point.npu, "memory_mode": point.memory_mode}
        return read_changed(point.subject.name, changes_of(keys | {"figures": self.figures}, point.settings))

    def networks_of(self, file: WorkloadFile) -> dict[str, Network]:
        return {task: self.network_at(network.path) for task, network in file.networks.items()}

    def key_of(self, point: Point) -> str:
        """It holds all that the result depends on, so a changed file or release is measured again."""
        setup: object = point.npu, point.memory_mode, point.platform, sorted(point.settings), self.figures
        files = [point.platform, self.figures]
        networks = [point.subject] if isinstance(point.subject, Network) else []
        if isinstance(point.subject, Workload):
            try:
                file = self.workload_of(point)
                setup, files = file.document, list(_texts_in(file.document))
                networks = list(self.networks_of(file).values())
            except Error as error:
                return digest_of(setup, str(error))
        compiler = self.compiler.digest if any(network.is_source for network in networks) else None
        contents = [*map(self._file_digest, files), *(network.digest for network in networks)]
        return digest_of(self._emulator, point.subject.name, setup, self.rate_hz, contents, compiler)

    def plan(self, point: Point, folder: Folder) -> tuple[Run, Origins]:
        """Networks may turn out not to fit, so ask again whenever some had to be compiled."""

        def footprint_of(compilation: Compilation) -> Footprint:
            return self._footprint(folder.compiled(compilation.key))

        if isinstance(point.subject, Network):
            origin = self.compiler.compilation_of(point) if point.subject.is_source else point.subject
            if isinstance(origin, Compilation) and folder.compiled(origin.key).exists():
                origin = fitted_alone(origin, footprint_of)
            return Run(point, self.figures, self.rate_hz), {"": origin}
        file = self.workload_of(point)
        networks = self.networks_of(file)
        has_source = any(network.is_source for network in networks.values())
        compilations = first_compilations(self.compiler, file, networks) if has_source else {}
        if all(folder.compiled(compilation.key).exists() for compilation in compilations.values()):
            compilations = fitted(file, compilations, footprint_of)
        modes = {task: file.networks[task].memory_mode or each.memory_mode for task, each in compilations.items()}
        return Run(point, workload=file, memory_modes=modes), {**networks, **compilations}
