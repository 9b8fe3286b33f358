"""A script that imports Vela once, which takes longer than compiling a small network, and forks for each request.

Each line of its input is a folder and Vela's arguments, in JSON. It answers each with a line: Vela's exit status.
"""

import json
import os
import signal
import sys
import traceback
from typing import NoReturn

from ethosu.vela.vela import main as vela


def _compile(folder: str, arguments: list[str], time_limit_seconds: int) -> NoReturn:
    os.chdir(folder)
    for stream, name in ((sys.stdout, "stdout"), (sys.stderr, "stderr")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT), stream.fileno())
    signal.alarm(time_limit_seconds)
    try:
        status = vela(arguments)
    except Exception:
        traceback.print_exc()
        status = 1
    # Python's own way out takes as long as a small compilation.
    sys.stdout.flush()
    os._exit(status or 0)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for line in sys.stdin:
        if not (child := os.fork()):
            _compile(*json.loads(line))
        try:
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
