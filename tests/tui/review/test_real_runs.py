"""The gate's keys against the real engine, git and `deliver`."""

import asyncio
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from gonogo.cli.actions import Actions
from gonogo.journal import events as ev
from gonogo.journal.store import Journal
from gonogo.spec.places import Places
from gonogo.tui.run import editing
from tests.engine.checks.proof.proving import writes
from tests.missions.delivery import (
    CALC,
    built,
    by_item,
    creates,
    crew,
    deliver,
    lay_out,
    plans,
    step,
)
from tests.missions.test_discuss import answering
from tests.missions.test_revise import change, revising
from tests.support import shipping
from tests.support.provider import calls, says
from tests.tui.review.test_review_screen import answer, write
from tests.tui.stage import sitting


class WithoutEngines(Actions):
    async def resume(self, run_id, *, retry=False, only_answers=False):
        """The test drives the run."""
        if only_answers:
            await super().resume(run_id, only_answers=True)


@asynccontextmanager
async def attached(project, state):
    places, run = (
        Places.of(project.root),
        SimpleNamespace(id=state.id, commit=lambda: asyncio.sleep(0)),
    )
    async with (
        Journal.open(places.data) as journal,
        sitting(places, WithoutEngines(journal, places), run, (120, 40)) as user,
    ):
        yield user


@pytest.fixture
async def at_the_plan(project):
    project.stays_live = False
    lay_out(project)
    project.write("b.txt", "".join(f"row {n}\n" for n in range(40)))
    project.commit()
    reads = calls(("read_file", {"path": "b.txt"}))
    first = [reads, change("b.txt", "row 30", "new"), built()]
    b = revising(first, change("b.txt", "new", "mended"), built())
    steps = step("a", "a.txt"), step("b", "b.txt", needs=["a"])
    project.serve(crew(planner=plans(*steps), executor=by_item(a=creates("a.txt"), b=b)))
    return await project.run(mission="deliver")


async def test_a_line_comment_reaches_its_author_and_the_next_gate_shows_the_change(
    project, at_the_plan
):
    state = await project.decide(at_the_plan)
    async with attached(project, state) as user:
        await user.sees("N  Revise")
        await user.press("d", "space", "w")
        await user.sees("row 10")
        await answer(user, "N")
        await user.confirm()
        await user.sees("needs a note")
        await user.press("escape", "/", *"new", "enter")
        await user.until(lambda: user.app.screen.view.row.is_change)
        await write(user, "Say mended")
        await answer(user, "N")
        await user.confirm()
        await user.stops_seeing(" seen")
    state = await project.drive(state.id)
    assert "b.txt:31\n" in state.tasks["build/b"].revision
    assert state.tasks["build/a"].version == 1
    async with attached(project, state) as user:
        await user.sees("Review")
        await user.press("d")
        await user.sees("1/2 seen", "+ mended", "D Since you last looked")
        assert "Say mended" not in user.text
        await answer(user, "Y")
        await user.press(*"leave out a.txt", "enter")
        await user.sees("No agent would read your note")
        await user.press("escape")
        await user.press("y", at=user.app.keyboard.pressed_at + 1)
        await user.stops_seeing(" seen")
    assert (await project.drive(state.id)).status == "succeeded"
    assert "mended" in (project.root / "b.txt").read_text()


async def test_a_step_is_dropped_unless_another_needs_it(project, at_the_plan):
    async with attached(project, at_the_plan) as user:
        await user.sees("D  Drop a step")
        await user.press("D", "enter")
        await user.sees('"b" needs "a"')
        await user.press("escape", "D", "down", "enter")
        await user.sees("has yet to be approved")
    state = await project.drive(at_the_plan.id)
    assert [each["id"] for each in state.tasks["plan"].handoff.output["steps"]] == ["a"]
    assert state.pending_gates[0].opened.task == "go"


async def test_a_refused_edit_is_kept_for_the_next_try(project, at_the_plan, monkeypatch):
    edits = [("The change.", "[Less."), ("[Less.", "Less.")]
    monkeypatch.setattr(editing, "edit_text", lambda _, text, name: text.replace(*edits.pop(0)))
    async with attached(project, at_the_plan) as user:
        await user.sees("e  Edit")
        await user.press("e")
        await user.sees("The edit was not taken", "plan.yaml:")
        await user.press("enter")
        await user.sees("has yet to be approved")
    plan = (await project.drive(at_the_plan.id)).tasks["plan"]
    assert (plan.version, plan.handoff.output["scope"]) == (2, "Less.")


async def test_a_question_about_a_line_is_answered_and_leaves_the_gate(project):
    project.stays_live = False
    lay_out(project)
    project.commit()
    provider = project.serve(answering(crew(), says("It was **missing**.")))
    state = await deliver(project)
    async with attached(project, state) as user:
        await user.sees("Q  Ask")
        await user.press("d", "]", "Q")
        await user.sees("Your question about new.txt, line 1")
        await user.press(*"Why, yes or no?", "enter")
        await user.sees("┃ Why, yes or no?", "while you wait")
        after = await project.drive(state.id)
        await user.sees("It was missing.")
        await user.press("escape")
        await user.sees("0/1 seen")
    assert "new.txt:1\n    +new\nWhy, yes or no?" in provider.requests[-1].last
    assert after.gates == state.gates


async def test_a_question_does_not_resume_a_stopped_run(staged, screen, actions):
    run = staged()
    run.finish("one")
    run.emit(ev.StatusChanged("interrupted", "it was stopped"))
    await run.commit()
    run.die()
    async with screen(run) as user:
        user.app.screen.graph.chosen = "two"
        await user.press("2", "Q")
        await user.sees("two has not run")
        user.app.screen.graph.chosen = "one"
        await user.press("2", "Q", *"Why?", "enter")
        await user.until(lambda: actions.asked("answer_questions"))
    assert not actions.asked("resume")


async def test_a_commit_says_that_comments_were_not_sent(project):
    project.stays_live = False
    lay_out(project)
    project.commit()
    project.serve(crew())
    async with attached(project, await deliver(project)) as user:
        await user.sees("B  Commit")
        await user.press("d", "]", "c", *"Reword", "enter")
        await user.sees("1 comment")
        await user.press("B", at=time.monotonic() + 5)
        await user.sees("Commit?", "No agent has read your 1 comment.")


async def test_a_commit_that_ends_after_the_user_went_home_leaves_home_open(project, monkeypatch):
    async def goes_home(self, run_id, **_):
        await user.app.show_home()

    shipping.lay_out(project)
    shipping.serve(project, {"a.txt": shipping.changed(l2="run 2")})
    monkeypatch.setattr(WithoutEngines, "resume", goes_home)
    async with attached(project, await project.run("Reword a line")) as user:
        await user.sees("B  Commit")
        await user.answer("B")
        await user.sees("Commit?")
        await user.press("y", at=time.monotonic() + 5)
        await user.until(lambda: any("reword-a-line" in n.message for n in user.app._notifications))
        assert type(user.app.screen).__name__ == "Home"


async def test_a_changed_line_that_no_test_ran_is_marked(project):
    project.stays_live = False
    lay_out(project)
    project.commit()
    edited = CALC.replace("a + b", "b + a").replace("return 1", "return 2")
    project.serve({"executor": writes({"calc.py": edited})})
    async with attached(project, await project.run(mission="quick")) as user:
        await user.sees("Unproven: no test fails without the change")
        await user.press("d")
        await user.sees("▌1 untested", "+▌    return 2", "+     return b + a")
