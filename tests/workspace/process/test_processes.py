import asyncio
import os
import subprocess
import sys
import uuid

import pytest

from gonogo.workspace.process.run import run_process, shell
from tests.support.project import wait_until
from tests.workspace.conftest import run as run_in

ENGINE = """
import asyncio, pathlib, sys
from gonogo.spec.places import Places
from gonogo.spec.config.settings import Settings
from gonogo.workspace.process.run import Command
from gonogo.workspace.run_files import RunFiles
from gonogo.workspace.workspace import Protected, Workspace
places, settings = Places.of(pathlib.Path.cwd()), Settings()
protected = Protected(places, settings, [])
files = RunFiles(places.scratch("r"), protected)
workspace = Workspace(protected, settings, lambda: files, follows=True)
say = lambda text: print(text, flush=True)
asyncio.run(workspace.run(Command(input(), 60, sys.argv[1] == "True", on_output=say)))
"""


def daemon(mark):
    program = "import os, time; os.setsid(); open('up', 'w'); time.sleep(60)"
    wait = "until [ -e up ]; do sleep .02; done; echo up"
    return f'("{sys.executable}" -c "{program}" {mark} &); {wait}'


def is_running(mark):
    return mark.encode() in subprocess.check_output(["ps", "axww", "-o", "args"])


@pytest.mark.parametrize("sandboxed", [True, False])
@pytest.mark.parametrize("end", ["exit", "timeout", "cancel", "sigkill"])
async def test_nothing_is_left(site, bubblewrap, sandboxed, end):
    mark = uuid.uuid4().hex
    command = daemon(mark) + ("" if end == "exit" else "; trap '' TERM; sleep 60")
    if end == "sigkill":
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        argv = [sys.executable, "-c", ENGINE, str(sandboxed)]
        with subprocess.Popen(argv, cwd=site.project, **pipes) as engine:
            print(command, file=engine.stdin, flush=True)
            assert engine.stdout.readline() == "up\n"
            assert is_running(mark)
            engine.kill()
        async with asyncio.timeout(10):
            while is_running(mark):
                await asyncio.sleep(0.02)
        return
    up = asyncio.Event()
    options = {"timeout_s": 2 if end == "timeout" else 60, "on_output": lambda _: up.set()}
    workspace = site.workspace()
    task = asyncio.create_task(run_in(workspace, command, sandboxed=sandboxed, **options))
    if end == "cancel":
        await up.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    else:
        assert (await task).exit_code == (0 if end == "exit" else None)
    await workspace.close()
    assert not is_running(mark)


def test_a_kill_while_the_sandbox_is_probed_leaves_nothing(tmp_path, bubblewrap, monkeypatch):
    mark = uuid.uuid4().hex
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{daemon(mark)}; sleep 60")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    probe = "from gonogo.workspace.sandbox import confine; confine.sandbox_problem()"
    with subprocess.Popen([sys.executable, "-c", probe], cwd=tmp_path) as engine:
        wait_until((tmp_path / "up").exists)
        assert is_running(mark)
        engine.kill()
    wait_until(lambda: not is_running(mark), 10)


async def run(command, **options):
    return await run_process(shell(command), cwd="/", env=os.environ, timeout_s=30, **options)


async def test_output_keeps_both_ends_of_a_flood():
    result = await run(r"printf 'first\377'; yes | head -c 20000000; echo last")
    assert result.output.startswith("first\ufffd") and result.output.endswith("last\n")
    assert len(result.output) < 300_000 < result.omitted_bytes


async def test_input_ends_and_stdout_can_be_kept_apart():
    assert (await run("cat")).exit_code == 0
    assert (await run("exit 3", stdin=b"x" * 1_000_000)).exit_code == 3
    result = await run("cat; echo err >&2", stdin=b"in", capture_stdout=True)
    assert (result.stdout, result.output) == ("in", "err\n")


async def test_a_command_that_cannot_start_says_so():
    assert "could not start" in (await run("echo \0")).output
