"""`npuemu vela-config`."""

from collections.abc import Sequence

from npuemu._console import Parser
from npuemu.errors import Error, Status
from npuemu.sweeping.platforms import read_board
from npuemu.sweeping.vela_system import system_of


def main(arguments: Sequence[str]) -> int:
    parser = Parser("vela-config", "Print a platform's memories as a system for Vela's --config, as sweeps give them.")
    parser.add_argument("--platform", metavar="NAME|FILE", help="a preset or a JSON file (the NPU's default)")
    parser.add_argument("--npu", metavar="NAME", help="such as ethos-u55-128 (the platform's)")
    parser.add_argument("--memory-mode", metavar="MODE", help="(the platform's)")
    parser.add_argument("--place", action="append", default=[], metavar="ROLE=MEMORY", help="as in 'npuemu run'")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a key")
    given = parser.parse_args(arguments)
    if not (given.platform or given.npu):
        parser.error("name a --platform or an --npu")
    settings = [text.partition("=")[::2] for text in (*given.set, *(f"place.{place}" for place in given.place))]
    board = read_board(given.platform, given.npu, given.memory_mode, settings)
    if not board.npu:
        raise Error(board.error or f"{board.name} has no Ethos-U, so Vela does not compile for it")
    print(system_of(board).text(), end="")
    return Status.OK
