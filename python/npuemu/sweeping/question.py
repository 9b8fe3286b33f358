"""What a sweep is asked: the objectives that rank its points, and the limits that they must keep."""

import difflib
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from npuemu.errors import Error
from npuemu.sweeping import columns
from npuemu.sweeping.measurement import Row
from npuemu.sweeping.platforms import Value
from npuemu.sweeping.points import plain_value
from npuemu.sweeping.search import Score

_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
# Of a point that fails a requirement by nothing that can be measured.
_LEAST_SHORTFALL = 1e-9
# The name of each column that a question may use, and whether it holds numbers.
Known = Mapping[str, bool]


def _value_of(row: Row, column: str) -> Any:
    value = row.get(column)
    if value is None and column.endswith(("_used_bytes", "_load")):
        return 0  # The point does not use that memory.
    is_unlimited = value == 0 and re.fullmatch(r"(sram|ext)[._]size_bytes", column)
    return math.inf if is_unlimited else value


def text_of(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= value < math.inf else f"{value:.5g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _column(option: str, given: str, known: Known) -> str:
    names = {name.lower(): name for name in known}
    name = given.strip().lower()
    if name in names:
        return names[name]
    if name in columns.OF_FIGURES + columns.OF_FIGURES_FOR_A_NETWORK:
        rate = ", and a single network also needs --rate" if name in columns.OF_A_RATE else ""
        raise Error(f"{option}: this sweep has no {name}; that needs figures which give it, from --figures{rate}")
    guess = "".join(f"did you mean {each}? " for each in difflib.get_close_matches(name, names, 1))
    raise Error(f"{option}: there is no column '{name}'; {guess}the columns are {', '.join(known)}")


@dataclass(frozen=True)
class Objective:
    column: str
    maximises: bool = False

    @classmethod
    def parse(cls, text: str, known: Known) -> "Objective":
        direction, _, name = text.strip().lower().rpartition(":")
        if direction not in ("", "min", "max"):
            raise Error(f"--objective {text}: write COLUMN, min:COLUMN or max:COLUMN")
        column = _column(f"--objective {text}", name, known)
        if not known[column]:
            raise Error(f"--objective {text}: {column} is no number, so it can only be a limit, with = or !=")
        return cls(column, direction == "max" if direction else column in columns.MORE_IS_BETTER)

    def cost(self, row: Row) -> float:
        value = _value_of(row, self.column)
        return math.inf if value is None else -value if self.maximises else value

    def __str__(self) -> str:
        return f"{'highest' if self.maximises else 'lowest'} {self.column}"


@dataclass(frozen=True)
class Limit:
    column: str
    relation: str
    bound: Value

    @classmethod
    def parse(cls, text: str, known: Known) -> "Limit":
        if not (match := re.fullmatch(f"(.*?)({'|'.join(_RELATIONS)})([^<=>]*)", text)):
            raise Error(f"--limit {text}: write such as 'latency_ms<=5', in quotes; it may have <, <=, >, >=, = or !=")
        column, relation, bound = _column(f"--limit {text}", match[1], known), match[2], plain_value(match[3])
        if known[column] and isinstance(bound, str):
            raise Error(f"--limit {text}: '{bound}' is no number")
        if not known[column] and relation[0] in "<>":
            raise Error(f"--limit {text}: {column} is no number, so it takes only = and !=")
        return cls(column, relation, bound if known[column] else str(bound).lower())

    def fault(self, row: Row) -> tuple[str, str, float] | None:
        value = _value_of(row, self.column)
        if isinstance(self.bound, str):
            text = "" if value is None else str(value).lower()
            bound = f"ethos-{self.bound}" if self.column == "npu" and self.bound.startswith("u") else self.bound
            if _RELATIONS[self.relation](text, bound):
                return None
            return "over_limit", f"{self.column} is '{value}', against the limit {self}", 1
        if value is None:
            return _unknown(row, self.column)
        if _RELATIONS[self.relation](value, self.bound):
            return None
        excess = abs(value - self.bound) / (abs(self.bound) or 1)
        return "over_limit", f"{self.column} is {text_of(value)}, against the limit {self}", excess

    def __str__(self) -> str:
        return f"{self.column}{self.relation}{self.bound}"


def _unknown(row: Row, column: str) -> tuple[str, str, float]:
    missing = row.get("unpriced", {}).get(column)
    return "unknown", f"it has no {column}" + (f", since there is no figure for {missing}" if missing else ""), 0


@dataclass(frozen=True)
class Question:
    """The first objective decides, and each further one breaks ties. Without any, no point is the best."""

    objectives: tuple[Objective, ...]
    limits: tuple[Limit, ...]
    front: tuple[Objective, ...]  # Those of the Pareto front.
    speed: str  # The column that says how fast a point is.

    @classmethod
    def parse(
        cls,
        objectives: Iterable[str],
        limits: Iterable[str],
        known: Known,
        costs: Collection[str],
        speed: str,
        has_deadlines: bool,
    ) -> "Question":
        """`costs` are those of price and area that the figures give."""
        chosen = tuple(dict.fromkeys(Objective.parse(text, known) for text in objectives))
        bounds = tuple(Limit.parse(text, known) for text in limits)
        if chosen:
            return cls(chosen, bounds, chosen, speed)
        cost = next(([name] for name in ("price", "area_mm2") if name in costs), [])
        usual = tuple(map(Objective, [*(cost or ["macs_per_cycle", "sram_bytes"]), speed]))
        return cls(usual if cost or bounds or has_deadlines else (), bounds, usual, speed)

    def judge(self, row: Row) -> Score:
        """Gives the row its `verdict` and `why`, from its `faults` and the limits."""
        faults = [("failed", row["error"], None)] if row["error"] else list(row["faults"])
        has_figures = all(excess is not None for _, _, excess in faults)
        if has_figures:
            faults += filter(None, (limit.fault(row) for limit in self.limits))
            faults += [_unknown(row, each.column) for each in self.objectives if _value_of(row, each.column) is None]
        row["verdict"] = faults[0][0] if faults else "ok"
        row["why"] = "; ".join(dict.fromkeys(reason for _, reason, _ in faults))
        if not has_figures:
            return Score(math.inf, (math.inf,))
        shortfall = sum(max(excess or 0, _LEAST_SHORTFALL) for _, _, excess in faults)
        return Score(shortfall, tuple(objective.cost(row) for objective in self.objectives))

    def mark_front(self, rows: Sequence[Row]) -> None:
        """The points that pass, and that no other beats in one objective without losing in another."""
        front: set[tuple[float, ...]] = set()
        usable = [(tuple(each.cost(row) for each in self.front), row) for row in rows if row["verdict"] == "ok"]
        for costs, row in sorted(usable, key=operator.itemgetter(0)):
            row["pareto"] = costs in front or not any(all(map(operator.le, other, costs)) for other in front)
            if row["pareto"]:
                front.add(costs)
