"""What a crash must not lose is on disk before its side effect begins."""

import sqlite3
from contextlib import closing

from gonogo.workspace.workspace import Workspace
from tests.support.provider import calls, in_turns, submits


def stored_types(project):
    with closing(sqlite3.connect(project.home / "journal.db")) as database:
        return [name for (name,) in database.execute("SELECT type FROM events")]


async def test_the_intent_is_on_disk_before_a_command_starts(project, monkeypatch):
    project.agent("w")
    project.serve(in_turns(calls(("shell", {"command": "true"})), submits()))
    run, stored = Workspace.run, []

    def look_then_run(*args, **options):
        stored.extend(stored_types(project))
        return run(*args, **options)

    monkeypatch.setattr(Workspace, "run", look_then_run)
    await project.run(agent="w", allow=["shell"])
    assert "ToolStarted" in stored
