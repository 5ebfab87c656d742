"""Runs a program, and ends all that it started when it exits or our parent dies.

Usage: python -I -S tether.py PARENT_PID PROGRAM...

This starts before every command, so it imports as little as it can.
"""

import os
import select
import signal
import sys
import time

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
_GRACE_S = 0.5


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _start(argv: list[str]) -> int:
    if child := os.fork():
        return child
    os.setsid()
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        os.write(2, os.fsencode(f"{argv[0]}: {error.strerror}\n"))
        os._exit(127)


def _kill(pid: int, number: int) -> bool:
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parent = int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        if parent == os.getpid():
            children.append(int(name))
    return children


def _end_tree(group: int) -> None:
    """Orphans become our children, so killing children until none is left reaches daemons too."""
    _kill(-group, signal.SIGKILL)
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            killed = [pid for pid in _children() if _kill(pid, signal.SIGKILL)]
            if not killed:
                return
            for pid in killed:
                os.waitpid(pid, 0)
    except ChildProcessError:
        return


def _supervise(parent: int, argv: list[str]) -> int:
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (*_STOP_SIGNALS, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    # This only wakes the loop: it also fires when the thread that started us ends.
    _prctl(_PR_SET_PDEATHSIG, signal.SIGCHLD)
    if os.getppid() != parent:
        return 128 + signal.SIGKILL
    child, deadline = _start(argv), float("inf")
    try:
        while os.getppid() == parent and time.monotonic() < deadline:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == child:
                code = os.waitstatus_to_exitcode(status)
                return code if code >= 0 else 128 - code
            is_signalled = not pid and select.select([signals], [], [], 0.25)[0]
            if is_signalled and _STOP_SIGNALS & set(os.read(signals, 512)):
                _kill(-child, signal.SIGTERM)
                deadline = min(deadline, time.monotonic() + _GRACE_S)
        if sys.platform != "linux" and _kill(-child, signal.SIGTERM):
            # Orphans do not come to us here, so the program must end its own children.
            time.sleep(_GRACE_S)
        return 128 + signal.SIGKILL
    finally:
        _end_tree(child)


if __name__ == "__main__":
    if os.getpgrp() != os.getpid():
        # Out of our parent's group, so that a kill of that group leaves us to clear up.
        os.setsid()
    os._exit(_supervise(int(sys.argv[1]), sys.argv[2:]))
