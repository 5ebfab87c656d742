"""`rm` and `prune` give the disk back, and never take the only copy of something unasked."""

import asyncio
import io
import os
import sqlite3
from contextlib import closing

import pytest

from gonogo.journal.lock import RunLock
from gonogo.workspace.files import FileUpdate, stamps_in
from gonogo.workspace.transaction import Transaction
from tests.support.provider import calls, submits

pytestmark = pytest.mark.usefixtures("repository")
EDIT = [
    calls(("read_file", {"path": "a.txt"})),
    calls(("write_file", {"path": "a.txt", "content": "new\n"})),
]
ISOLATED = '{id = "edit", agent = "editor", isolation = "worktree"}'


@pytest.fixture
def repository(project):
    project.agent("editor", writes=["**"])
    project.agent("reader")
    project.write("a.txt", "old\n")
    project.commit()
    project.serve({"editor": [*EDIT, submits()], "reader": submits()})


@pytest.fixture
def cli(gonogo):
    return gonogo


def run(project, **launch):
    return asyncio.run(project.run(**launch))


def ids(cli):
    return {each["id"] for each in cli("runs", "--json").json}


def unapplied(project):
    project.mission(f"task = [{ISOLATED}]")
    return run(project), "never applied"


def at_a_gate(project):
    project.mission('task = [{id = "go", gate = "Go?"}]')
    return run(project), "waits at gate g1"


def overwrote_uncommitted_work(project):
    project.write("a.txt", "mine\n")
    return run(project, agent="editor"), "what was in a.txt"


def kept_a_checkout(project):
    project.agent("editor", writes=["**"], maxTurns=2)
    project.mission(f"task = [{ISOLATED}]")
    return run(project), "a task's checkout"


def test_prune_removes_the_history_that_no_checkout_reads(project, cli):
    kept_a_checkout(project)
    cli("prune")
    assert [*project.home.glob("git-history/*/*/objects")]
    cli("prune", "--older-than", "0", "--force")
    assert not [*project.home.glob("git-history/*/*/objects")]


@pytest.mark.parametrize(
    "make", [unapplied, at_a_gate, overwrote_uncommitted_work, kept_a_checkout]
)
@pytest.mark.parametrize("command", [("rm", "last"), ("prune", "--older-than", "0")])
def test_the_only_copy_is_named_and_stays_unless_forced(project, cli, make, command):
    state, words = make(project)
    assert words in cli(*command, expect=int(command[0] == "rm")).err
    assert ids(cli) == {state.id}
    assert words in cli(*command, "--force").err
    assert not ids(cli) and not list(project.home.glob(f"*/{state.id}*"))


@pytest.mark.parametrize(("answer", "left"), [("y\n", 0), ("\n", 1), ("", 1)])
def test_a_terminal_is_asked(project, cli, monkeypatch, answer, left):
    unapplied(project)
    monkeypatch.setattr(
        "sys.stdin", type("Tty", (io.StringIO,), {"isatty": lambda _: True})(answer)
    )
    assert "[y/N]" in cli("rm", "last", expect=left).err
    assert len(ids(cli)) == left


def test_what_git_has_too_needs_no_yes(project, cli):
    run(project, agent="editor")
    cli("rm", "last")
    assert not ids(cli) and project.read("a.txt") == "new\n"


def test_prune_takes_only_old_idle_runs_and_a_dry_run_takes_none(project, cli):
    old, live, recent = (run(project, agent="reader").id for _ in range(3))
    project.sql("UPDATE runs SET updated_at = updated_at - 31 * 86400 WHERE id != ?", recent)
    litter = project.write(project.places.scratch(live) / "tasks/.trash-1/file", "")
    lock = RunLock(project.home, live)
    assert lock.acquire()
    assert f"would remove {old}" in cli("prune", "--dry-run").out
    assert ids(cli) == {old, live, recent}
    cli("prune", "--force")
    lock.release()
    assert ids(cli) == {live, recent} and litter.exists()


@pytest.mark.parametrize("made_by_release", [False, True])
def test_the_journal_shrinks_while_another_program_has_it_open(project, cli, made_by_release):
    kept, large = (run(project, agent="reader").id for _ in range(2))
    with closing(sqlite3.connect(project.home / "journal.db", isolation_level=None)) as other:
        if made_by_release:
            other.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
        other.execute("INSERT INTO blobs VALUES (?, 'd', zeroblob(20000000))", (large,))
        cli("rm", large)
        assert sum(file.stat().st_size for file in project.home.glob("journal.db*")) < 1_000_000
    assert cli("show", kept, "--json").json["status"] == "succeeded"


def test_a_journal_is_not_rewritten_under_a_live_run(project, cli):
    live, large = (run(project, agent="reader").id for _ in range(2))
    with closing(sqlite3.connect(project.home / "journal.db", isolation_level=None)) as other:
        other.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
    lock = RunLock(project.home, live)
    assert lock.acquire()
    project.sql("INSERT INTO blobs VALUES (?, 'd', zeroblob(5000000))", large)
    assert "will shrink" in cli("rm", large).err
    lock.release()
    cli("prune")
    assert (project.home / "journal.db").stat().st_size < 1_000_000


@pytest.mark.parametrize("command", [("rm", "last"), ("prune",)])
def test_a_write_that_was_cut_short_is_rolled_back(project, cli, command):
    state = run(project, agent="reader")
    write = Transaction(project.root, project.home / "files" / state.id / "writing")
    write.write([FileUpdate("a.txt", b"half\n")], stamps_in(project.root, ["a.txt"]))
    cli(*command)
    assert project.read("a.txt") == "old\n" and not list(project.root.glob(".gonogo-writing-*"))


def test_files_without_a_record_go_unless_they_are_new_or_may_be_work(project, cli):
    names = ("logs/0000000a.log", "work/0000000b/commits/HEAD", "work/0000000c/installed/x")
    log, commits, new = (project.write(project.home / name, "") for name in names)
    for path in (log, commits.parents[1]):
        os.utime(path, (0, 0))
    assert "its record is gone" in cli("prune").err
    assert [path.exists() for path in (log, commits, new)] == [False, True, True]


def test_installs_last_until_the_changes_are_applied(project, cli):
    state, _ = unapplied(project)
    layer = project.write(project.places.scratch(state.id) / "installed/.venv/1/x", "")
    cli("prune")
    assert layer.exists()
    cli("apply", "last")
    assert not layer.exists()


def test_installs_go_when_a_run_succeeds_with_nothing_to_apply(project):
    run_id = asyncio.run(project.create(agent="reader"))
    layer = project.write(project.places.scratch(run_id) / "installed/.venv/1/x", "")
    asyncio.run(project.drive(run_id))
    assert not layer.exists()


def test_a_file_that_cannot_be_read_keeps_only_its_own_run(project, cli, monkeypatch):
    def refuse(file):
        raise PermissionError(13, "Permission denied", str(file))

    edited, _ = run(project, agent="editor"), run(project, agent="reader")
    monkeypatch.setattr("gonogo.engine.files.writing.digest_at", refuse)
    cli("prune", "--older-than", "0")
    assert ids(cli) == {edited.id}
