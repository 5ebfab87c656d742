"""A journal of each released format opens whole, and its runs go on."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from gonogo.journal.codec import encode
from gonogo.journal.memory import gone_projects, stored
from gonogo.journal.migrations import STEPS
from gonogo.journal.store import Journal
from gonogo.workspace.files import digest

RELEASED = Path(__file__).parent / "released"


def holds(now, then):
    """Later versions may add fields, and never lose or change one."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture(params=range(1, len(STEPS) + 1))
def shown(request, project):
    shutil.copy(RELEASED / f"format-{request.param}.db", project.home / "journal.db")
    return json.loads((RELEASED / f"format-{request.param}.json").read_text())


async def test_every_event_and_file_is_read_back(project, shown):
    rows = project.sql("SELECT run, seq, type, payload FROM events")
    async with Journal.open(project.home) as journal:
        records = {run["id"]: await journal.records(run["id"]) for run in shown}
        for run_id, seq, name, payload in rows:
            name_now, payload_now = encode(records[run_id][seq - 1].event)
            assert name_now == name and holds(json.loads(payload_now), json.loads(payload))
        finished = await journal.state(shown[-1]["id"])
        for write in finished.written:
            assert digest(await journal.blob(finished.id, write.after)) == write.after
    assert finished.written and len({name for _, _, name, _ in rows}) > 30


async def test_a_run_read_without_its_calls_has_the_same_work(project, shown):
    def work(state):
        gates = [gate.opened for gate in state.pending_gates]
        return state.status, gates, state.written, state.has_unapplied_changes

    async with Journal.open(project.home) as journal:
        for run in shown:
            whole, quick = [await journal.state(run["id"], calls=each) for each in (True, False)]
            assert work(quick) == work(whole) and not quick.calls_made


async def test_a_stored_note_is_read_back(project):
    shutil.copy(RELEASED / "format-3.db", project.home / "journal.db")
    async with Journal.open(project.home) as journal:
        [folder] = await gone_projects(journal)
        [(note, _, _)] = await stored(journal, replace(project.places, project=folder))
    assert (note.text, note.passages[0].line_in(b"hello")) == ("It greets.", 1)


def test_its_runs_show_as_they_did_and_a_waiting_one_goes_on(project, shown):
    for run in shown:
        assert holds(project.json("show", run["id"]), run)
    waiting = shown[0]["id"]
    project.cli("approve", waiting, "go", expect=0)
    assert project.json("resume", waiting, "--project", project.root)["status"] == "succeeded"
