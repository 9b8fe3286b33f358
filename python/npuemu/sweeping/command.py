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
from npuemu.sweeping.answer import Rows
from npuemu.sweeping.platforms import Value
from npuemu.sweeping.points import MAX_POINTS, plain_value
from npuemu.sweeping.sweeper import LARGEST_GRID, sweep

_ERRORS_SHOWN = 5


def _split(lists: Iterable[str]) -> list[str]:
    return [item for text in lists for item in text.split(",")]


def _values(item: str) -> Sequence[Value]:
    """A value, FIRST:LAST:STEP, or FIRST:LAST:xFACTOR."""
    if ":" not in item:
        return [item]
    multiplies = ":x" in item.lower()
    parts = [plain_value(part.lower().removeprefix("x")) for part in item.split(":")]
    numbers = [part for part in parts if isinstance(part, int)]
    if len(parts) != 3 or len(numbers) != 3 or not numbers[2] or (multiplies and (numbers[0] < 1 or numbers[2] < 2)):
        raise Error(f"'{item}' is not FIRST:LAST:STEP or FIRST:LAST:xFACTOR in whole numbers")
    first, last, step = numbers
    values: Sequence[int] = range(first, last + (1 if step > 0 else -1), step)
    if multiplies:
        values = [first * step**power for power in range(last.bit_length()) if first * step**power <= last]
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
        "Run networks or workloads over a space of NPUs and settings, and name the best point. Run it again to resume.",
        "Exit status: 0, or 1 if a point failed to run or no point meets every requirement.",
    )
    parser.add_argument(
        "networks", nargs="+", metavar="FILE", help="a workload's .json, a source .tflite, or what 'npuemu run' takes"
    )
    parser.add_argument("-o", "--output", default="sweep", metavar="DIR", help="where everything is kept (sweep)")
    for name, value, text in (
        ("--npu", "NAME,...", "sizes to compile for; also u55, u65, u85 and all (the platform's, or u55-128)"),
        ("--memory-mode", "MODE,...", "(the platform's, or Shared_Sram on U55 and else Dedicated_Sram)"),
        ("--platform", "NAME|FILE", "may be repeated (each NPU's default)"),
        ("--place", "ROLE=MEMORY,...", "an axis: where the constants, arena or cache lie, as in 'npuemu run'"),
        ("--set", "KEY=VALUE,...", "an axis; a value may be FIRST:LAST:STEP or FIRST:LAST:xFACTOR"),
        ("--objective", "[min:|max:]COLUMN", "what makes a point best; a further one breaks ties (the lowest price)"),
        ("--limit", "CONDITION", "what a point must keep, such as 'latency_ms<=5'; may be repeated"),
    ):
        parser.add_argument(name, action="append", default=[], metavar=value, help=text)
    parser.add_argument("--figures", metavar="NAME|FILE", help="of energy, area and price (a workload's own)")
    parser.add_argument("--rate", type=float, metavar="HZ", help="inferences a second that a single network must keep")
    method = parser.add_mutually_exclusive_group()
    method.add_argument("--grid", dest="search", action="store_false", default=None, help="run every point")
    method.add_argument(
        "--search", action="store_true", default=None, help=f"run only some (past {LARGEST_GRID:,} points)"
    )
    parser.add_argument("--budget", type=whole_number, metavar="N", help="search, with so many points (a tenth)")
    parser.add_argument("--seed", type=whole_number, default=0, metavar="N", help="of the search (0)")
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


def _summary(rows: Rows, folder: Path) -> list[str]:
    counts = (sum(bool(row[name]) for row in rows) for name in ("error", "pareto", "uncalibrated"))
    head = "{} points: {} failed, {} on the Pareto front, {} far outside what was calibrated".format(len(rows), *counts)
    answers = [line for answer in rows.answers if answer.best for line in ("", *answer.lines)]
    return [head, f"table: {folder / 'sweep.csv'}", f"page: {folder / 'sweep.html'}", *answers]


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
            figures=given.figures,
            rate_hz=given.rate,
            objectives=_split(given.objective),
            limits=given.limit,
            search=given.search,
            budget=given.budget,
            seed=given.seed,
            vela_flags=given.vela_flags,
            jobs=given.jobs,
            scheduler=given.scheduler,
            retry_failed=given.retry_failed,
            progress=None if given.quiet else show,
        )
    errors = Counter(row["error"] for row in rows if row["error"])
    for message, count in errors.most_common(_ERRORS_SHOWN):
        log("error", f"{count} of the points: {message}")
    skipped = Counter(row["why"] for row in rows if row["verdict"] == "not_applicable")
    for message, count in skipped.most_common(_ERRORS_SHOWN):
        log("warning", f"{count} of the points did not run: {message}")
    if not given.quiet:
        print(*map(printable, _summary(rows, Path(given.output))), sep="\n", flush=True)
    unmet = [line for answer in rows.answers if not answer.best for line in answer.lines]
    for line in unmet:
        print(printable(line), file=sys.stderr)
    has_figures = any(row["macs_per_cycle"] is not None for row in rows)
    return Status.EXPECTATION_FAILED if errors or unmet or not has_figures else Status.OK
