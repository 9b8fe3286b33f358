"""The `npuemu` command, which hands over to the native executable."""

import os
import signal
import sys

from npuemu._locations import executable
from npuemu.errors import Error


def main() -> int:
    arguments = sys.argv[1:]
    try:
        # Python ignores these two, and the executable would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(executable(), ["npuemu", *arguments])
    except Error as error:
        print(f"npuemu: error: {error}", file=sys.stderr)
        return error.status


if __name__ == "__main__":
    sys.exit(main())
