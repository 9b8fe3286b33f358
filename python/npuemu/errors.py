"""The package's one exception."""

import enum
from collections.abc import Sequence

from npuemu.profile import Finding


class Status(enum.IntEnum):
    """Whose fault it is. Those up to 5 are the command line's exit statuses."""

    OK = 0
    EXPECTATION_FAILED = 1
    BAD_INPUT = 2
    GUEST_FAULT = 3
    NOT_MODELLED = 4
    LIMIT_REACHED = 5
    CANCELLED = 6
    TIMED_OUT = 7
    OPERATOR_FAILED = 8


class Error(Exception):
    """A failure, with the findings of the run if it ended one."""

    def __init__(self, message: str, status: int = Status.BAD_INPUT, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.status = Status(status)
        self.findings = tuple(findings)
