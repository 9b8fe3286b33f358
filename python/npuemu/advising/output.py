"""An assessment as text, as JSON and as a page."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

from npuemu._locations import page_part
from npuemu.advising import Advice, Assessment

_MOST_OPERATORS = 10


def document_of(assessment: Assessment) -> dict[str, Any]:
    profile = assessment.profile
    rows = [vars(advice) | {"command": advice.command} for advice in assessment.advice]
    return {
        "format_version": 1,
        "model": assessment.model,
        "npu": profile.npu,
        "platform": profile.data["platform"]["name"],
        "accuracy": profile.accuracy,
        "latency_seconds": profile.latency_seconds,
        "macs": profile.counters["macs"],
        "energy_joules": profile.energy_joules,
        "energy_not_counted": profile.energy_not_counted,
        "calibration": profile.calibration,
        "overflow": assessment.overflow,
        "advice": [{key: value for key, value in row.items() if key != "model"} for row in rows],
        "cpu_operators": [dataclasses.asdict(operator) for operator in assessment.cpu_operators],
        "not_offered": [{"title": title, "reason": reason} for title, reason in assessment.not_offered],
        "not_tried": assessment.not_tried,
    }


def page_of(assessment: Assessment) -> str:
    # In a script element, only a '<' can start anything that ends it.
    data = json.dumps(document_of(assessment)).replace("<", "\\u003c")
    script = page_part("charts.js") + resources.files(__package__).joinpath("page.js").read_text(encoding="utf-8")
    return page_part("page.html").format(style=page_part("page.css"), data=data, script=script)


def _ranking(heading: str, ranked: Sequence[Advice], assessment: Assessment) -> Iterator[str]:
    now = assessment.profile
    yield from ["", heading] * bool(ranked)
    for advice in ranked:
        macs = now.counters["macs"]
        notes = [f"MACs {advice.macs / macs - 1:+.1%}"] if macs and advice.kind == "channels" else []
        if advice.energy_joules and now.energy_joules:
            notes.append(f"energy {advice.energy_joules / now.energy_joules - 1:+.1%}")
        figures = f"{-advice.saving:+7.1%}  {1e3 * advice.latency_seconds:.3f} ms  "
        yield figures + advice.title + (f" ({', '.join(notes)})" if notes else "")
        yield " " * len(figures) + advice.command


def lines_of(assessment: Assessment, *, lists_all: bool) -> Iterator[str]:
    profile, advice, operators = assessment.profile, assessment.advice, assessment.cpu_operators
    latency = profile.latency_seconds or 0
    yield f"{assessment.model} takes {1e3 * latency:.3f} ms on {profile.data['platform']['name']} with {profile.npu}."
    if assessment.overflow:
        yield f"It does not fit: {assessment.overflow}. So whatever fits is listed, even if it is slower."
    yield from _ranking("With the same outputs:", [each for each in advice if each.keeps_outputs], assessment)
    yield from _ranking("With another network:", [each for each in advice if not each.keeps_outputs], assessment)
    if operators:
        yield from [
            "",
            f"Operators on the CPU take {sum(each.seconds for each in operators) / latency:.1%} of the time:",
        ]
    for operator in operators if lists_all else operators[:_MOST_OPERATORS]:
        reason = f". Vela: {operator.reason}" if operator.reason else ""
        time = f"{operator.seconds / latency:7.1%}  {1e3 * operator.seconds:.3f} ms"
        yield f"{time}  {operator.kind} {operator.name}{reason}"
    if lists_all and assessment.not_offered:
        yield from ["", "Not offered:", *(f"  {title}: {reason}" for title, reason in assessment.not_offered)]
    others = len(assessment.not_offered)
    hint = " --all says why the others are not." if others and not lists_all else ""
    yield from ["", f"Changes tried: {len(advice) + others}. Offered: {len(advice)}.{hint}"]
    if assessment.not_tried:
        yield assessment.not_tried
    yield f"accuracy: {profile.accuracy}"
    if profile.calibration and profile.energy_joules:
        left_out = ", ".join(profile.energy_not_counted or ()) or "nothing"
        yield f"energy: {profile.calibration}; not counted: {left_out}"
