"""Seeded random missions, with the invariants checked after every event of the journal."""

import asyncio
import random
import re
from collections import Counter
from decimal import Decimal

import pytest
import tomli_w

from gonogo.journal import events as ev
from gonogo.journal.fold import apply, fold
from gonogo.journal.store import Journal
from gonogo.spec.mission.graph import upstream
from tests.support.provider import calls, reset, status, submits

JOBS = 3


def random_mission(rng):
    tasks, needs = [], {}
    for number in range(rng.randint(3, 10)):
        name = f"t{number}"
        needs[name] = rng.sample(sorted(needs), rng.randint(0, min(len(needs), 3)))
        task = {"id": name, "needs": needs[name], "optional": rng.random() < 0.2}
        task |= (
            {"gate": "Go?"}
            if rng.random() < 0.2
            else {"agent": "w", "brief": f"<{name} {{{{ item }}}}>"}
        )
        if "agent" in task and rng.random() < 0.3:
            task["for_each"] = "params.items"
        if rng.random() < 0.1:
            task["when"] = "params.never"
        if needs[name] and rng.random() < 0.4:
            task |= {"send_back": rng.choice(sorted(upstream(needs, name))), "max_rounds": 1}
        tasks.append(task)
    items = [{"id": "x"}, {"id": "y", "needs": ["x"]}, {"id": "z"}]
    return tomli_w.dumps({"params": {"items": items, "never": False}, "task": tasks})


def random_model(seed):
    asked_before = Counter()

    async def script(asked):
        name = re.search(r"<t.*>", asked.prompt)[0]
        asked_before[name] += 1
        rng = random.Random(f"{seed} {name} {asked_before[name]}")
        await asyncio.sleep(rng.random() / 100)
        replies = {
            submits(): 12,
            calls(("read_file", {"path": f"{asked.turn}"})): 4,
            submits(findings=[{"title": "x is wrong", "severity": 99}]): 4,
            submits(status="blocked"): 1,
            status(400): 1,
            status(500): 1,
            reset(): 1,
        }
        return rng.choices(list(replies), list(replies.values()))[0]

    return script


def check_start(state, task):
    for need in map(state.tasks.get, task.spec.needs):
        assert need.has_ended and not need.objection
        assert need.status in ("succeeded", "skipped") or need.spec.optional
    assert task.status == "pending"


def check_history(run_id, records):
    state = fold(run_id, records[:1])
    midway = None
    for record in records[1:]:
        if isinstance(record.event, ev.TaskStarted):
            check_start(state, state.tasks[record.event.task])
        if isinstance(record.event, ev.SentBack):
            assert not any(
                call.task.partition("/")[0] in record.event.tasks
                for call in state.in_flight.values()
            )
        apply(state, record)
        assert state.spent_usd + state.reserved_usd <= state.budget_usd
        assert state.reserved_usd == sum(call.reserved_usd for call in state.in_flight.values())
        assert state.spent_usd == sum(
            t.spent_usd for t in [*state.tasks.values(), *state.retired.values()]
        )
        assert len(state.in_flight) <= JOBS
        if record.seq == len(records) // 2:
            midway = state.snapshot()
    assert midway == fold(run_id, records[: midway.seq])
    for record in records[midway.seq :]:
        apply(midway, record)
    assert midway == state


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.usefixtures("both_ways")
async def test_a_random_mission_ends_in_order_and_within_its_budget(project, seed):
    rng = random.Random(seed)
    project.agent("w", tools=["read_file"])
    project.mission(random_mission(rng))
    provider = project.serve(random_model(seed), bills_most=rng.random() < 0.5)

    state = await project.run(budget_usd=Decimal(rng.randint(1, 300)) / 100, jobs=JOBS)
    for _ in range(200):
        if state.has_ended:
            break
        is_about_work = state.pending_gates[0].opened.kind == "task"
        state = await project.decide(state, go=not is_about_work or rng.random() < 0.7)

    tasks = state.tasks.values()
    assert state.has_ended and all(task.has_ended and not task.objection for task in tasks)
    assert not state.pending_gates and not state.in_flight
    assert state.spent_usd - state.unconfirmed_usd <= provider.bill <= state.spent_usd
    undone = [
        t
        for t in tasks
        if t.status in ("failed", "cancelled") and not t.parent and not t.spec.optional
    ]
    assert not (undone and state.status == "succeeded")
    async with Journal.open(project.places.data) as journal:
        check_history(state.id, await journal.records(state.id))
