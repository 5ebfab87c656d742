import asyncio
import time
from decimal import Decimal

import pytest

from gonogo.engine.checks.proof.prover import Prover
from gonogo.journal import events as ev
from gonogo.journal.controls import Cancel, Decide, Discuss
from gonogo.spec.problems import BadInput
from tests.crash.harness import assert_no_process_is_left
from tests.missions import racing
from tests.missions.delivery import creates, crew, deliver, plans, shown, step, waiting_at
from tests.missions.racing import (
    BREAKS_ADD,
    RIGHT,
    UNTESTED,
    WEAKENS,
    attempt,
    leftovers,
    race,
    serve,
    wanders,
)
from tests.support.project import events
from tests.support.provider import calls, says, stall, submits

SERVER = ("shell", {"command": "sleep 600", "background": True})
GIVES_UP = submits("It cannot be done.", status="blocked", output={"checked": []})


@pytest.fixture(autouse=True)
def calculator(project):
    project.write(".gitignore", "node_modules\n__pycache__\n")
    project.write("node_modules/users", "")
    racing.set_up(project)
    project.stays_live = False


def models_asked(project):
    return [asked.model.removeprefix("test-") for asked in project.asked("executor")]


def installs(project, state):
    return [each.name for each in project.places.scratch(state.id).glob("installed/*/*/*")]


def installing(name, *arguments, more=()):
    return attempt(*arguments, first=[("shell", {"command": f"touch node_modules/{name}"}), *more])


async def test_the_right_one_wins_across_a_kill_and_the_losers_leave_nothing(project, tmp_path):
    right = installing("right", "abs(n)", (-2, 2), (-5, 5))
    wrong = installing("wrong", "2 if n == -2 else n", (-2, 2), more=[SERVER])
    killed = asyncio.Event()
    serve(project, wrong, lambda _: right if killed.is_set() else [right[0], stall()], WEAKENS)
    run_id = await project.create("Do it.", mission="quick", params={"attempts": 3})
    engine = project.spawn("resume", run_id, "--headless")
    await project.until(run_id, lambda s: "edit/1" in s.tasks and s.tasks["edit/1"].has_ended)
    await project.until(run_id, lambda s: s.tasks["edit/2"].attempt.tally.tool_calls == 5)
    engine.kill()
    engine.wait()
    killed.set()

    state = await project.drive(run_id)
    assert [each.candidate for each in state.tasks["edit"].ranking] == [
        "edit/2",
        "edit/1",
        "edit/3",
    ]
    assert "It fails edit/2's `test_calc.py::Calc::test_size_of_minus_5`" in shown(state)
    assert models_asked(project).count("fastest") == 2
    assert {write.task for write in state.written} == {"edit"}
    assert installs(project, state) == ["right"]
    await assert_no_process_is_left(tmp_path)
    assert not leftovers(project, state, "tasks")

    state = await project.decide(state)
    assert state.status == "succeeded" and "abs(n)" in project.read("calc.py")
    assert not leftovers(project, state, "spare") and not installs(project, state)
    assert project.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main"]
    assert not [*project.places.scratch(run_id).glob("commits/refs/*/*")]


async def test_another_is_taken_and_then_is_the_one_that_answers_and_revises(project):
    def second(asked):
        if "This is a question" in asked.last:
            return says("Because.")
        if "asks for a revision" in asked.last:
            return calls(("write_file", {"path": "note.md", "content": "x\n"}))
        return installing("second", "max(n, -n)")

    serve(project, installing("first", "abs(n)", (-2, 2)), second)
    state = await race(project, 2)
    first_gate = waiting_at(state)
    assert "max(n, -n)" not in shown(state) and installs(project, state) == ["first"]
    assert "max(n, -n)" in first_gate.alternatives[0].exhibits[-1].body
    take = Decide(first_gate.gate, first_gate.digest, False, "Shorter.", "edit/2")
    assert "no agent would read" in await project.send(state.id, take)

    state = await project.decide(state, go=False, choice="edit/2")
    assert waiting_at(state).prompt.startswith("Unproven") and project.read("calc.py") == racing.BUG
    assert "You took edit/2" in shown(state) and "test_size_of_minus_2(" not in shown(state)
    assert installs(project, state) == ["second"]
    assert await project.send(state.id, Decide(first_gate.gate, first_gate.digest, True))

    before = len(models_asked(project))
    assert await project.send(state.id, Discuss("ship", "Why max?")) is None
    state = await project.decide(
        await project.drive(state.id), False, choice=ev.REVISE, note="More."
    )
    assert set(models_asked(project)[before:]) == {"balanced"}
    for asked in project.asked("executor")[before:]:
        assert "max(n, -n)" in str(asked.calls)
    assert "Why max?" in project.asked("executor")[before + 1].last
    await project.decide(state)
    assert "max(n, -n)" in project.read("calc.py") and project.read("note.md") == "x\n"


async def test_a_wrap_up_keeps_a_finished_candidate_and_says_what_it_weakens(project):
    serve(project, WEAKENS, wanders)
    state = await race(project, 2, budget_usd=Decimal("0.9"))
    assert waiting_at(state).kind == "budget"
    state = await project.decide(state, go=False)
    assert state.has_unapplied_changes
    assert "edit/1 was the best to finish. It weakens" in state.notes[-1].text


async def test_a_sound_candidate_reaches_the_gate_when_the_budget_runs_out(project, monkeypatch):
    async def in_many_steps(self, commit, prove=Prover.prove, **options):
        """So that the other, which waits for room, looks between two of them."""
        proof, end = await prove(self, commit, **options), time.monotonic() + 0.5
        while time.monotonic() < end:
            await self._host.together([asyncio.sleep(0)])
        return proof

    monkeypatch.setattr(Prover, "prove", in_many_steps)
    provider = serve(project, RIGHT, wanders)
    state = await race(project, 2, budget_usd=Decimal("0.9"), unattended=True, approve=("ship",))
    assert state.tasks["edit/2"].reason == "the budget had no room for its next call"
    assert state.status == "succeeded" and "abs(n)" in project.read("calc.py")
    assert provider.bill == state.spent_usd <= Decimal("0.9")
    assert not leftovers(project, state, "tasks") and not state.notes


async def test_a_race_that_is_cancelled_and_resumed_keeps_what_had_finished(project):
    resumed = asyncio.Event()
    serve(project, creates("a.md", "Mine."), lambda _: GIVES_UP if resumed.is_set() else stall())
    run_id = await project.create("Do it.", mission="quick", params={"attempts": 2})
    async with project.live(run_id) as engine:
        await project.until(run_id, lambda s: "edit/1" in s.tasks and s.tasks["edit/1"].has_ended)
        await project.send(run_id, Cancel())
        await engine
    assert "+Mine." in project.cli("diff", run_id, "--attempt", "edit/1", expect=0).stdout
    resumed.set()
    state = await project.drive(run_id, retry=True)
    assert "+Mine." in shown(state) and models_asked(project).count("fastest") == 2
    assert "Did not finish: blocked: It cannot be done." in shown(state)


@pytest.mark.parametrize(
    ("attempts", "used"),
    [
        ((RIGHT, RIGHT, RIGHT), ["fastest"]),
        ((UNTESTED, UNTESTED, RIGHT), ["fastest", "balanced"]),
        ((GIVES_UP, BREAKS_ADD, RIGHT), ["fastest", "balanced", "deepest"]),
    ],
)
async def test_cheap_first_goes_up_only_while_the_proof_fails(project, attempts, used):
    serve(project, *attempts)
    state = await race(project, "cheap-first")
    assert [*dict.fromkeys(models_asked(project))] == used
    assert state.tasks["edit"].chosen == f"edit/{len(used)}"


async def test_with_no_finished_candidate_the_task_is_blocked_as_a_lone_agent_would_be(project):
    serve(project, GIVES_UP, GIVES_UP)
    state = await race(project, 2)
    assert (state.status, state.reason) == ("failed", "edit failed: blocked: It cannot be done.")
    assert project.asked("executor")[0].prompt == project.asked("executor")[1].prompt


async def test_each_step_of_a_plan_is_a_race_and_one_is_exchanged_under_a_later_step(project):
    def does(turns):
        return lambda asked: (
            creates("doc.md") if '"id": "doc"' in asked.prompt.split("Your item")[1] else turns
        )

    plan = plans(step("size", "calc.py", "test_calc.py"), step("doc", "doc.md", needs=["size"]))
    serve(project, does(attempt("max(n, -n)")), does(RIGHT), others=crew(planner=plan))
    state = await deliver(project, params={"attempts": 2})
    assert [state.tasks[f"build/{name}"].chosen for name in ("size", "doc")] == [
        "build/size/2",
        "build/doc/1",
    ]
    assert "The same change as build/doc/1." in shown(state)
    assert [each.id for each in waiting_at(state).alternatives] == ["build/size/1"]
    assert "several attempts (2)" in project.asked("planner")[0].prompt

    state = await project.decide(state, go=False, choice="build/size/1")
    assert len(events(state, ev.HandoffAccepted, "review")) == 2
    await project.decide(state)
    assert "max(n, -n)" in project.read("calc.py") and project.read("doc.md") == "new\n"
    assert "minus_5" not in project.read("test_calc.py")


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        ({"params": {"attempts": "0"}}, 'a number from 1 to 8, or "cheap-first", and not "0"'),
        ({"params": {"attempts": "cheap"}}, 'and not "cheap"'),
        ({"params": {"attempts": "cheap-first"}, "model": "balanced"}, "needs two models"),
    ],
)
async def test_bad_attempts_are_refused_before_any_call(project, launch, words):
    serve(project)
    with pytest.raises(BadInput, match=words):
        await project.create(mission="quick", **launch)
