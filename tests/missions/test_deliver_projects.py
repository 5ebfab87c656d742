"""The projects that users really have."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.missions.delivery import (
    CALC,
    by_item,
    crew,
    deliver,
    edits,
    lay_out,
    plans,
    require_sandbox,
    shown,
    step,
    waiting_at,
)
from tests.support.programs import require
from tests.support.project import Project
from tests.support.provider import submits

MINE = CALC.replace("return 1", "return 1  # mine")


def swapping_team():
    return crew(
        planner=plans(step("first", "calc.py")), executor=edits("calc.py", "a + b", "b + a")
    )


def install_editable_with_node_modules(project):
    """A .venv that imports src/ by its absolute path, and a package that node_modules links to."""
    project.write(".gitignore", ".venv\nnode_modules\n__pycache__\n")
    project.write("src/shop/__init__.py", "PRICE = 1\n")
    project.write(
        "tests/test_shop.py", "import shop\ndef test_price():\n    assert shop.PRICE == 1\n"
    )
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{project.root / 'src'}\n")
    for each in Path(pytest.__file__).parents[1].iterdir():
        if each.name in (
            "pytest",
            "_pytest",
            "pluggy",
            "iniconfig",
            "packaging",
            "pygments",
            "py.py",
        ):
            subprocess.run(["cp", "-Rp", each, packages], check=True)
    project.write("package.json", json.dumps({"scripts": {"test": "node check.js"}}))
    project.write("check.js", "require('same')(require('ui').label, 'Buy')\n")
    project.write("packages/ui/index.js", "exports.label = 'Buy'\n")
    project.write("node_modules/same/index.js", "module.exports = require('assert').strictEqual\n")
    (project.root / "node_modules/ui").symlink_to("../packages/ui")
    project.commit()


@pytest.mark.parametrize(
    ("path", "old", "new", "failure"),
    [
        ("src/shop/__init__.py", "1", "2", "tests/test_shop.py::test_price"),
        ("packages/ui/index.js", "Buy", "Sell", "'Sell' !== 'Buy'"),
    ],
)
async def test_breaking_only_the_worktree_turns_its_tests_red(project, path, old, new, failure):
    require_sandbox()
    require("npm")
    install_editable_with_node_modules(project)
    executor = by_item(first=edits(path, old, new), failures=submits("No.", status="partial"))
    project.serve(crew(planner=plans(step("first", path)), executor=executor))
    state = await deliver(project)
    assert state.tasks["baseline"].handoff.output["verdict"] == "passing"
    after = state.tasks["test"].handoff.output
    assert after["verdict"] == "new failures"
    assert failure in after["log"]
    assert new not in project.read(path)


@pytest.mark.parametrize("ending", ["go", "no-go", "undo"])
@pytest.mark.usefixtures("both_ways")
async def test_executors_see_uncommitted_edits_which_survive(project, ending):
    lay_out(project)
    project.write("staged.txt", "committed\n")
    project.commit()
    project.write("calc.py", MINE)
    project.write("staged.txt", "staged\n")
    project.git("add", "staged.txt")
    project.write("untracked.txt", "untracked\n")
    before = project.git("status", "--porcelain"), project.git("diff", "--cached")
    project.serve(swapping_team())

    state = await deliver(project)
    assert "# mine" in project.asked("executor")[-1].results[0]
    assert "untracked.txt" not in shown(state)
    state = await project.decide(
        state, go=ending != "no-go", choice="stop" if ending == "no-go" else None
    )
    if ending == "undo":
        assert "b + a" in project.read("calc.py")
        project.cli("undo", state.id, expect=0)

    assert project.read("calc.py") == (MINE.replace("a + b", "b + a") if ending == "go" else MINE)
    assert (project.git("status", "--porcelain"), project.git("diff", "--cached")) == before
    assert project.read("untracked.txt") == "untracked\n"


@pytest.mark.usefixtures("both_ways")
async def test_a_go_applies_after_the_users_branch_has_moved(project):
    lay_out(project)
    project.commit()
    project.serve(swapping_team())
    state = await deliver(project)
    project.write("calc.py", MINE)
    project.git("commit", "-qam", "Meanwhile")
    assert (await project.decide(state)).status == "succeeded"
    assert project.read("calc.py") == MINE.replace("a + b", "b + a")


@pytest.mark.usefixtures("both_ways")
async def test_no_commits_and_no_git_identity_are_no_obstacle(project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    lay_out(project)
    project.git("init", "-q")
    project.git("config", "user.useConfigOnly", "true")
    project.serve(swapping_team())
    assert (await project.decide(await deliver(project))).status == "succeeded"
    assert "b + a" in project.read("calc.py")


@pytest.mark.usefixtures("both_ways")
async def test_a_subfolder_whose_path_has_spaces_is_a_project_of_its_own(project):
    inner = Project(project.root / "our apps" / "calc one", project._stack)
    inner.stays_live = project.stays_live
    lay_out(inner)
    project.write("calc.py", "another project\n")
    project.commit()
    inner.serve(swapping_team())
    state = await deliver(inner)
    assert "passes" in state.tasks["test"].handoff.summary
    assert waiting_at(state).task == "ship"
    assert "+++ b/calc.py" in shown(state)
    await inner.decide(state)
    assert "b + a" in inner.read("calc.py")
    assert project.read("calc.py") == "another project\n"


@pytest.mark.parametrize("mission", ["deliver", "quick"])
def test_a_folder_that_is_no_repository_is_refused_before_any_call(project, mission):
    provider = project.serve(crew())
    assert "git init" in project.cli("run", "-m", mission, "Change it.", expect=2).stderr
    assert not provider.requests
