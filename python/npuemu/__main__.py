"""The `npuemu` command: some commands and all compiling are in Python, and the rest is the native executable's."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable

from npuemu import _vela_config_command, _workload_command
from npuemu._console import log, reserve_standard_streams
from npuemu._locations import executable
from npuemu._run_command import run_if_compiled
from npuemu.advising import command as advise
from npuemu.errors import Error, Status
from npuemu.sweeping import command as sweep
from npuemu.verification import command as verify

# One that gives no exit status leaves the work to the executable.
_COMMANDS: dict[str, Callable[[list[str]], int | None]] = {
    "advise": advise.main,
    "run": run_if_compiled,
    "sweep": sweep.main,
    "vela-config": _vela_config_command.main,
    "verify": verify.main,
    "workload": _workload_command.run_if_compiled,
}
_SUMMARIES = {
    "verify COMPILED SOURCE": "Compare a compiled network with its source model, and name the first wrong layer",
    "advise MODEL": "Rank what you can do to make a network faster on one chip, each measured by doing it",
    "sweep FILE...": "Try networks or workloads on many designs of a chip, and name the best",
    "vela-config": "Print a platform's memories as a system for Vela's --config",
}


def _overview() -> str:
    """The executable's, with our commands after its own, and without its pointer to this package."""
    text = subprocess.run([executable(), "--help"], capture_output=True, text=True, check=True).stdout
    lines = [line for line in text.splitlines() if not line.startswith("The Python package")]
    end = max(number for number, line in enumerate(lines, 1) if line.startswith("  npuemu "))
    lines[end:end] = (f"  npuemu {usage:<22} {summary}" for usage, summary in _SUMMARIES.items())
    return "\n".join(lines)


def main() -> int:
    arguments = sys.argv[1:]
    try:
        if arguments and arguments[0] in ("--help", "-h", "help"):
            print(_overview(), flush=True)
            return Status.OK
        if arguments and arguments[0] in _COMMANDS:
            reserve_standard_streams()
            # A container's first process ignores signals that it does not handle. Exiting removes temporary files.
            for number in (signal.SIGHUP, signal.SIGTERM):
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, lambda number, _: sys.exit(128 + number))
            if (status := _COMMANDS[arguments[0]](arguments[1:])) is not None:
                return status
        # Python ignores these two, and the executable would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(executable(), ["npuemu", *arguments])
    except Error as error:
        log("error", str(error))
        return error.status
    except OSError as error:
        log("error", f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return Status.BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
