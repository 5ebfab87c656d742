import resource
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from gonogo.journal import events as ev
from gonogo.journal import store
from gonogo.journal.controls import Tell
from gonogo.journal.recorder import recording
from gonogo.journal.store import Journal, JournalError
from gonogo.spec.problems import BadInput
from tests.support.provider import calls, submits


@pytest.fixture
async def run_id(project):
    project.agent("w")
    project.serve()
    return await project.create(agent="w")


async def test_the_journal_is_readable_by_its_owner_only(tmp_path):
    async with Journal.open(tmp_path / "new") as journal:
        files = [journal.data, *journal.data.glob("journal.db*")]
        assert len(files) == 4
        assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in files)


def test_a_journal_from_a_newer_version_is_refused_and_left_alone(project, run_id):
    path = project.home / "journal.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "Upgrade gonogo" in project.cli("runs", expect=1).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("kept_bytes", [0, 4096])
def test_a_damaged_journal_says_what_to_do(project, run_id, kept_bytes):
    path = project.home / "journal.db"
    content = path.read_bytes()
    path.write_bytes(content[:kept_bytes].ljust(len(content), b"\x07"))
    assert "Move it aside" in project.cli("show", "last", expect=1).stderr


def test_an_unreadable_event_is_named(project, run_id):
    project.sql("UPDATE events SET type = 'FromTheFuture' WHERE seq = 2")
    assert "FromTheFuture" in project.cli("show", "last", expect=1).stderr


async def test_a_locked_journal_stops_the_run_before_any_call_and_loses_nothing(
    project, run_id, monkeypatch
):
    monkeypatch.setattr(store, "BUSY_TIMEOUT_S", 0.05)
    with closing(sqlite3.connect(project.home / "journal.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(JournalError, match="holds it locked"):
            await project.drive(run_id)
    assert not project.provider.requests
    assert (await project.drive(run_id)).status == "succeeded"


def test_a_disk_that_fills_stops_the_run_and_resume_finishes_it(project):
    project.agent("w")
    for number in range(30):
        project.write(f"{number}.txt", f"file {number}\n" * 1500)
    provider = project.serve(
        lambda asked: (
            calls(("read_file", {"path": f"{asked.turn}.txt"})) if asked.turn < 30 else submits()
        ),
        registry={"context_tokens": 10**6},
    )

    def no_more_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    stopped = project.cli(
        "run", "-a", "w", "Go.", "--budget", "50", preexec_fn=no_more_room, expect=1
    )
    assert "space" in stopped.stderr and 0 < len(provider.requests) < 31

    shown = project.json("resume", "last")
    assert len(provider.requests) <= 32 and shown["spent_usd"] >= float(provider.bill)


async def test_a_run_that_was_removed_under_a_view_is_named(project, run_id):
    async with Journal.open(project.places.data) as journal:
        await journal.remove(run_id)
        for reading in (journal.state(run_id), journal.blob(run_id, "digest")):
            with pytest.raises(BadInput, match="was removed"):
                await reading


async def test_a_command_applies_once(project, run_id):
    async with Journal.open(project.places.data) as journal:
        await journal.post(run_id, Tell("w", "Once."))
        for _ in range(2):
            async with recording(journal, run_id) as recorder:
                await recorder.take_commands()
                await recorder.take_commands()
                await recorder.commit()
        assert (await journal.state(run_id)).tasks["w"].inbox == ["Once."]


async def test_text_that_has_no_utf8_form_is_stored_and_time_never_runs_back(
    project, run_id, monkeypatch
):
    async with Journal.open(project.places.data) as journal, recording(journal, run_id) as recorder:
        monkeypatch.setattr("gonogo.journal.recorder.time.time", lambda: 0.0)
        recorder.emit(ev.Noted("half \ud83d"))
        await recorder.commit()
        state = await journal.state(run_id)
    assert state == recorder.state and state.notes[0].text == "half \N{REPLACEMENT CHARACTER}"
    assert state.at >= state.started_at > 0


def test_the_engine_never_loads_the_screen():
    imports = "import sys, gonogo.cli.commands.running, gonogo.engine.run.driver"
    code = f"{imports}; sys.exit('textual' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
