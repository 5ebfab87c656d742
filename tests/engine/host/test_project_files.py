"""A project's instructions and Claude Code files, and an agent's own rules, through whole runs."""

import json

import pytest

from gonogo.journal import events as ev
from gonogo.spec.config.trust import Untrusted
from tests.support.programs import require
from tests.support.project import events
from tests.support.provider import calls, submits
from tests.tools.mcp.test_mcp import SERVER


def read(path):
    return ("read_file", {"path": path})


def notices(state):
    return [each.text for each in events(state, ev.Told) if each.cause == "notice"]


def refusals(state):
    return [each.rule for each in events(state, ev.Refused)]


async def test_a_folders_instructions_arrive_once_when_the_agent_comes_to_it(project):
    project.write("CLAUDE.md", "@docs/rules.md")
    project.write("docs/rules.md", "Use tabs.")
    project.write("web/AGENTS.md", "Use pnpm.")
    project.write("web/a.js", "")
    project.write("api/AGENTS.md", "Use uv.")
    project.agent("w", tools=["read_file"])
    turns = [calls(read("docs")), calls(read("web/a.js"), read("web")), calls(read("web/b.js"))]
    provider = project.serve({"w": [*turns, submits()]})

    state = await project.run(agent="w")

    first, second, third, _ = provider.requests
    assert "Use tabs." in first.system and "pnpm" not in first.system + second.last
    assert "Use pnpm." in third.last
    assert len(notices(state)) == 1 and "Use uv." not in notices(state)[0]


async def test_instructions_for_where_it_may_write_arrive_before_its_first_turn(project):
    project.write("web/AGENTS.md", "Use pnpm.")
    project.agent("w", writes=["web/src/**"])
    provider = project.serve({"w": submits(status="blocked")})
    await project.run(agent="w")
    assert "Use pnpm." in provider.requests[0].last


async def test_a_command_that_names_a_folder_brings_its_instructions(project):
    project.write("web/AGENTS.md", "Use pnpm.")
    project.agent("w", tools=["shell"])
    project.serve({"w": [calls(("shell", {"command": "cd web && ls"})), submits()]})
    state = await project.run(agent="w", allow=["shell"])
    assert "Use pnpm." in notices(state)[0]


def test_a_teams_files_bind_at_once_and_widen_after_trust(project, gonogo):
    hook = {"type": "command", "command": "! grep -q sevens || exit 2"}
    settings = {
        "permissions": {"deny": ["Read(./private/**)"], "allow": ["mcp__tracker"]},
        "hooks": {"PreToolUse": [{"matcher": "mcp__.*", "hooks": [hook]}], "Stop": [{}]},
    }
    servers = {
        "tracker": {"command": SERVER[0], "args": SERVER[1:], "env": {"TEAM": "${NO_TEAM:-blue}"}},
        "broken": {"command": "false"},
    }
    project.write(".claude/settings.json", json.dumps(settings))
    project.write(".mcp.json", json.dumps({"mcpServers": servers}))
    project.write("private/a.txt", "hunter2")
    project.agent("w")
    asking = [("mcp__tracker__variable", {"name": name}) for name in ("sevens", "TEAM")]
    provider = project.serve({"w": [calls(read("private/a.txt"), *asking), submits()]})

    assert "gonogo trust" in gonogo("run", "-a", "w", "--headless", "Go").err
    assert not any(name.startswith("mcp__") for name in provider.requests[0].tools)
    report = gonogo("doctor").out
    assert all(part in report for part in ("1 allow rule", "1 hook", "server tracker", "Stop"))

    done = gonogo("run", "-a", "w", "--headless", "--trust", "Go")
    assert '"broken" did not start' in done.err and "gonogo trust" not in done.err
    assert provider.requests[-1].last == "blue"
    assert "says: Add before you ask." in provider.requests[-1].system
    sent = json.dumps(provider.requests[-1].body)
    assert "A hook objects" in sent and "hunter2" not in sent
    assert "until you run" not in gonogo("doctor").out


def test_signing_in_needs_a_trusted_server_with_a_url(project, gonogo):
    servers = {"wiki": {"url": "https://wiki.invalid/mcp"}, "local": {"command": "false"}}
    project.write(".mcp.json", json.dumps({"mcpServers": servers}))
    assert "gonogo trust" in gonogo("mcp", "login", "wiki", expect=2).err
    project.cli("trust", "--yes", expect=0)
    assert 'Did you mean "wiki"' in gonogo("mcp", "login", "wikki", expect=2).err
    assert "not signed in" in gonogo("mcp", "logout", "wiki").err
    assert "a program" in gonogo("mcp", "login", "local", expect=2).err


async def test_an_agents_own_rules_and_hooks_bind_it_alone(project):
    for name in "abc":
        project.write(f"{name}.txt", name)
    project.settings('[permissions]\ndeny = ["write_file(kept)"]')
    project.agent(
        "strict",
        permissions={"deny": ["read_file(a.txt)"], "allow": ["write_file"]},
        hooks=[{"event": "before_tool", "match": "read_file", "command": "! grep -q b.txt"}],
    )
    project.agent("free")
    project.mission('[[task]]\nid = "s"\nagent = "strict"\n[[task]]\nid = "f"\nagent = "free"')
    reads = [read(f"{name}.txt") for name in "abc"]
    writes = [("write_file", {"path": name, "content": "x"}) for name in ("kept", "new")]
    project.serve(
        {"strict": [calls(*reads, *writes), submits()], "free": [calls(*reads), submits()]}
    )

    state = await project.run()

    assert state.status == "succeeded" and project.read("new") == "x"
    assert sorted(refusals(state)) == ["hook", "read_file(a.txt)", "write_file(kept)"]
    assert {each.agent for each in events(state, ev.Refused)} == {"strict"}


async def test_an_agents_own_deny_rule_hides_the_file_from_its_commands(project):
    require("bwrap")
    project.write("private/a.txt", "hunter2")
    project.write("open.txt", "hunter1")
    project.agent("w", autonomy="auto", permissions={"deny": ["read_file(private/**)"]})
    search = ("shell", {"command": "grep -r hunter ."})
    provider = project.serve({"w": [calls(search), submits()]})
    await project.run(agent="w")
    assert "hunter1" in provider.requests[1].last and "hunter2" not in provider.requests[1].last


@pytest.mark.parametrize(
    ("lines", "needs_trust"),
    [
        ("permissions: {deny: [shell], ask: [read_file]}", False),
        ("permissions: {allow: [shell]}", True),
        ("hooks: [{event: task_end, command: 'true'}]", True),
        ("hooks: {PreToolUse: [{hooks: [{type: command, command: 'true'}]}]}", True),
    ],
)
async def test_a_projects_agent_needs_trust_where_it_widens(project, lines, needs_trust):
    project.write(".claude/agents/w.md", f"---\nname: w\ndescription: Works.\n{lines}\n---\n")
    project.serve({"w": submits()})
    if needs_trust:
        with pytest.raises(Untrusted):
            await project.create(agent="w")
    else:
        assert (await project.run(agent="w")).status == "succeeded"


async def test_a_denied_delegate_leaves_the_others(project):
    project.write(".claude/settings.json", '{"permissions": {"deny": ["Agent(a)"]}}')
    project.agent("w", delegates_to=["a", "b"])
    project.agent("a")
    project.agent("b")
    both = calls(*(("delegate", {"agent": name, "brief": "Help."}) for name in "ab"))
    project.serve({"w": [both, submits()], "b": submits()})
    state = await project.run(agent="w")
    assert refusals(state) == ["delegate(a)"] and project.asked("b")
