import json

import pytest

from gonogo.guard.hooks import Hooks
from gonogo.spec.config.settings import Hook


def hooks(project, *commands, event="before_tool", **options):
    listed = [Hook(event=event, command=command, **options) for command in commands]
    return Hooks(listed, project.root, project.task().workspace.protected)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo not on Fridays >&2; exit 2", "not on Fridays"),
        ("kill -SEGV $$", "exited"),
        ("./missing.sh", "exited 127"),
        ("if then", "exited 2"),
    ],
)
async def test_a_hook_that_fails_in_any_way_blocks(project, command, reason):
    assert reason in await hooks(project, "true", command).fire("before_tool", {}, "grep")


async def test_a_hook_that_hangs_blocks(project):
    hanging = hooks(project, "sleep 100", timeout_s=0.2)
    assert "no answer" in await hanging.fire("before_tool", {"input": "x" * 10**6}, "grep")


async def test_a_hook_gets_the_parsed_commands_and_no_keys(project, monkeypatch):
    monkeypatch.setenv("PROVIDER_CREDS", "a-key-of-some-length")
    command = "A=1 git commit -F - <<'E' && gh pr view\ngh pr create\nE"
    recording = hooks(project, "cat > seen.json; env > env.txt")
    assert await recording.fire("before_tool", {"run": "r1"}, "shell", command) is None
    assert json.loads((project.root / "seen.json").read_text()) == {
        "run": "r1",
        "event": "before_tool",
        "commands": [["git", "commit", "-F", "-"], ["gh", "pr", "view"]],
        "understood": True,
    }
    assert "a-key-of" not in (project.root / "env.txt").read_text()


@pytest.mark.parametrize(
    ("match", "tool", "command", "fires"),
    [
        ("shell", "grep", None, False),
        ("write_file|edit_file", "edit_file", None, True),
        ("mcp__tracker", "mcp__tracker__close", None, True),
        ("shell(gh pr *)", "shell", "ls && gh pr create", True),
        ("shell(gh pr *)", "shell", "echo gh pr create", False),
        ("shell(gh pr *)", "shell", "gh $WHAT", True),
        ("shell(gh pr *)", "shell", "echo 'unclosed", True),
    ],
)
async def test_match_chooses_the_calls(project, match, tool, command, fires):
    failing = hooks(project, "false", match=match)
    assert bool(await failing.fire("before_tool", {}, tool, command)) == fires
    assert await failing.fire("after_tool", {}, tool, command) is None


async def test_one_failed_notification_does_not_silence_the_next(project):
    assert await hooks(project, "false", "touch told", event="run_end").fire("run_end", {})
    assert (project.root / "told").exists()
