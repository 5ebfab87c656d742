"""Lives in a task's sandbox, and starts its commands there.

Usage: python -I -S server.py [--sockets PATH... | --no-sockets]

Its standard input is a Unix socket.

Each request comes as a socket of its own, with one line of JSON and the descriptors that it needs.
On Linux this is process 1, which no command can kill, and with which all of them end.
Elsewhere it ends them itself.
"""

import errno
import json
import os
import select
import signal
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress

_PR_SET_DUMPABLE, _PR_SET_SECCOMP = 4, 22
_ALLOW, _FAIL = 0x7FFF0000, 0x50000
_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
"""For each machine, its name in the kernel's audit.h, and the number of socket()."""
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_MOVE_FILES, _CONNECT = 1 << 13, 1 << 16
_IS_INIT = os.getpid() == 1


def _can_signal(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


# Seatbelt lets a signal reach only its own sandbox. Our parent, outside it, shows that it does.
_IS_FENCED = sys.platform == "darwin" and os.getppid() > 1 and not _can_signal(os.getppid())


def _all_processes() -> list[int]:
    if os.path.isdir("/proc"):
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]
    import ctypes

    pids = (ctypes.c_int * 2**15)()
    return list(pids[: max(0, ctypes.CDLL(None).proc_listallpids(pids, ctypes.sizeof(pids)))])


def _send_signal(
    sessions: set[int], number: int, is_ours: Callable[[int], bool] = lambda _: False
) -> bool:
    """Returns whether any process got it."""
    reached = False
    for group in sessions:
        with suppress(OSError):
            os.killpg(group, number)
            reached = True
    # A program such as `timeout` makes a group of its own.
    for pid in _all_processes():
        with suppress(OSError):
            if pid > 1 and pid != os.getpid() and (is_ours(pid) or os.getsid(pid) in sessions):
                os.kill(pid, number)
                reached = True
    return reached


def _signal_all(running: set[int], ended: set[int], number: int) -> bool:
    # An id is given out again only once its session is empty, and is then a stranger's.
    ended -= {pid for pid in ended if _can_signal(pid)}
    return _send_signal(running | ended, number, lambda pid: _IS_FENCED and _can_signal(pid))


def _start(argv: list[str], env: dict[str, str], streams: list[int]) -> int:
    """Not posix_spawn, which in some builds of Python cannot start a session."""
    started, starting = os.pipe()
    if not (child := os.fork()):
        try:
            os.setsid()
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            for to, descriptor in enumerate(streams):
                os.dup2(descriptor, to)
            os.execve(argv[0], argv, env)
        except (OSError, ValueError) as error:
            os.write(2, os.fsencode(f"The command could not start: {error}.\n"))
        finally:
            os._exit(126)
    os.close(starting)
    with open(started, "rb") as pipe:
        pipe.read()
    return child


def _serve(
    line: socket.socket, streams: list[int], running: set[int], ended: set[int]
) -> int | None:
    """Returns the process that the request started, if it started one."""
    line.sendall(b".")
    request = json.loads(line.makefile("rb").readline())
    if "family" in request:
        with socket.socket(request["family"]) as made:
            socket.send_fds(line, [b"\n"], [made.fileno()])
    elif "signal" in request and _IS_INIT:
        os.kill(-1, request["signal"])
    elif "signal" in request:
        if _signal_all(running, ended, request["signal"]):
            line.sendall(b".")
    else:
        return _start(request["argv"], request["env"], streams)
    return None


def _fence_sockets(granted: list[str]) -> None:
    """With Landlock: no other socket that was bound outside can be connected to."""
    import ctypes

    call = ctypes.CDLL(None).syscall
    rules = call(_CREATE_RULESET, struct.pack("Q", _MOVE_FILES | _CONNECT), ctypes.c_size_t(8), 0)
    # Any rules at all forbid moves between folders, unless one allows them.
    for path, right in [("/", _MOVE_FILES), *((each, _CONNECT) for each in granted)]:
        with suppress(FileNotFoundError):
            call(_ADD_RULE, rules, 1, struct.pack("=Qi", right, at := os.open(path, os.O_PATH)), 0)
            os.close(at)
    if call(_RESTRICT_SELF, rules, 0):
        sys.exit("Landlock refused its rules")
    os.close(rules)


def _refuse_sockets() -> None:
    """With seccomp, which cannot tell one path from another. Pairs of sockets still work."""
    import ctypes

    kind, socket_call = _CALLS[os.uname().machine]
    load, is_equal, is_over, answer = 0x20, 0x15, 0x35, 0x06
    # Other kinds of call, and io_uring, could make a socket too.
    steps = [
        *[(load, 0, 0, 4), (is_equal, 0, 7, kind), (load, 0, 0, 0)],
        *[(is_over, 5, 0, 1 << 30), (is_equal, 4, 0, 425), (is_equal, 0, 2, socket_call)],
        *[(load, 0, 0, 16), (is_equal, 1, 0, socket.AF_UNIX)],
        *[(answer, 0, 0, _ALLOW), (answer, 0, 0, _FAIL | errno.EAFNOSUPPORT)],
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    if ctypes.CDLL(None).prctl(_PR_SET_SECCOMP, 2, program, 0, 0):
        sys.exit("seccomp refused its filter")


def _main() -> None:
    if "--no-sockets" in sys.argv:
        _refuse_sockets()
    if "--sockets" in sys.argv:
        _fence_sockets(sys.argv[2:])
    running: dict[int, socket.socket] = {}
    ended: set[int] = set()
    if _IS_INIT:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
        return _listen(running, ended)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        return _listen(running, ended)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # Stopped first, so that none starts another meanwhile.
        for number in (signal.SIGSTOP, signal.SIGKILL):
            _signal_all({*running}, ended, number)


def _listen(running: dict[int, socket.socket], ended: set[int]) -> None:
    control, (woken, wake) = socket.socket(fileno=0), socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, lambda *_: None)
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
                if child := _serve(line, descriptors[1:], {*running}, ended):
                    running[child] = line.dup()
                    line.sendall(b"%d\n" % child)
            for descriptor in (line.detach(), *descriptors[1:]):
                os.close(descriptor)
        if woken in ready:
            woken.recv(4096)
        with suppress(ChildProcessError):
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] in running:
                    ended.add(reaped[0])
                    code = os.waitstatus_to_exitcode(reaped[1])
                    with running.pop(reaped[0]) as line, suppress(OSError):
                        line.sendall(b"%d\n" % (code if code >= 0 else 128 - code))


if __name__ == "__main__":
    _main()
