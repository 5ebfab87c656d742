"""A go binds to exactly what its gate showed, and what a person sends is not lost."""

import os

import pytest

from gonogo.journal import events as ev
from gonogo.journal.controls import Cancel, Decide, SetBudget, Tell
from tests.support.project import events
from tests.support.provider import KEY_ENV, calls, in_turns, says, submits

pytestmark = pytest.mark.usefixtures("both_ways")
ASKS = calls(("ask_user", {"questions": [{"question": "Which?", "default": "This."}]}))


@pytest.fixture(autouse=True)
def agent(project):
    project.agent("w")


async def test_a_go_on_a_write_does_not_cover_another_place(project):
    for folder in ("shown", "other"):
        (project.root / folder).mkdir()
    link = project.root / "link"
    link.symlink_to("shown")
    project.serve(in_turns(calls(("write_file", {"path": "link/new", "content": "x"})), submits()))
    state = await project.run(agent="w")
    link.unlink()
    link.symlink_to("other")
    state = await project.decide(state)
    assert not (project.root / "other/new").exists()
    assert "other/new" in state.pending_gates[0].opened.exhibits[0].body


async def test_a_commands_change_never_overwrites_an_edit_made_while_its_gate_waited(project):
    project.write("a.txt", "old\n")
    project.serve(in_turns(calls(("shell", {"command": "echo new > a.txt"})), submits()))
    state = await project.run(agent="w", allow=["shell"])
    project.write("a.txt", "mine\n")
    while state.pending_gates:
        state = await project.decide(state)
    assert state.status == "succeeded" and project.read("a.txt") == "mine\n"


async def test_a_go_stands_for_a_count_that_the_first_release_worded_otherwise(project):
    project.mission('task = [{id = "go", gate = "Keep 2 new files?"}]')
    project.serve()
    state = await project.run()
    await project.stop_engine()
    worded = "json_set(payload, '$.prompt', 'Keep 2 new file(s)?')"
    project.sql(f"UPDATE events SET payload = {worded} WHERE type='GateOpened'")
    state = await project.decide(state)
    assert (state.status, len(state.gates)) == ("succeeded", 1)


async def test_a_go_stands_whatever_digest_its_gate_was_stored_with(project):
    project.mission('task = [{id = "go", gate = "Go?"}]')
    project.serve()
    state = await project.run()
    await project.stop_engine()
    project.sql(
        "UPDATE events SET payload = json_set(payload, '$.digest', 'old') WHERE type='GateOpened'",
    )
    state = await project.decide(await project.drive(state.id))
    assert state.status == "succeeded" and list(state.gates) == ["g1"]


async def test_a_go_on_a_delegation_that_0_1_0_asked_about_stands(project):
    project.agent("lead", delegates_to=["w (always)"])
    project.settings('[permissions]\nask = ["delegate"]')
    delegates = calls(("delegate", {"agent": "w", "brief": "Check it."}))
    project.serve({"lead": [delegates, submits()], "w": submits()})
    state = await project.run(agent="lead")
    await project.stop_engine()
    [call_id] = state.tasks["lead"].open_calls
    stored = f"payload = json_set(payload, '$.subject', 'lead:1.1.1:{call_id}')"
    project.sql(f"UPDATE events SET {stored} WHERE type='GateOpened'")
    state = await project.decide(await project.drive(state.id))
    assert state.status == "succeeded" and list(state.gates) == ["g1"]


async def test_an_answer_to_another_question_is_refused(project):
    project.mission('task = [{id = "go", gate = "Go?"}]')
    project.serve()
    state = await project.run()
    assert "something else" in await project.send(state.id, Decide("g1", "0" * 32, True))
    assert (await project.drive(state.id)).pending_gates


async def test_a_key_in_a_note_is_never_stored(project, monkeypatch):
    monkeypatch.setenv(KEY_ENV, key := "sk-test-0123456789abcdef")
    project.mission('task = [{id = "go", gate = "Go?"}, {id = "a", agent = "w", needs = ["go"]}]')
    project.serve(key=key)
    state = await project.decide(await project.run(), note=f"Use {key}.")
    assert state.gates["g1"].decision.note == f"Use [{KEY_ENV}]."
    stored = project.sql("SELECT payload FROM commands UNION SELECT payload FROM events")
    assert key not in str(stored)


async def test_a_user_with_no_name_can_decide(project, monkeypatch):
    project.mission('task = [{id = "go", gate = "Go?"}]')
    project.serve()
    state = await project.run()
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 61234)
    assert (await project.decide(state)).gates["g1"].decision.by == "uid 61234"


async def test_cancelling_a_run_that_waits_fires_run_end_once(project):
    project.settings('[[hooks]]\nevent = "run_end"\ncommand = "cat >> ended"')
    project.mission('task = [{id = "go", gate = "Go?"}]')
    project.serve()
    state = await project.run()
    await project.send(state.id, Cancel())
    await project.drive(state.id)
    assert project.read("ended").count('"status": "cancelled"') == 1


async def test_a_message_during_the_turn_that_submits_is_read_before_the_task_ends(project):
    project.agent("w", success_signals=[{"command": "true"}])
    project.settings('[permissions]\nask = ["shell"]')
    provider = project.serve(submits())
    state = await project.run(agent="w")
    assert await project.send(state.id, Tell("w", "Mind the tabs.")) is None
    while state.pending_gates:
        state = await project.decide(state)
    assert state.status == "succeeded" and "Mind the tabs." in provider.requests[-1].last


async def test_a_message_is_refused_once_an_agent_has_no_turn_left(project):
    project.agent("w", budget={"max_turns": 1})
    project.serve(in_turns(ASKS, says("Stop.")))
    state = await project.run(agent="w")
    await project.send(state.id, SetBudget(state.spent_usd))
    state = await project.decide(state)
    assert events(state, ev.Told)[-1].cause == "limit"
    assert "last turn" in await project.send(state.id, Tell("w", "One more thing."))
