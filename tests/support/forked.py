"""The command in a process of its own, forked from one that has already imported the engine.

Those imports are most of a short command's time. The command line's own are left to the command.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from tempfile import TemporaryFile

IMPORTED = """
    aiosqlite anyio._backends._asyncio httpcore2 openai pydantic.main tomllib yaml
    gonogo.engine.run.driver gonogo.engine.run.mission gonogo.engine.runners.agent.loop
    gonogo.engine.start.launch gonogo.workspace.run_files gonogo.workspace.sandbox.terminal
"""


@cache
def _line_to_parent(read_at_start):
    """One parent for each set of the variables that Python reads as it starts."""
    line, far_end = socket.socketpair()
    with far_end:
        argv = [sys.executable, "-P", __file__, str(far_end.fileno())]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        parent = subprocess.Popen(argv, cwd="/", pass_fds=[far_end.fileno()], **streams)
    atexit.register(lambda: (line.close(), parent.wait()))
    return line


def run(args, cwd):
    """As `subprocess.run`, with no input and with text captured."""
    early = ("PYTHON", "LANG", "LC_", "TZ")
    line = _line_to_parent(frozenset(e for e in os.environ.items() if e[0].startswith(early)))
    own, far_end = socket.socketpair()
    with own, own.makefile() as said, TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        with far_end:
            socket.send_fds(line, [b"."], [far_end.fileno(), out.fileno(), err.fileno()])
        own.sendall(json.dumps([args, str(cwd), dict(os.environ)]).encode() + b"\n")
        child = int(said.readline())
        try:
            code = int(said.readline())
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(args, code, out.read(), err.read())


def _serve(line):
    """One command at a time. Returns only in a child, which is set up as a new command is."""
    while descriptors := socket.recv_fds(line, 1, 3)[1]:
        with socket.socket(fileno=descriptors[0]) as asker, asker.makefile() as request:
            sys.argv[1:], cwd, env = json.loads(request.readline())
            child = os.fork()
            for to, descriptor in enumerate(descriptors[1:], 1):
                if not child:
                    os.dup2(descriptor, to)
                os.close(descriptor)
            if not child:
                os.chdir(cwd)
                os.environ.clear()
                os.environ.update(env)
                return
            with suppress(OSError):
                asker.sendall(b"%d\n" % child)
                asker.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


if __name__ == "__main__":
    gc.disable()
    for name in IMPORTED.split():
        import_module(name)
    gc.freeze()
    gc.enable()
    with socket.socket(fileno=int(sys.argv[1])) as line:
        _serve(line)
    runpy.run_module("gonogo", run_name="__main__")
