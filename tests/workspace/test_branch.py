import asyncio
import os

import pytest

from gonogo.spec.config.settings import WorktreeSettings
from gonogo.spec.problems import BadInput
from gonogo.workspace.branch import Conflict, GitFailed, check_repository
from gonogo.workspace.processes import Change

LINES = "1\n2\n3\n4\n5\n6\n"


async def work(site, branch, name, files):
    root, _ = await branch.checkout(name)
    site.write(files, root)
    return root


async def test_the_snapshot_has_the_users_work_and_disturbs_none_of_it(site):
    site.commit({"a": "1", "gone": "1"})
    site.write({"a": "2", "gone": None, "new": "3", ".env": "hush", ".env.test": "t"})
    site.write({".git/hooks/post-checkout": "#!/bin/sh\nexit 1"})
    (site.project / ".git/hooks/post-checkout").chmod(0o755)
    site.git("config", "commit.gpgSign", "true")
    index = (site.project / ".git/index").read_bytes()
    branch = site.branch(worktree={"copy": ".env.test", "setup": "cp a made"})
    first = await branch.start()
    root, is_new = await branch.checkout("any name/../x")
    assert site.git("ls-tree", "--name-only", first).split() == ["a", "new"]
    assert is_new and (root / "made").read_text() == "2" and (root / ".env.test").exists()
    assert (site.project / ".git/index").read_bytes() == index
    assert await branch.delete() == []
    assert len(site.git("worktree", "list").splitlines()) == 1


async def test_parallel_work_merges_once_with_no_commits_yet(site):
    site.git("init", "-q")
    site.write({"sub/a": LINES, "sub/.gitignore": "b"})
    site.project /= "sub"
    branch = site.branch()
    first = await branch.start()
    await work(site, branch, "x", {"a": LINES.replace("1", "x"), "b": "b"})
    await work(site, branch, "y", {"a": LINES.replace("6", "y")})
    _, head = await asyncio.gather(
        branch.merge("x", "X", ["a", "b"]), branch.merge("y", "Y", ["a"])
    )
    assert await branch.release("x") is None
    assert await site.branch().merge("x", "X", ["a", "b"]) == head
    assert await site.branch().start() == first
    merged = Change("a", b"x\n2\n3\n4\n5\ny\n")
    assert await branch.to_apply(first, head) == (merged, Change("b", b"b"))
    assert "+++ b/a\n" in await branch.diff(first, head)
    assert await branch.to_apply(head, await branch.snapshot([Change("c", b"")])) == (
        Change("c", b""),
    )


@pytest.mark.parametrize("other", ["a", "a/inside"])
async def test_a_conflict_keeps_both_sides(site, other):
    site.commit({"base": ""})
    branch = site.branch()
    await branch.start()
    await work(site, branch, "x", {"a": "x"})
    await work(site, branch, "y", {other: "y"})
    await branch.merge("x", "X", ["a"])
    conflict = await branch.merge("y", "Y", [other])
    assert conflict.paths == ("a",) and site.git("show", f"{conflict.branch}:{other}") == "y"
    assert site.git("show", f"{branch.name}:a") == "x"
    head = await branch.merge("y", "Y", [other], prefer="task")
    assert site.git("show", f"{head}:{other}") == "y"
    assert conflict.branch not in site.git("branch")


async def test_a_doubtful_worktree_is_kept(site):
    site.commit({".gitignore": "ignored"})
    branch = site.branch()
    await branch.start()
    for name in ("untracked", "ignored"):
        root = await work(site, branch, name, {name: "work"})
        assert await branch.release(name) == root
        assert await branch.release(name, [name]) is None
    root = await work(site, branch, "broken", {})
    site.write({f".git/worktrees/{root.name}/index": "damaged"})
    assert await branch.delete() == [root] and root.exists()


async def test_what_a_crash_leaves_does_not_stop_a_resume(site):
    site.commit({"a": "1"})
    branch = site.branch()
    await branch.start()
    root, half = (
        await work(site, branch, "x", {"a": "2"}),
        await work(site, branch, "y", {"a": None}),
    )
    half.with_name(f"{half.name}.json").unlink()
    left = [f"worktrees/{half.name}/commondir", f"worktrees/{root.name}/index.lock"]
    site.write(dict.fromkeys([*left, "refs/heads/gonogo/r1.lock"], ""), site.project / ".git")
    branch = site.branch()
    assert await branch.checkout("x") == (root, False)
    assert await branch.checkout("y") == (half, True) and (half / "a").exists()
    assert site.git("show", f"{await branch.merge('x', 'X', ['a'])}:a") == "2"


async def test_apply_brings_only_the_runs_changes(site):
    crlf = LINES.replace("\n", "\r\n")
    site.commit({".gitattributes": "* text=auto", "a": crlf, "bin": "\0a", "old": "", "sh": ""})
    branch = site.branch()
    first = await branch.start()
    files = {"a": LINES.replace("1", "x"), "bin": "\0b", "old": None}
    (await work(site, branch, "t", files)).joinpath("sh").chmod(0o755)
    head = await branch.merge("t", "T", [*files, "sh"])
    site.commit({"a": crlf.replace("6", "u"), "later": ""})
    assert await branch.to_apply(first, head) == (
        Change("old", None),
        Change("a", b"x\r\n2\r\n3\r\n4\r\n5\r\nu\r\n"),
        Change("bin", b"\0b"),
        Change("sh", b"", 0o755),
    )
    site.write({"bin": "\0c", "old": "needed"})
    conflict = await branch.to_apply(first, head)
    assert isinstance(conflict, Conflict) and conflict.paths == ("bin", "old")


async def test_another_base_and_a_failing_setup(site):
    site.commit({"a": "1"})
    site.git("branch", "develop")
    site.commit({"a": "2"})
    branch = site.branch(worktree={"base": "develop", "setup": "cat a; exit 4"})
    await branch.start()
    with pytest.raises(GitFailed, match="exited 4:\n1"):
        await branch.checkout("t")
    assert len(site.git("worktree", "list").splitlines()) == 1


async def test_an_unusable_repository_is_explained(site, monkeypatch):
    with pytest.raises(BadInput, match="git init"):
        await check_repository(site.project, WorktreeSettings())
    site.git("init", "-q")
    await check_repository(site.project, WorktreeSettings())
    with pytest.raises(BadInput, match="nowhere"):
        await check_repository(site.project, WorktreeSettings(base="nowhere"))
    site.write({"bin/git": "#!/bin/sh\necho git version 2.17.1"}, site.home)
    (site.home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{site.home}/bin:{os.environ['PATH']}")
    with pytest.raises(BadInput, match="too old"):
        await check_repository(site.project, WorktreeSettings())
