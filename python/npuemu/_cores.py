"""How much can run at once."""

import os
import sys


def usable_cores() -> int:
    """Only Linux says which of the cores this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
