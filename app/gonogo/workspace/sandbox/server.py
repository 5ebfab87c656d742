"""Lives in a task's sandbox, and starts its commands there.

Usage: python -I -S server.py, with a Unix socket for standard input.

Each request comes as a socket of its own, with one line of JSON and the descriptors that it needs.
On Linux this is process 1, which no command can kill, and with which all of them end.
"""

import json
import os
import select
import signal
import socket
from contextlib import suppress

_PR_SET_DUMPABLE = 4
_IS_INIT = os.getpid() == 1


def _send_signal(sessions: set[int], number: int) -> None:
    for group in sessions:
        with suppress(OSError):
            os.killpg(group, number)
    # A program such as `timeout` makes a group of its own.
    for name in os.listdir("/proc") if _IS_INIT else ():
        with suppress(OSError, ValueError):
            if os.getsid(int(name)) in sessions:
                os.kill(int(name), number)


def _serve(line: socket.socket, streams: list[int], started: set[int]) -> int | None:
    """Returns the process that the request started, if it started one."""
    request = json.loads(line.makefile("rb").readline())
    if "family" in request:
        with socket.socket(request["family"]) as made:
            socket.send_fds(line, [b"\n"], [made.fileno()])
    elif "signal" in request and _IS_INIT:
        os.kill(-1, request["signal"])
    elif "signal" in request:
        _send_signal(started, request["signal"])
    else:
        return os.posix_spawn(
            request["argv"][0],
            request["argv"],
            request["env"],
            file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(streams)],
            setsid=True,
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
    return None


def _main() -> None:
    if _IS_INIT:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    control, (woken, wake) = socket.socket(fileno=0), socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    running: dict[int, socket.socket] = {}
    started: set[int] = set()
    while True:
        ready = select.select([control, woken, *running.values()], [], [])[0]
        # The engine closes a command's socket to stop it.
        for pid in [pid for pid, line in running.items() if line in ready]:
            _send_signal({pid}, signal.SIGKILL)
            running.pop(pid).close()
        if control in ready:
            message, descriptors, _, _ = socket.recv_fds(control, 1, 4)
            if not message:
                return
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
            line = socket.socket(fileno=descriptors[0])
            with suppress(OSError, ValueError):
                if child := _serve(line, descriptors[1:], started):
                    running[child] = line.dup()
                    started.add(child)
                    line.sendall(b"%d\n" % child)
            for descriptor in (line.detach(), *descriptors[1:]):
                os.close(descriptor)
        if woken in ready:
            woken.recv(4096)
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in running:
                    code = os.waitstatus_to_exitcode(ended[1])
                    with running.pop(ended[0]) as line, suppress(OSError):
                        line.sendall(b"%d\n" % (code if code >= 0 else 128 - code))


if __name__ == "__main__":
    _main()
