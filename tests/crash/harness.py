"""Kills the engine at random moments, and judges the run from outside."""

import asyncio
import multiprocessing
import os
import random
import time
from collections import Counter
from contextlib import ExitStack, suppress
from decimal import Decimal
from pathlib import Path

from gonogo.journal import events as ev
from gonogo.journal.controls import Decide
from tests.crash import mission
from tests.support.project import Project, events
from tests.support.provider import NATIVE_APIS

BUDGET_USD = Decimal(100)
# Engines are forked from a process that has done the imports, so that kills fall on the work.
ENGINES = multiprocessing.get_context("forkserver")
ENGINES.set_forkserver_preload(["tests.crash.preload"])


def engine(home, root, run_id):
    from gonogo.cli.main import dispatch

    os.environ["GONOGO_HOME"] = home
    os.chdir(root)
    with open(Path(root).parent / "engine.log", "a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    raise SystemExit(dispatch(["resume", run_id, "--headless"]))


def processes_in(folder):
    """Those that work in this run's folders, as each of its commands does."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                found.append((process / "cmdline").read_bytes().replace(b"\0", b" ").decode())
    return found


async def assert_no_process_is_left(folder):
    deadline = time.monotonic() + 10
    while left := processes_in(folder):
        assert time.monotonic() < deadline, f"processes outlived the engine: {left}"
        await asyncio.sleep(0.01)


def stored_turns(state):
    """Each conversation's first message, with the number of its replies that are on record."""
    talks = (task for task in state.tasks.values() if task.conversation)
    return {task.conversation.started.prompt: task.attempt.tally.turns for task in talks}


async def play(folder, seed):
    """One run to its end: undisturbed without a seed. Returns its result and the kills."""
    os.environ["GONOGO_HOME"] = str(folder / "home")
    rng = random.Random(seed)
    with ExitStack() as stack:
        project = Project(folder / "project", stack)
        log = mission.set_up(project, NATIVE_APIS[(seed or 0) % len(NATIVE_APIS)])
        requests = project.provider.requests
        state = await project.state(await project.create(budget_usd=BUDGET_USD))
        kills, decided, patience_s = 0, set(), 0.3
        while not state.has_ended:
            stored, asked_before, seq = stored_turns(state), len(requests), state.seq
            process = ENGINES.Process(
                target=engine, args=(str(project.home), project.root, state.id)
            )
            process.start()
            process.join(None if seed is None else rng.uniform(0, patience_s))
            if process.exitcode is None:
                process.kill()
            process.join()
            assert process.exitcode in (0, 3, -9), (folder / "engine.log").read_text()[-3000:]
            kills += process.exitcode == -9
            await assert_no_process_is_left(folder)

            state = await project.state(state.id)
            # On a slow machine, or in a long step, give the next engine more time.
            patience_s = 0.3 if state.seq > seq + 6 else patience_s * 1.5
            for asked in requests[asked_before:]:
                assert asked.turn >= stored.get(asked.prompt, 0), "a stored reply was bought again"
            assert all(state.gates[gate].status == "approved" for gate in decided), "a go was lost"
            for gate in (each.opened for each in state.pending_gates):
                assert await project.send(state.id, Decide(gate.gate, gate.digest, True)) is None
                decided.add(gate.gate)
        judge(project, state, Counter(log.read_text().split()))
        return result(project, state), kills


def judge(project, state, effects):
    assert state.status == "succeeded", state.reason
    assert project.provider.bill <= state.spent_usd <= BUDGET_USD
    gates = [gate.opened for gate in state.gates.values()]
    asked = [gate for gate in gates if gate.kind != "recovery"]
    assert [gate.task for gate in asked] == ["go", "final"], asked
    for task, line in mission.EFFECTS.items():
        allowed = 1 + sum(gate.task == task for gate in gates)
        assert 1 <= effects[line] <= allowed, f"{task} ran {effects[line]} times"
    # The server alone can tell this much: no conversation ever went back to an earlier turn.
    furthest = Counter()
    for asked in project.provider.requests:
        assert asked.turn >= furthest[asked.prompt]
        furthest[asked.prompt] = asked.turn
    assert len(events(state, ev.Replied)) == 22, "each of the mission's replies is stored once"


def result(project, state):
    files = {
        str(path.relative_to(project.root)): path.read_text()
        for path in project.root.rglob("*")
        if path.is_file() and ".git" not in path.parts
    }
    return {
        "files": files,
        "tasks": {name: task.status for name, task in state.tasks.items()},
        "checked": state.tasks["check"].handoff.output,
        "failed calls": [
            each.result.text for each in events(state, ev.ToolFinished) if each.result.is_error
        ],
        "worktrees": project.git("worktree", "list").splitlines()[1:],
        "notes": state.notes,
    }
