"""Finds a sweep's mistakes, and its columns, before anything is compiled or run."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from npuemu.device import Device
from npuemu.errors import Error
from npuemu.sweeping import columns
from npuemu.sweeping.planner import Planner
from npuemu.sweeping.platforms import read_board
from npuemu.sweeping.points import Network, Space
from npuemu.sweeping.question import Known
from npuemu.workload_results import WorkloadFile

# One of each family, which between them have every key.
_FAMILIES = ("ethos-u85-256", "neural-art")


@dataclass(frozen=True)
class Outline:
    """What the rows of one network or workload will have."""

    columns: tuple[str, ...]  # But for those of its axes and memories.
    known: Known
    costs: frozenset[str]  # Those of price and area that its figures give.
    has_source: bool


def refuse_flags_of_axes(vela_flags: Sequence[str]) -> None:
    for flag, axis in (("--ac", "--npu"), ("--me", "--memory-mode")):  # Vela takes abbreviations.
        if given := next((word for word in vela_flags if word.startswith(flag)), None):
            raise Error(f"Vela's {given} is set for each point; use the sweep's {axis}")


def _refuse_unknown_keys(keys: Iterable[str], platforms: Sequence[str | None]) -> None:
    """A misspelt key would fail every point, but only after all had been compiled."""
    for key in keys:
        complaints = []
        # Each platform has keys for memories of its own.
        for platform, npu in itertools.product(platforms, _FAMILIES):
            try:
                Device(npu, platform=platform, settings={key: 0}).close()
                break
            except Error as error:
                if "unknown key" in str(error):
                    complaints.append(str(error))
                elif key in str(error):
                    break  # Only the value is wrong.
        else:
            if complaints:
                raise Error(complaints[0])


def _readable_corners(space: Space, planner: Planner) -> list[WorkloadFile]:
    """One point may have an impossible value. If both ends do, the mistake is in the file or in a key."""
    files, errors = [], []
    for point in space.corners():
        try:
            planner.networks_of(file := planner.workload_of(point))
            files.append(file)
        except Error as error:
            errors.append(error)
    if not files:
        raise errors[0]
    return files


def outline_of(space: Space, planner: Planner) -> Outline:
    platforms, figures, keys = space.platforms, planner.figures, list(space.settings)
    others: list[tuple[str | None, str | None, str | None]] = []
    system_config = None
    is_network = isinstance(space.subject, Network)
    if isinstance(space.subject, Network):
        networks, own = [space.subject], [*columns.NETWORK]
    else:
        files = _readable_corners(space, planner)
        document, figures = files[0].document, files[0].figures
        networks = [network for file in files for network in planner.networks_of(file).values()]
        own = [*columns.WORKLOAD, *columns.of_tasks(document["tasks"])]
        platforms = [platform or document.get("platform") for platform in platforms]
        keys, system_config = list(document.get("set", {})), document.get("system_config")
        others = [(it.platform, it.npu, it.system_config) for it in files[0].networks.values() if it.on != "main"]
    _refuse_unknown_keys(keys, platforms)

    chips = [(platform, npu, system_config) for platform in platforms for npu in ([None] if platform else _FAMILIES)]
    boards = [read_board(platform, npu, None, (), system, figures) for platform, npu, system in chips + others]
    if figures and all(board.error for board in boards):
        raise Error(boards[0].error)
    costs = frozenset(
        name for name in ("price", "area_mm2") if any(name.removesuffix("_mm2") in each.totals for each in boards)
    )
    if figures:
        own += [*columns.OF_FIGURES, *(columns.OF_FIGURES_FOR_A_NETWORK if is_network else ())]
    memories = dict.fromkeys(name for board in boards for name in board.memories())
    names = ["network", "npu", "memory_mode", "platform", *own, *columns.of_memories(memories, not is_network)]
    absent = {*columns.JUDGED, "error", *({"price", "area_mm2"} - costs)}
    if is_network and not planner.rate_hz:
        absent |= set(columns.OF_A_RATE)
    known = {name: name not in columns.TEXT for name in names if name not in absent}
    known |= {key: not any(isinstance(value, str) for value in values) for key, values in space.settings.items()}
    return Outline(tuple(own), known, costs, any(network.is_source for network in networks))
