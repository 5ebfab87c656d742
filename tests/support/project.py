"""A user's project with a scripted provider, run through the real engine or the real command."""

import asyncio
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path
from textwrap import dedent

import yaml

from gonogo.engine.hooks import send
from gonogo.journal.controls import Decide
from gonogo.journal.fold import apply
from gonogo.journal.store import Journal
from gonogo.spec.places import Places
from gonogo.spec.run import Launch
from tests.support import forked
from tests.support.provider import Provider, calls, in_turns

GONOGO = [sys.executable, "-P", "-m", "gonogo"]
QUICK_RETRIES = "[retries]\nfirst_delay_s = 0.01\nmax_delay_s = 0.02\n"


def agent_of(asked):
    """The agent that a request is from; None for a judge, a topical check or a note."""
    found = re.search(r"^- You are ([\w.-]+)\.$", asked.system, re.MULTILINE)
    return found and found[1]


def team(scripts):
    """A script for each agent id: a function, one reply, or a list with a reply for each turn.

    The key None answers verdicts, which pass by default.
    """

    def script(asked):
        own = ({None: verdict(True)} | scripts)[agent_of(asked)]
        own = in_turns(*own) if isinstance(own, list) else own
        return own(asked) if callable(own) else own

    return script


def verdict(passes, reason="It fits."):
    return calls(("verdict", {"passes": passes, "reason": reason}))


def events(state, kind, task=None):
    """Every event of a type in the tasks' transcripts, in order."""
    tasks = [state.task(task)] if task else [*state.tasks.values(), *state.retired.values()]
    records = sorted(record for each in tasks for record in each.transcript)
    return [record.event for record in records if type(record.event) is kind]


def statuses(state):
    return {name: task.status for name, task in state.tasks.items()}


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Project:
    def __init__(self, root, stack):
        root.mkdir(parents=True)
        self.root, self._stack = root.resolve(), stack
        self.home = Path(os.environ["GONOGO_HOME"])
        self.places = Places.of(root)
        self.settings("")
        self.stays_live = None
        """Whether one engine waits through the gates. The `both_ways` fixture sets it."""
        self.driver_options = {}
        """For every engine that `drive` starts."""
        self._engines = {}

    def write(self, path, text):
        """A relative path is in the project."""
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(dedent(text))
        return target

    def read(self, path):
        return (self.root / path).read_text()

    def agent(self, name, prompt="Do the work.", **fields):
        """In the user's own configuration, which needs no trust."""
        front = yaml.safe_dump({"id": name, "use_when": f"Use when {name} is needed.", **fields})
        return self.write(self.home / "agents" / f"{name}.md", f"---\n{front}---\n{prompt}\n")

    def mission(self, text, name="m"):
        return self.write(self.home / "missions" / f"{name}.toml", text)

    def settings(self, text):
        return self.write(self.home / "settings.toml", dedent(text) + "\n" + QUICK_RETRIES)

    def serve(self, script=None, api="openai-chat", registry=None, **options):
        """`script` may be a dict for `team`. `registry` holds options for Provider.registry."""
        script = team(script) if isinstance(script, dict) else script
        self.provider = self._stack.enter_context(Provider(script, **options))
        self.write(self.home / "registry.toml", self.provider.registry(api, **registry or {}))
        return self.provider

    def asked(self, agent):
        return [asked for asked in self.provider.requests if agent_of(asked) == agent]

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.home / "journal.db", isolation_level=None)) as journal:
            return journal.execute(statement, values).fetchall()

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(
            ["git", *identity, *args], cwd=self.root, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Start")

    async def create(self, request="Do it.", **launch):
        """The mission "m" unless `launch` names another, or an agent; mission=None routes."""
        from gonogo.engine.start.launch import create, prepare
        from gonogo.engine.start.setup import Setup

        launch = launch if "agent" in launch else {"mission": "m"} | launch
        async with Journal.open(self.places.data) as journal:
            wanted = Launch(project=self.root, request=request, **launch)
            return await create(journal, await prepare(journal, Setup(self.places), wanted))

    async def run(self, request="Do it.", **launch):
        """Until the run ends or can only wait for a person."""
        return await self.drive(await self.create(request, **launch))

    async def drive(self, run_id, retry=False, **options):
        if not self.stays_live or retry or options:
            await self.stop_engine(run_id)
            return await self._drive(run_id, retry, **options)
        if (engine := self._engines.get(run_id)) and not (await self.state(run_id)).has_ended:
            since = 0
        else:
            await self.stop_engine(run_id)
            since, leave = (await self.state(run_id)).seq, asyncio.Event()
            work = self._drive(run_id, linger_s=600, interrupted=leave)
            engine = self._engines[run_id] = asyncio.create_task(work), leave
        state = await self.until(
            run_id, lambda now: engine[0].done() or (now.status == "waiting" and now.seq > since)
        )
        return await self._engines.pop(run_id)[0] if engine[0].done() else state

    async def stop_engine(self, run_id=None):
        """The one that `drive` left waiting for this run, or all of them."""
        for name in [each for each in self._engines if run_id in (each, None)]:
            engine, leave = self._engines.pop(name)
            leave.set()
            await engine

    async def _drive(self, run_id, retry=False, **options):
        from gonogo.engine.run.driver import Driver

        async with Journal.open(self.places.data) as journal:
            driver = Driver(journal, self.places, **self.driver_options | options)
            live = await driver.drive(run_id, retry=retry)
            stored = await journal.state(run_id)
        assert stored == live, "the journal must fold to the state that the engine had"
        return stored

    async def state(self, run_id):
        async with Journal.open(self.places.data) as journal:
            return await journal.state(run_id)

    async def send(self, run_id, command):
        async with Journal.open(self.places.data) as journal:
            return await send(journal, run_id, command)

    async def decide(self, state, go=True, **answer):
        """Answer the first gate that waits, and carry on."""
        await self.answer(state, state.pending_gates[0], go, **answer)
        return await self.drive(state.id)

    async def answer(self, state, gate, go=True, **answer):
        assert self.stays_live is not None, "a test that answers a gate takes `both_ways`"
        decision = Decide(gate.opened.gate, gate.opened.digest, go, **answer)
        assert await self.send(state.id, decision) is None

    async def until(self, run_id, condition):
        async with Journal.open(self.places.data) as journal:
            state = await journal.state(run_id)
            while not condition(state):
                await asyncio.sleep(0.01)
                for record in await journal.records(run_id, state.seq):
                    apply(state, record)
        return state

    @asynccontextmanager
    async def live(self, run_id):
        """An engine that stays while it waits, as a detached one does. Leaving interrupts it."""
        leave = asyncio.Event()
        engine = asyncio.create_task(self.drive(run_id, linger_s=600, interrupted=leave))
        try:
            yield engine
        finally:
            leave.set()
            await engine

    def cli(self, *args, expect=None, **options):
        """With `options` for `subprocess.run`, it also gets an interpreter of its own."""
        words = [*map(str, args)]
        if options:
            options = {"cwd": self.root, "stdin": subprocess.DEVNULL} | options
            done = subprocess.run([*GONOGO, *words], **options, capture_output=True, text=True)
        else:
            done = forked.run(words, self.root)
        assert "Traceback" not in done.stderr, done.stderr
        assert expect is None or done.returncode == expect, done.stderr + done.stdout
        return done

    def json(self, *args, expect=0):
        return json.loads(self.cli(*args, "--json", expect=expect).stdout)

    def spawn(self, *args):
        """The command in the background. It is killed when the test ends."""
        process = subprocess.Popen(
            [*GONOGO, *map(str, args)],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process
