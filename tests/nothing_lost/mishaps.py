"""The command line in a process that is killed, or meddled with, at one of its steps on disk."""

import errno
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.crash.harness import ENGINES

_STEPS = {"os.rename", "os.remove", "os.link", "os.symlink", "os.mkdir", "os.rmdir", "os.chmod"}


@dataclass(frozen=True)
class Mishap:
    kind: str
    """`kill`, `full disk`, or `edit`: the user adds `line` to `file`."""
    step: int
    below: Path
    """Only steps in this folder count."""
    file: Path | None = None
    line: str = ""


def _watch(mishap, happened):
    steps = 0

    def hook(event, args):
        nonlocal steps
        is_write = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
        if not (is_write or event in _STEPS) or str(mishap.below) not in str(args[:2]):
            return
        if mishap.kind == "full disk" and not is_write:
            return
        steps += 1
        if mishap.kind == "full disk" and steps >= mishap.step:
            os.mkdir(happened) if steps == mishap.step else None
            raise OSError(errno.ENOSPC, "No space left on device")
        if steps != mishap.step:
            return
        if mishap.kind == "kill":
            os.mkdir(happened)
            os.kill(os.getpid(), signal.SIGKILL)
        file = mishap.file
        if file and file.is_file() and file.resolve() == file and file.stat().st_size < 9000:
            with file.open("a") as writer:
                writer.write(mishap.line)
            os.mkdir(happened)

    sys.addaudithook(hook)


def _main(home, root, args, has_mounts, mishap, happened):
    from gonogo.cli.main import dispatch
    from gonogo.workspace.sandbox import confine

    os.environ["GONOGO_HOME"] = str(home)
    os.chdir(root)
    with open(home.parent / "engine.log", "a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    if not has_mounts:
        confine.sandbox_problem = lambda: "none"
    if mishap:
        _watch(mishap, happened)
    raise SystemExit(dispatch(args))


def gonogo(project, args, has_mounts, mishap, happened):
    """Returns the exit code. The folder `happened` is made if the mishap does."""
    arguments = (project.home, project.root, args, has_mounts, mishap, happened)
    process = ENGINES.Process(target=_main, args=arguments)
    process.start()
    process.join(120)
    process.kill()
    log = (project.home.parent / "engine.log").read_text()
    assert process.exitcode is not None and "Traceback" not in log, log[-3000:]
    return process.exitcode
