"""`prune` and `rm` clear what release 0.1 left in a repository, and nothing of the user's."""

import asyncio
import subprocess

import pytest

from gonogo.journal.lock import RunLock
from tests.journal.released import story
from tests.journal.released.make_deliver import WAITING
from tests.journal.released.test_deliver_runs import files, restore, stops  # noqa: F401
from tests.missions.delivery import require_sandbox


@pytest.fixture
def cli(gonogo):
    return gonogo


@pytest.fixture
def left_at(project, stops):  # noqa: F811
    return lambda stop: restore(project, stops / stop)["shown"]["id"]


def branches(project):
    return project.git("for-each-ref", "--format=%(refname:short)", "refs/heads/gonogo").split()


def collect_garbage(project):
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")


@pytest.mark.parametrize("stop", ["amendment-pending", "apply-pending"])
def test_a_kept_run_goes_on_without_its_branch_and_worktrees(project, cli, left_at, stop):
    require_sandbox()
    run_id = left_at(stop)
    cli("prune")
    assert not branches(project) and len(project.git("worktree", "list").splitlines()) == 1
    assert not (project.places.scratch(run_id) / "copies").exists()
    collect_garbage(project)
    assert not project.git("log", "--all", "--oneline", "--", "notes.txt")
    while gates := cli("gates", "last", "--json").json:
        cli("approve", "last", gates[0]["id"])
        cli("resume", "last", expect=0 if gates[0]["task"] == "ship" else WAITING)
    assert files(project) == story.AFTER
    cli("undo", "last")
    assert files(project) == story.BEFORE
    cli("apply", "last")
    assert files(project) == story.AFTER


def test_rm_asks_and_then_leaves_nothing(project, cli, left_at):
    run_id = left_at("amendment-pending")
    assert "a task's checkout" in cli("rm", run_id, expect=1).err
    assert branches(project)
    cli("rm", run_id, "--force")
    assert not branches(project) and len(project.git("worktree", "list").splitlines()) == 1
    assert not project.places.scratch(run_id).exists() and files(project) == story.BEFORE


def test_a_follow_up_gets_the_commits_of_the_run_that_is_removed(project, cli, left_at):
    run_id = left_at("apply-pending")
    project.mission('task = [{id = "ship", gate = "Apply?", apply = true}]')
    follow_up = asyncio.run(project.create(after=run_id))
    cli("rm", run_id, "--force")
    assert not branches(project)
    collect_garbage(project)
    cli("resume", follow_up, expect=WAITING)
    cli("approve", follow_up, "ship")
    cli("resume", follow_up)
    assert project.read("calc.py") == story.AFTER["calc.py"]


def checks_it_out(project, branch):
    project.git("worktree", "add", "-q", str(project.root.with_name("other")), branch)


def commits_on_it(project, branch):
    commit = project.git("commit-tree", "-m", "Mine", "-p", branch, f"{branch}^{{tree}}")
    project.git("branch", "-f", branch, commit.strip())


def branches_off(project, branch):
    project.git("branch", "mine", f"{branch}~1")


@pytest.mark.parametrize("use", [checks_it_out, commits_on_it, branches_off])
def test_a_branch_that_the_user_has_used_stays_even_when_forced(project, cli, left_at, use):
    branch = f"gonogo/{left_at('applied')}"
    use(project, branch)
    project.git("branch", "gonogo/my-idea")
    assert f"Left the branch {branch}" in cli("prune", "--older-than", "0", "--force").out
    assert branches(project) == [branch, "gonogo/my-idea"]


def test_a_worktree_that_the_user_works_in_stays_even_when_forced(project, cli, left_at):
    run_id = left_at("amendment-pending")
    [pointer] = project.places.scratch(run_id).glob("trees/*/.git")
    project.git("-C", str(pointer.parent), "switch", "-qc", "mine")
    cli("rm", run_id, "--force")
    cli("prune", "--force")
    assert project.git("-C", str(pointer.parent), "branch", "--show-current") == "mine\n"


def test_a_live_runs_branch_and_worktrees_stay(project, cli, left_at):
    lock = RunLock(project.home, left_at("amendment-pending"))
    assert lock.acquire()
    cli("prune", "--older-than", "0", "--force")
    lock.release()
    assert branches(project) and len(project.git("worktree", "list").splitlines()) == 2
    assert list(project.home.glob("work/*/copies/*"))


def test_a_branch_whose_run_is_gone_needs_a_yes_and_a_push_is_pointed_out(project, cli, left_at):
    branch = f"gonogo/{left_at('applied')}"
    (project.home / "journal.db").unlink()
    subprocess.run(["git", "init", "-q", "--bare", remote := project.home / "remote"], check=True)
    project.git("remote", "add", "origin", str(remote))
    project.git("push", "-q", "--all", "origin")
    assert branch in cli("prune").err and branches(project)
    assert "pushed to origin" in cli("prune", "--force").out and not branches(project)
