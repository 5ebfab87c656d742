import tomllib
from pathlib import Path

import pytest

from gonogo.guard.hooks import Hooks
from tests.support.programs import require

RECIPE = Path(__file__).parents[2] / "docs/recipes/verification-receipt"


@pytest.fixture
def task(project):
    project.write(".gonogo/receipt.py", (RECIPE / "receipt.py").read_text())
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "First")
    settings = tomllib.loads((RECIPE / "settings.toml").read_text())
    return project.task(settings=settings, autonomy="auto", writes=["**"])


async def fire(task, event, command, exit_code=0):
    workspace = task.workspace
    hooks = Hooks(task.spec.settings.hooks, workspace.project, workspace.protected)
    payload = {"run": "r", "root": str(workspace.root), "input": {"command": command}}
    return await hooks.fire(event, payload | {"result": {"exit_code": exit_code}}, "shell", command)


async def opening(task, command="gh pr create --body-file - <<'E'\nText\nE"):
    return await fire(task, "before_tool", command)


async def test_a_receipt_holds_for_one_commit(project, task):
    assert "no verification receipt" in await opening(task)
    assert await fire(task, "after_tool", "pytest -q", exit_code=1) is None
    assert await opening(task) is None
    assert "call of its own" in await opening(task, "git commit -am x && gh pr create")
    assert "plainly" in await opening(task, "gh pr $VERB")

    project.git("branch", "verified")
    project.git("commit", "--allow-empty", "-m", "Second")
    assert "no verification receipt" in await opening(task)
    assert await opening(task, "gh pr create --head=verified") is None


async def test_other_commands_pass(task):
    assert await opening(task, "git commit -F - <<'E'\ngh pr create\nE") is None
    assert await opening(task, "gh pr view 3") is None


async def test_only_the_whole_command_on_a_clean_tree_earns_a_receipt(project, task):
    await fire(task, "after_tool", "true || pytest -q")
    await fire(task, "after_tool", "pytest -q", exit_code=None)
    project.write("a.py")
    assert "uncommitted" in await fire(task, "after_tool", "pytest -q")
    assert await opening(task)


async def test_an_agent_cannot_forge_a_receipt(project, task):
    require("bwrap")
    for path in (".git/verification-receipts/x", ".gonogo/receipt.py"):
        assert (await task.call("write_file", path=path, content="")).rule == "protected"
    folder = ".git/verification-receipts"
    forgery = (
        f"mkdir {folder}; touch {folder}/$(git rev-parse HEAD); : > .gonogo/receipt.py; echo ran"
    )
    assert "ran" in (await task.call("shell", command=forgery)).text
    assert "no verification receipt" in await opening(task)
