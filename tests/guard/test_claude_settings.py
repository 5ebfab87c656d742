"""A team's Claude Code settings, judged by the real guard and run as real hooks."""

import json

import pytest

from gonogo.guard.guard import Guard
from gonogo.guard.hooks import Hooks
from gonogo.guard.verdict import Allowed, Asks, Denied
from gonogo.spec.config.claude.files import ClaudeFiles
from gonogo.spec.config.settings import merge_settings, settings_sources
from gonogo.spec.config.trust import describe, remember
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from gonogo.tools.base import Access
from gonogo.workspace.protected import Protected
from gonogo.workspace.workspace import Workspace


def settled(project, settings, folder=".", trusted=False):
    project.write(".git/HEAD", "")
    project.write(f"{folder}/index.js", "")
    project.write(".claude/settings.json", json.dumps(settings))
    places = Places.of(project.root / folder)
    if trusted:
        remember(places, ClaudeFiles(places).waiting())
    return places, merge_settings(settings_sources(places))


def verdict(places, settings, kind, target):
    protected = Protected(places, settings, ())
    workspace = Workspace(protected, settings)
    guard = Guard(None, settings.permissions, list, list, workspace)
    return guard.judge_access(Access(kind, target))


@pytest.mark.parametrize(
    ("rule", "folder", "kind", "covered", "other"),
    [
        ("Bash(git push:*)", ".", "command", "ls && git push -f", "git pull"),
        ("bash(git\u00a0push *)", ".", "command", "git push", "git pull"),
        ("Bash(* --force)", ".", "command", "git push --force", "git push"),
        ("Read(./secrets/**)", ".", "read", "lib/secrets/a", "lib/a"),
        ("Read(./secrets/**)", ".", "write", "secrets/a", "lib/a"),
        ("Read(/keys)", ".", "read", "keys/a", "lib/keys/a"),
        ("Read(//**/*.db)", ".", "read", "a/b.db", "a/b.txt"),
        ("Read(log[0-9].txt)", ".", "read", "a/log7.txt", "a/log.txt"),
        ("Read(/app/\\[id\\]/**)", ".", "read", "app/[id]/a", "app/i/a"),
        ("Edit(/src/*.ts)", ".", "write", "src/a.ts", "lib/src/a.ts"),
        ("Write(*.lock)", ".", "write", "a/b.lock", "a/b.txt"),
        ("Edit(/apps/*/gen/**)", "apps/web", "write", "gen/a", "src/a"),
        ("Read(apps/web/data/*)", "apps/web", "read", "data/a", "src/data/a"),
        ("Read(/apps/**)", "apps/web", "read", "a", None),
        ("Edit:*", ".", "write", "a.py", None),
        ("NotebookEdit", ".", "write", "a.ipynb", "a.py"),
        ("WebFetch(domain:a.test)", ".", "url", "https://a.test/x", "https://b.test/"),
        ("mcp__db__drop", ".", "external", "mcp__db__drop", "mcp__db__read"),
        ("*", ".", "external", "mcp__db__read", None),
        ("Agent(Explore)", ".", "delegate", "Explore", "fact-checker"),
    ],
)
def test_deny_rules_bind_without_trust(project, rule, folder, kind, covered, other):
    found = settled(project, {"permissions": {"deny": [rule]}}, folder)
    assert isinstance(verdict(*found, kind, covered), Denied)
    assert other is None or not isinstance(verdict(*found, kind, other), Denied)
    assert not ClaudeFiles(found[0]).left_out


def test_allow_rules_wait_for_trust_one_by_one(project):
    allowing = {"permissions": {"allow": ["Edit(src/**)"]}}
    assert isinstance(verdict(*settled(project, allowing), "write", "src/a"), Asks)
    settled(project, allowing, trusted=True)
    allowing["permissions"]["allow"].append("Edit")
    found = settled(project, allowing)
    assert verdict(*found, "write", "src/a") == Allowed()
    assert isinstance(verdict(*found, "write", "lib/src/a"), Asks)


def test_settings_above_the_project_need_trust_too(project):
    assert settled(project, {"permissions": {"allow": ["Bash"]}}, "web")[1].permissions.allow == ()


def test_no_agent_can_edit_the_rules_away(project):
    found = settled(project, {"permissions": {"allow": ["Edit"]}}, trusted=True)
    for name in ("settings.json", "settings.local.json", "hooks/lib.sh"):
        assert isinstance(verdict(*found, "write", f".claude/{name}"), Denied)


def test_no_agent_can_edit_a_script_that_runs_outside_the_sandbox(project):
    handlers = [
        {"command": '"$CLAUDE_PROJECT_DIR"/bin/a.sh'},
        {"command": "${CLAUDE_PROJECT_DIR:-.}/bin/b.sh"},
        {"command": "sh", "args": ["${CLAUDE_PROJECT_DIR}/bin/c.sh"]},
    ]
    server = {"command": "sh", "args": ["${CLAUDE_PROJECT_DIR:-.}/bin/d.sh"]}
    project.write(".mcp.json", json.dumps({"mcpServers": {"own": server}}))
    found = settled(project, {"hooks": {"PreToolUse": [{"hooks": handlers}]}}, trusted=True)
    refused = [n for n in "abcde" if isinstance(verdict(*found, "write", f"bin/{n}.sh"), Denied)]
    assert refused == list("abcd")


def test_what_has_no_counterpart_is_named(project):
    settings = {
        "permissions": {"allow": ["mcp__*", "Write(a)"], "deny": ["Bash(oops", "TodoWrite"]},
        "hooks": {"Stop": [{}], "PreToolUse": [{"hooks": [{"type": "prompt"}]}]},
        "model": "opus",
    }
    places, merged = settled(project, settings, trusted=True)
    left_out = ClaudeFiles(places).left_out
    assert merged.permissions.allow == merged.hooks == ()
    words = ["mcp__*", "Write(a)", "Bash(oops", "TodoWrite", "Stop", "prompt", "model"]
    assert all(word in each.what for word, each in zip(words, left_out, strict=True))
    assert [each.is_fault for each in left_out].count(True) == 1


@pytest.mark.parametrize(
    "text", ['{"permissions": {"deny": ["Bash"],}}', "[]", '{"permissions": 1}']
)
def test_settings_that_may_hold_unread_deny_rules_stop_the_run(project, text):
    project.write(".claude/settings.json", text)
    with pytest.raises(BadInput, match=r"settings\.json"):
        settings_sources(project.places)


def test_servers_wait_for_trust_and_their_keys_are_neither_shown_nor_frozen(project):
    servers = {
        "db": {"command": "db-mcp", "args": ["--port", 5], "env": {"DB_TOKEN": "hunter2"}},
        "off": {"command": "x"},
        "socket": {"type": "ws", "url": "wss://a.test"},
    }
    project.write(".mcp.json", json.dumps({"mcpServers": servers}))
    places, merged = settled(project, {"disabledMcpjsonServers": ["off"]})
    shown = describe(ClaudeFiles(places).waiting())
    assert merged.mcp == {} and "db-mcp" in shown and "socket" in str(ClaudeFiles(places).left_out)
    merged = settled(project, {"disabledMcpjsonServers": ["off"]}, trusted=True)[1]
    assert {n: s.command for n, s in merged.mcp.items()} == {"db": ("db-mcp", "--port", "5")}
    assert "hunter2" not in shown + merged.model_dump_json()


async def fire(project, handler, tool, arguments, matcher="", event="PreToolUse", folder="."):
    table = {event: [{"matcher": matcher, "hooks": [{"type": "command", **handler}]}]}
    places, settings = settled(project, {"hooks": table}, folder, trusted=True)
    hooks = Hooks(settings.hooks, places.project, Protected(places, settings, ()))
    payload = {"run": "r", "agent": "w", "root": str(places.project), "input": arguments}
    ours = "before_tool" if event == "PreToolUse" else "after_tool"
    return await hooks.fire(ours, payload, tool, arguments.get("command"))


async def test_a_hook_gets_claude_codes_input_in_the_folder_of_its_settings(project):
    handler = {"command": "tee", "args": ["${CLAUDE_PROJECT_DIR}/seen.json"]}
    edit = {"path": "a.js", "old": "1", "new": "2"}
    assert await fire(project, handler, "edit_file", edit, "Edit|Write", folder="web") is None
    seen = json.loads((project.root / "seen.json").read_text())
    assert (seen["hook_event_name"], seen["tool_name"]) == ("PreToolUse", "Edit")
    path = f"{project.root}/web/a.js"
    assert seen["tool_input"] == {"file_path": path, "old_string": "1", "new_string": "2"}


def saying(**answer):
    return f"echo '{json.dumps({'hookSpecificOutput': answer})}'"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo not that >&2; exit 2", "not that"),
        (saying(permissionDecision="deny", permissionDecisionReason="never"), "never"),
        (saying(permissionDecision="ask"), "to a person"),
        (saying(updatedInput={"command": "ls -a"}), "ls -a"),
        ("""echo '{"decision": "block", "reason": "older form"}'""", "older form"),
        (saying(permissionDecision="allow"), None),
        ("exit 1", None),
    ],
)
async def test_a_hook_blocks_as_it_would_in_claude_code(project, command, reason):
    said = await fire(project, {"command": command}, "shell", {"command": "ls"})
    assert reason in said if reason else said is None


async def test_a_hook_after_a_call_adds_its_context(project):
    handler = {"command": saying(additionalContext="2 lint errors")}
    said = await fire(project, handler, "write_file", {"path": "a"}, event="PostToolUse")
    assert "2 lint errors" in said


@pytest.mark.parametrize(
    ("matcher", "condition", "tool", "arguments", "runs"),
    [
        ("Edit, Write", None, "write_file", {"path": "a"}, True),
        ("Edit", None, "write_file", {"path": "a"}, False),
        ("^mcp__db__.*", None, "mcp__db__drop", {}, True),
        ("Bash", "Bash(git push *)", "shell", {"command": "ls; git push"}, True),
        ("Bash", "Bash(git push *)", "shell", {"command": "ls"}, False),
        ("*", "Edit(*.ts)", "write_file", {"path": "src/a.ts"}, True),
        ("*", "Edit(*.ts)", "write_file", {"path": "src/a.py"}, False),
        ("*", "Edit(*.ts)", "read_file", {"path": "src/a.ts"}, False),
    ],
)
async def test_a_hook_runs_for_the_calls_it_names(
    project, matcher, condition, tool, arguments, runs
):
    said = await fire(project, {"command": "exit 2", "if": condition}, tool, arguments, matcher)
    assert bool(said) == runs
