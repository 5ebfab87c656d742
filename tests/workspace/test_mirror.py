import sys

import pytest

from gonogo.workspace.workspace import Change

pytestmark = pytest.mark.usefixtures("either_way")


async def test_changes_are_reported_and_do_not_linger(site):
    site.write({"a": "1", "b": "2", "same": "3", "d/e": "4"})
    workspace = site.workspace()
    command = "printf x >a; rm -r b d; ln -s /tmp d; touch same; printf n >new; chmod 755 new"
    result = await workspace.run(command, timeout_s=30)
    expected = [("b", None), ("d/e", None), ("a", b"x"), ("new", b"n", 0o755)]
    assert result.changes == tuple(Change(*each) for each in expected)
    assert [path for path, _ in result.skipped] == ["d"]
    site.write({"same": "5"})
    result = await workspace.run("cat a b d/e same; ls", timeout_s=30)
    assert (result.output, result.changes) == ("1245a\nb\nd\nsame\n", ())
    await workspace.close()
    assert not list(site.parts()[0].glob("copies/*"))


@pytest.mark.parametrize("is_repository", [True, False])
async def test_by_products_stay_unreported_unless_wanted(site, is_repository):
    (site.commit if is_repository else site.write)({".gitignore": "gen/\n"})
    workspace = site.workspace()
    command = "mkdir gen __pycache__; touch gen/a gen/b __pycache__/c"
    result = await workspace.run(command, timeout_s=30, wanted=lambda path: path != "gen/a")
    assert [change.path for change in result.changes] == ["gen/b"]
    assert (await workspace.run("cat gen/a __pycache__/c", timeout_s=30)).exit_code == 0


async def test_an_edit_made_meanwhile_is_not_overwritten(site):
    site.write({"a": "old"})
    result = await site.workspace().run(
        "echo go; echo stale >a", timeout_s=30, on_output=lambda _: site.write({"a": "user's"})
    )
    assert (result.changes, result.skipped[0][0]) == ((), "a")


async def test_a_quick_edit_of_the_same_size_is_what_runs(site):
    workspace = site.workspace()
    for number in "123":
        site.write({"m.py": f"print({number})"})
        result = await workspace.run(f"{sys.executable} -c 'import m'", timeout_s=30)
        assert result.output == f"{number}\n"


@pytest.mark.parametrize("in_worktree", [True, False])
@pytest.mark.parametrize("folder", ["", "sub"])
async def test_git_shows_the_tasks_edits_and_changes_nothing(site, in_worktree, folder):
    site.commit({"a": "old\n", "sub/a": "old\n", "sub/.env": "hush\n"})
    site.git("remote", "add", "origin", "https://u:hush@example.com/r")
    site.project /= folder
    branch = site.branch()
    await branch.start()
    root = (await branch.checkout("t"))[0] if in_worktree else site.project
    site.write({"a": "new\n"}, root)
    workspace = site.workspace(root)
    result = await workspace.run("git status -s; git log; git diff; git remote -v", timeout_s=30)
    assert result.output.startswith(" M a\ncommit ") and "+new" in result.output
    assert "hush" not in result.output
    await workspace.run("git branch made", timeout_s=30)
    assert "made" not in site.git("branch")


async def test_an_empty_project_can_grow_and_change_shape(site):
    workspace = site.workspace()
    for command in ("echo 1 >a", "rm a; mkdir a; echo 2 >a/b", "mv a c"):
        result = await workspace.run(command, timeout_s=30)
        assert (result.exit_code, result.skipped) == (0, ())
        site.write({change.path: change.content for change in result.changes})
    assert (await workspace.run("cat c/b", timeout_s=30)).output == "2\n"


async def test_a_command_that_timed_out_or_locked_a_folder_loses_nothing(site):
    site.write({"d/a": "1"})
    workspace = site.workspace()
    result = await workspace.run("chmod 0 d; sleep 30", timeout_s=0.5)
    assert (result.exit_code, result.changes) == (None, ())
    assert (await workspace.run("cat d/a", timeout_s=30)).output == "1"
