"""A sweep's table and page."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path

from npuemu._files import write_whole
from npuemu._locations import page_part
from npuemu.sweeping.answer import VERDICTS, Rows
from npuemu.sweeping.measurement import Row
from npuemu.sweeping.question import Question

# The journal has these too.
_NO_COLUMNS = ("seconds", "lasting", "memories", "faults", "unpriced")


def table_of(rows: Sequence[Row]) -> list[Row]:
    """Gives each row, in place, every column that any has, such as those of another platform's memories."""
    names = dict.fromkeys(name for row in rows for name in row if name not in _NO_COLUMNS)
    for row in rows:
        cells = {name: row.get(name) for name in names}
        row.clear()
        row |= cells
    return list(rows)


def _cell(value: object) -> object:
    """A spreadsheet takes text that starts like a formula for one, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def write_table(path: Path, rows: Sequence[Row]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, cells) for cells in [[*rows[0]], *([*row.values()] for row in rows)])
    write_whole(path, text.getvalue().encode(errors="surrogateescape"))


def write_page(path: Path, rows: Rows, axes: Sequence[str], questions: Mapping[str, Question]) -> None:
    answers = {answer.network: answer for answer in rows.answers}
    studies = [
        {
            "name": name,
            "speed": question.speed,
            "objectives": [each.column for each in question.objectives],
            "front": [{"column": each.column, "maximises": each.maximises} for each in question.front],
            "limits": [vars(limit) for limit in question.limits],
            "answer": answers[name].lines if name in answers else [],
        }
        for name, question in questions.items()
    ]
    # In a script element, only a '<' can start anything that ends it.
    data = json.dumps({"axes": axes, "rows": rows, "studies": studies, "verdicts": VERDICTS}).replace("<", "\\u003c")
    script = page_part("charts.js") + resources.files(__package__).joinpath("page.js").read_text(encoding="utf-8")
    write_whole(path, page_part("page.html").format(style=page_part("page.css"), data=data, script=script).encode())
