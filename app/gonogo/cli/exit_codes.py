from enum import IntEnum


class ExitCode(IntEnum):
    SUCCEEDED = 0
    FAILED = 1
    BAD_INPUT = 2
    WAITING = 3
    FINDINGS = 4
    INTERRUPTED = 130
