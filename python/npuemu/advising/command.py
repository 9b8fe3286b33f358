"""`npuemu advise`."""

import itertools
import json
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from npuemu._console import Parser, printable, whole_number
from npuemu._files import write_whole
from npuemu.advising import RUN_OPTIONS, advise
from npuemu.advising.output import document_of, lines_of, page_of
from npuemu.errors import Error, Status


def _parser() -> Parser:
    parser = Parser(
        "advise", "Rank what you can do to make a network faster on one chip. Each is measured by doing it."
    )
    parser.add_argument("model", metavar="MODEL", help="a source .tflite file, or whatever 'npuemu run' takes")
    parser.add_argument("--platform", metavar="NAME|FILE", help="the chip, which a source model needs")
    parser.add_argument("--source", metavar="FILE", help="the source of a model that Vela has compiled")
    parser.add_argument("--vela-flags", action="append", default=[], metavar="FLAGS", help="those that you use now")
    parser.add_argument("--json", metavar="FILE", help="write the advice as JSON; - is standard output")
    parser.add_argument("--report", metavar="FILE.html", help="write it as a page")
    parser.add_argument("--models", metavar="DIR", help="write the changed models that its commands name there")
    parser.add_argument("--all", action="store_true", help="list the changes that are not offered too, and why")
    parser.add_argument(
        "-j", "--jobs", type=whole_number, metavar="N", help="changes to try at once (one for each core)"
    )
    passed_on = parser.add_argument_group("as for 'npuemu run'")
    for name, value in {"set": "KEY=VALUE", **RUN_OPTIONS}.items():
        spellings = ["-i", "--input"] if name == "input" else [f"--{name}"]
        passed_on.add_argument(*spellings, dest=name, action="append", default=[], metavar=value)
    return parser


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[str]) -> None:
    read = [Path(name) for text in inputs for name in (text, text.rpartition("@")[0])]
    for path in outputs:
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise Error(f"{path}: cannot write it: {'it is a folder' if path.is_dir() else 'its folder is missing'}")
        if path.is_file() and any(each.is_file() and path.samefile(each) for each in read):
            raise Error(f"{path}: it is an input, so it cannot be an output")
    for one, other in itertools.combinations(outputs, 2):
        if os.path.realpath(one) == os.path.realpath(other):
            raise Error(f"{one}: two outputs have this name")


def main(arguments: Sequence[str]) -> int:
    # argparse would take Vela's flags for options of ours.
    words = iter(arguments)
    given = _parser().parse_args([f"{word}={next(words, '')}" if word == "--vela-flags" else word for word in words])
    try:
        vela_flags = [flag for flags in given.vela_flags for flag in shlex.split(flags)]
    except ValueError as error:
        raise Error(f"--vela-flags: {error}") from error
    if wrong := [setting for setting in given.set if "=" not in setting]:
        raise Error(f"the setting '{wrong[0]}' is not KEY=VALUE")
    passed_on = [(name, value) for name in RUN_OPTIONS for value in getattr(given, name)]
    inputs = [*filter(None, (given.model, given.source, given.platform)), *(value for _, value in passed_on)]
    outputs = [Path(name) for name in (given.report, None if given.json == "-" else given.json) if name is not None]
    _check_outputs(outputs, inputs)
    if given.models is not None:
        Path(given.models).mkdir(parents=True, exist_ok=True)

    assessment = advise(
        given.model,
        platform=given.platform,
        source=given.source,
        settings={key: value for key, _, value in (setting.partition("=") for setting in given.set)},
        vela_flags=vela_flags,
        run_options=[f"--{name}={value}" for name, value in passed_on],
        models=given.models or ".",
        jobs=given.jobs,
        quiet=False,
    )
    models = {Path(advice.arguments[0]): advice.model for advice in assessment.advice if advice.model is not None}
    files = dict(models) if given.models is not None else {}
    _check_outputs([*outputs, *files], inputs)
    document = json.dumps(document_of(assessment), indent=1) + "\n"
    if given.json not in (None, "-"):
        files[Path(given.json)] = document.encode()
    if given.report is not None:
        files[Path(given.report)] = page_of(assessment).encode()
    for path, contents in files.items():
        write_whole(path, contents)

    lines = list(lines_of(assessment, lists_all=given.all))
    if models and given.models is None:
        lines.append("--models DIR writes the changed models that the commands name.")
    print(*map(printable, lines), sep="\n", file=sys.stderr if given.json == "-" else sys.stdout)
    if given.json == "-":
        print(document, end="")
    return Status.OK
