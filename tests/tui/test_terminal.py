import asyncio
import os
import shlex
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support import shipping
from tests.support.programs import missing, require
from tests.support.project import wait_until
from tests.support.provider import submits

MISSION = """
use_when = "Use when testing."
[[task]]
id = "plan"
agent = "planner"
[[task]]
id = "go"
gate = "Build this plan?"
needs = ["plan"]
[[task]]
id = "build"
agent = "builder"
needs = ["go"]
[[task]]
id = "ship"
gate = "Ship it?"
needs = ["build"]
"""


class Terminal:
    """A tmux server of its own, with the installed command in its one window."""

    def __init__(self, name, folder, *arguments):
        command = Path(sys.executable).with_name("gonogo")
        if not command.exists():
            missing("the gonogo command beside this Python")
        self._tmux = [require("tmux"), "-u", "-f", os.devnull, "-L", f"gonogo-{os.getpid()}-{name}"]
        script = f'{shlex.join([str(command), *arguments])}; echo "exit code $?"; read line'
        self._ask("new-session", "-d", "-x", "80", "-y", "24", "-c", folder, "sh", "-c", script)

    def _ask(self, *arguments):
        return subprocess.run([*self._tmux, *arguments], capture_output=True, text=True).stdout

    def sees(self, *texts):
        try:
            wait_until(lambda: all(text in self._ask("capture-pane", "-p") for text in texts))
        except AssertionError:
            pytest.fail(f"{texts} never showed:\n{self._ask('capture-pane', '-p')}")

    def title(self):
        return self._ask("display-message", "-p", "#{pane_title}").strip()

    def press(self, *keys):
        self._ask("send-keys", *keys)

    def approves(self, prompt):
        self.sees(prompt)

        def is_answered():
            self.press("y")
            time.sleep(0.4)
            return "GO / NO-GO" not in self._ask("capture-pane", "-p")

        wait_until(is_answered)

    @contextmanager
    def hidden_behind_a_client(self):
        """Attaches a terminal that shows another window, and yields a reader of all it got."""
        ours, theirs = os.openpty()
        os.set_blocking(ours, False)
        got = bytearray()

        def received():
            with suppress(BlockingIOError):
                got.extend(os.read(ours, 65536))
            return got

        self._ask("new-window", "cat")
        env = os.environ | {"TERM": "xterm-256color", "TMUX": ""}
        client = subprocess.Popen([*self._tmux, "attach"], stdin=theirs, stdout=theirs, env=env)
        try:
            wait_until(lambda: received() and self._ask("list-clients"))
            yield received
        finally:
            client.kill()
            client.wait()
            os.close(ours)
            os.close(theirs)

    def close(self):
        self._ask("kill-server")


@pytest.fixture
def terminal(project):
    opened = []

    def open_terminal(*arguments):
        opened.append(Terminal(len(opened), project.root, *arguments))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.close()
    # Should the test fail half way, this ends the engine.
    project.cli("cancel", "last")


def test_a_run_outlives_its_terminal_and_is_attached_finished_and_replayed(project, terminal):
    may_finish = threading.Event()

    async def builder(asked):
        await asyncio.to_thread(may_finish.wait, 60)
        return submits("Built while nobody watched.")

    project.agent("planner")
    project.agent("builder")
    project.mission(MISSION)
    project.serve({"planner": submits("Two small steps."), "builder": builder})

    first = terminal("run", "-m", "m", "Cap the backoff")
    first.sees("Build this plan?", "Two small steps.")
    assert first.title() == "◆ 1 gate waiting · m · gonogo"
    first.approves("Build this plan?")
    wait_until(lambda: project.asked("builder"))
    first.close()
    may_finish.set()
    wait_until(lambda: "Ship it?" in project.cli("gates").stdout)

    second = terminal("attach", "last")
    second.sees("Built while nobody watched.")
    second.approves("Ship it?")
    second.sees("✓ succeeded")
    second.press("q")
    second.sees("exit code 0")

    third = terminal("replay", "last")
    third.sees("REPLAY")
    third.press("0", "]")
    third.sees("Build this plan?", "○ build")
    third.press("$")
    third.sees("✓ succeeded")
    assert (len(project.asked("planner")), len(project.asked("builder"))) == (1, 1)


def test_a_gate_reaches_the_terminal_outside_tmux_from_a_hidden_window(project, terminal):
    may_finish = threading.Event()

    async def planner(asked):
        await asyncio.to_thread(may_finish.wait, 60)
        return submits()

    project.agent("planner")
    project.agent("builder")
    project.mission(MISSION)
    project.serve({"planner": planner})
    inner = terminal("run", "-m", "m", "Cap the backoff")
    inner.sees("waiting for the model")
    with inner.hidden_behind_a_client() as received:
        may_finish.set()
        code = "\x1b]777;notify;gonogo: a gate waits;Build this plan? · Cap the backoff\x1b\\"
        wait_until(lambda: code.encode() in received())


def test_a_key_at_the_last_gate_shows_a_commit_and_then_makes_it(project, terminal):
    shipping.lay_out(project)
    shipping.serve(project, {"a.txt": shipping.changed(l2="run 2")})
    screen = terminal("run", "-m", "m", "Reword a line")
    screen.sees("Apply?", "B  Commit")
    screen.press("B")
    screen.sees("Commit on the new branch reword-a-line", "run 2")
    assert not project.git("branch", "--list", "reword-a-line")
    wait_until(lambda: screen.press("y") or project.git("branch", "--list", "reword-a-line"))
    screen.sees("Succeeded", "on the branch reword-a-line")
    assert "+run 2" in project.git("show", "reword-a-line")
    assert project.read("a.txt") == shipping.LINES
