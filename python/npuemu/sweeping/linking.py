"""Compiles networks so that they fit in memory, alone or together.

Vela takes as much SRAM as helps, up to what it is offered, and knows nothing of what else lies there. Each network
first gets what it likes. If they then do not fit, those that took most are compiled again for an equal share of what
the others, the runtime and the firmware leave.
"""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from npuemu._locations import executable
from npuemu.sweeping.compiler import Compilation, Compiler
from npuemu.sweeping.points import Network, plain_value
from npuemu.workload_results import WorkloadFile

# Shares are whole numbers of this, so that more points have the same ones.
_SHARE_BYTES = 4096
# Vela's limit is a target, which it can miss by a little.
_SPARE_BYTES_A_NETWORK = 4096
# Between the buffers of networks that lie one after another.
_PADDING_BYTES_A_NETWORK = 64


@dataclass(frozen=True)
class Footprint:
    """The bytes of a compiled network's parts."""

    constants: int
    arena: int
    cache: int
    runtime: int  # Its tables lie beside the arena.

    @classmethod
    def of(cls, compiled: Path) -> "Footprint":
        """All 0 for a file that cannot be loaded, which is for its run to report."""
        text = subprocess.run([executable(), "inspect", compiled], capture_output=True, check=False).stdout
        rows = re.findall(rb"^(\S.*?)  +([\d,]+)  \S+ +0x[0-9a-f]+$", text, re.MULTILINE)

        def total(*names: bytes) -> int:
            return sum(int(size.replace(b",", b"")) for name, size in rows if name.startswith(names))

        run = [str(executable()), "run", f"--model={compiled}", "--untimed", "--quiet", "--profile=-"]
        done = subprocess.run(run, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        memories = {} if done.returncode else json.loads(done.stdout)["memories"]
        runtime = sum(memory["runtime_bytes"] for memory in memories.values())
        return cls(total(b"commands", b"constants"), total(b"arena"), total(b"fast"), runtime)

    def planned_in(self, compilation: Compilation) -> int:
        """The part of the fast memory that Vela's limit is on."""
        return self.cache if compilation.memory_mode == "Dedicated_Sram" else self.arena

    def unplanned_in(self, compilation: Compilation) -> int:
        """What else the network takes of that memory."""
        runtime = 0 if compilation.memory_mode == "Dedicated_Sram" else self.runtime
        return runtime + (self.constants if compilation.constants_are_fast else 0)


def fitted_alone(first: Compilation, footprint_of: Callable[[Compilation], Footprint]) -> Compilation:
    """The first compilation, or one with less SRAM if that leaves no room for the runtime or the constants."""
    size = first.fast_memory[1]
    if not size or first.has_users_limit():
        return first
    footprint = footprint_of(first)
    room = size - footprint.unplanned_in(first)
    is_too_large = 0 < room < min(footprint.planned_in(first), first.sram_bytes)
    return replace(first, sram_bytes=room) if is_too_large else first


def first_compilations(
    compiler: Compiler, file: WorkloadFile, networks: Mapping[str, Network]
) -> dict[str, Compilation]:
    """By task, for those that have a source model and an Ethos-U."""
    compilations = {
        task: compiler.compilation_for(
            networks[task], it.platform, it.npu, it.system_config, it.memory_mode, it.settings
        )
        for task, it in file.networks.items()
        if task in networks and networks[task].is_source and not it.cpu_only and (it.platform or it.npu)
    }
    # A cache has a size of its own. Without a limit on the arena, points that differ in SRAM share a compilation.
    return {
        task: each if each.memory_mode == "Dedicated_Sram" else replace(each, sram_bytes=0)
        for task, each in compilations.items()
        if each
    }


def _equal_share(needs: Iterable[int], room: int) -> int:
    """The most that any can have, if each that needs less gets what it needs."""
    waiting = sorted(needs)
    while len(waiting) > 1 and waiting[0] * len(waiting) <= room:
        room -= waiting.pop(0)
    return room // len(waiting)


def _taken_by_others(file: WorkloadFile, memory: str) -> int:
    streams = [each for each in file.document.get("streams", {}).values() if each["memory"].lower() == memory]
    sizes = [file.document.get("reserve", {}).get(memory, 0), *(each.get("buffer_bytes", 0) for each in streams)]
    return sum(int(plain_value(size)) for size in sizes)


def fitted(
    file: WorkloadFile, first: Mapping[str, Compilation], footprint_of: Callable[[Compilation], Footprint]
) -> dict[str, Compilation]:
    """The first compilations, but with less SRAM where they do not fit together."""
    final = dict(first)
    for memory, size in {each.fast_memory for each in first.values() if each.fast_memory[1]}:
        sharers = {task: each for task, each in first.items() if each.fast_memory == (memory, size)}
        constants = sum(footprint_of(each).constants for each in set(sharers.values()) if each.constants_are_fast)
        runtime = sum(footprint_of(each).runtime for each in sharers.values() if each.memory_mode != "Dedicated_Sram")
        room = size - _taken_by_others(file, memory) - constants - runtime
        needs: dict[str, int] = {}
        blocks: defaultdict[object, int] = defaultdict(int)  # Tasks share an arena by name, and a cache by NPU.
        for task, compilation in sharers.items():
            footprint, arena = footprint_of(compilation), file.document["tasks"][task].get("arena", "").lower()
            is_cache = compilation.memory_mode == "Dedicated_Sram"
            needs[task] = footprint.planned_in(compilation)
            block = ("cache", file.networks[task].on) if is_cache else ("arena", arena) if arena else task
            blocks[block] = max(blocks[block], needs[task])
        if sum(blocks.values()) > room - _PADDING_BYTES_A_NETWORK * (len(sharers) - 1):
            share = _equal_share(blocks.values(), room - _SPARE_BYTES_A_NETWORK * len(sharers))
            smaller = max(share // _SHARE_BYTES, 1) * _SHARE_BYTES
            final |= {task: replace(first[task], sram_bytes=smaller) for task in sharers if needs[task] > smaller}
    return final
