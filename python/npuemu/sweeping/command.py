"""`npuemu sweep`."""

import contextlib
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from tqdm import tqdm

from npuemu._console import Parser, log, printable, whole_number
from npuemu.errors import Error, Status
from npuemu.sweeping import sweep
from npuemu.sweeping.measurement import Row
from npuemu.sweeping.platforms import Value
from npuemu.sweeping.points import MAX_POINTS

_ERRORS_SHOWN = 5


def _split(lists: Iterable[str]) -> list[str]:
    return [item for text in lists for item in text.split(",")]


def _values(item: str) -> Sequence[Value]:
    """A value, or FIRST:LAST:STEP."""
    if ":" not in item:
        return [item]
    try:
        first, last, step = (int(part, 0) for part in item.split(":"))
        values = range(first, last + (1 if step > 0 else -1), step)
    except ValueError as error:
        raise Error(f"'{item}' is not FIRST:LAST:STEP in whole numbers") from error
    if not values:
        raise Error(f"'{item}' steps away from its last value")
    if values[MAX_POINTS:]:
        raise Error(f"'{item}' passes the limit of {MAX_POINTS:,} points", Status.LIMIT_REACHED)
    return values


def _settings(options: Iterable[str]) -> dict[str, list[Value]]:
    settings: dict[str, list[Value]] = {}
    for option in options:
        key, _, values = option.partition("=")
        if not values:
            raise Error(f"--set {option}: write KEY=VALUE,VALUE,...")
        settings.setdefault(key.strip().lower(), []).extend(
            value for item in values.split(",") for value in _values(item)
        )
    return settings


def _places(options: Sequence[str]) -> list[str]:
    """As settings."""
    for option in options:
        role, _, memories = option.partition("=")
        if role.strip().lower() not in ("constants", "arena", "cache") or not all(map(str.strip, memories.split(","))):
            raise Error(f"--place {option}: write ROLE=MEMORY,MEMORY,..., where ROLE is constants, arena or cache")
    return [f"place.{option.strip()}" for option in options]


def _parser() -> Parser:
    parser = Parser(
        "sweep",
        "Run networks over every combination of NPUs, memory modes and platform keys. Run it again to resume.",
        "Exit status: 0, or 1 if a point failed.",
    )
    parser.add_argument("networks", nargs="+", metavar="MODEL", help="a source .tflite, or what 'npuemu run' takes")
    parser.add_argument("-o", "--output", default="sweep", metavar="DIR", help="where everything is kept (sweep)")
    for name, value, text in (
        ("--npu", "NAME,...", "sizes to compile for; also u55, u65, u85 and all (the platform's, or u55-128)"),
        ("--memory-mode", "MODE,...", "(the platform's, or Shared_Sram on U55 and else Dedicated_Sram)"),
        ("--platform", "NAME|FILE", "may be repeated (each NPU's default)"),
        ("--place", "ROLE=MEMORY,...", "an axis: where the constants, arena or cache lie, as in 'npuemu run'"),
        ("--set", "KEY=VALUE,...", "an axis; a value may be FIRST:LAST:STEP"),
    ):
        parser.add_argument(name, action="append", default=[], metavar=value, help=text)
    parser.add_argument(
        "--vela-flags", type=shlex.split, default=[], metavar="FLAGS", help="as --vela-flags='--optimise Size'"
    )
    parser.add_argument("-j", "--jobs", type=whole_number, metavar="N", help="local processes (one for each core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster instead")
    parser.add_argument(
        "--retry-failed", action="store_true", help="also run again the points that faulted or are not modelled"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="print only errors")
    return parser


def _summary(rows: Sequence[Row], folder: Path) -> list[str]:
    counts = (sum(bool(row[name]) for row in rows) for name in ("error", "pareto", "uncalibrated"))
    head = "{} points: {} failed, {} on the Pareto front, {} far outside what was calibrated".format(len(rows), *counts)
    return [head, f"table: {folder / 'sweep.csv'}", f"page: {folder / 'sweep.html'}"]


def main(arguments: Sequence[str]) -> int:
    given = _parser().parse_intermixed_args(arguments)
    if given.output in ("-", ""):
        raise Error(f"-o takes a folder's name, so it cannot be '{given.output}'")
    with contextlib.ExitStack() as stack:
        bars: list[tqdm] = []

        def show(done: int, total: int) -> None:
            if not bars:
                interval = 0.1 if sys.stderr.isatty() else 10
                bars.append(stack.enter_context(tqdm(total=total, initial=done, unit="point", mininterval=interval)))
            bars[0].update(done - bars[0].n)

        rows = sweep(
            given.networks,
            given.output,
            npus=_split(given.npu),
            memory_modes=_split(given.memory_mode),
            platforms=given.platform,
            settings=_settings([*given.set, *_places(given.place)]),
            vela_flags=given.vela_flags,
            jobs=given.jobs,
            scheduler=given.scheduler,
            retry_failed=given.retry_failed,
            progress=None if given.quiet else show,
        )
    errors = Counter(row["error"] for row in rows if row["error"])
    for message, count in errors.most_common(_ERRORS_SHOWN):
        log("error", f"{count} of the points: {message}")
    if not given.quiet:
        print(*map(printable, _summary(rows, Path(given.output))), sep="\n")
    return Status.EXPECTATION_FAILED if errors else Status.OK
