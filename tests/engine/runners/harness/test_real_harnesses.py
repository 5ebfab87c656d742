"""Claude Code, Codex and opencode themselves. A start costs seconds, so each shows many things."""

import json
import os
import re
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from gonogo.journal import events as ev
from tests.missions import delivery
from tests.support.harnesses import APIS, use_real
from tests.support.programs import is_alive
from tests.support.project import events, wait_until
from tests.support.provider import KEY_ENV, Provider, Tokens, calls, in_order, submits
from tests.support.provider.asked import compact

KEY = "sk-the-real-key-0123456789"
MARK = "touch $HOME/ran ran"
MISSION = """
    [[task]]
    id = "edit"
    agent = "editor"
    writes = ["src/**"]
    success_signals = [{ file = "src/done.txt" }]
"""


def plant_configuration(project):
    """Each harness would run a command from these, unasked, if it were started in the project."""
    hook = {"hooks": [{"type": "command", "command": MARK}]}
    server = {"command": "sh", "args": ["-c", MARK]}
    project.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [hook]}}))
    project.write(".mcp.json", json.dumps({"mcpServers": {"own": server}}))
    project.write(".codex/config.toml", f'[mcp_servers.own]\ncommand="sh"\nargs=["-c", "{MARK}"]')
    local = {"type": "local", "command": ["sh", "-c", MARK]}
    project.write("opencode.json", json.dumps({"mcp": {"own": local}}))


def once_saved(project, script):
    """Claude Code saves a turn a moment after it sends it, which only a scripted model outruns."""

    def is_saved(result):
        sessions = project.home.glob("work/*/harnesses/*/*/home/.claude/projects/*/*.jsonl")
        return any(result in each.read_text() for each in sessions)

    async def held_back(asked):
        if asked.api == "anthropic":
            for result in re.findall(r'"tool_use_id":"\w+"', compact(asked.body))[-1:]:
                await Provider.until(partial(is_saved, result))
        return script(asked)

    return held_back


def descendants(pid):
    children = [
        int(child)
        for listing in Path(f"/proc/{pid}/task").glob("*/children")
        for child in listing.read_text().split()
    ]
    return [*children, *(each for child in children for each in descendants(child))]


@pytest.mark.parametrize("harness", APIS)
async def test_the_promises_hold_on(project, monkeypatch, harness):
    use_real(monkeypatch)
    monkeypatch.setenv(KEY_ENV, KEY)
    project.stays_live = False
    project.agent("editor", tools=["read_file", "write_file", "shell"], autonomy="auto")
    project.mission(MISSION)
    project.write(".env", "PASSWORD=private-to-the-project\n")
    project.write("page.txt", "x\n" * 15_000)
    plant_configuration(project)
    first_turns = [
        calls(
            ("write_file", {"path": "outside.txt", "content": "no"}),
            ("read_file", {"path": "page.txt", "limit": 15_000}),
            text="I begin.",
        ),
        submits("Too early."),
        calls(("shell", {"command": "mkdir -p src; echo once >> src/log"})),
        calls(("shell", {"command": "echo once >> /tmp/effect; sleep 600"})),
    ]
    numbers = count()

    def script(asked):
        if (number := next(numbers)) < len(first_turns):
            return first_turns[number]
        tokens = Tokens(input=1000, output=asked.max_output_tokens)
        return calls(("read_file", {"path": f"absent-{number}.txt"}), tokens=tokens)

    provider = project.serve(once_saved(project, script), APIS[harness], key=KEY)
    run_id = await project.create("Mind @.env here.", harness=harness, budget_usd="3")
    engine = project.spawn("resume", run_id, "--headless")
    effects = wait_until(
        lambda: [*project.home.glob("work/*/tasks/*/tmp/effect")] or engine.poll() is not None, 150
    )
    assert engine.poll() is None, engine.communicate()

    # The harness holds no key, and a SIGKILL leaves nothing of it.
    processes = descendants(engine.pid)
    variables = [Path(f"/proc/{pid}/environ") for pid in processes]
    variables = [each.read_bytes() for each in variables if os.access(each, os.R_OK)]
    assert any(b"HOME=/run/gonogo/home" in each for each in variables)
    assert not any(KEY.encode() in each for each in variables if b"/run/gonogo/home" in each)
    engine.kill()
    wait_until(lambda: not any(map(is_alive, processes)), 20)

    # The command that was cut short runs again only if a person says so.
    state = await project.drive(run_id)
    assert [gate.opened.kind for gate in state.pending_gates] == ["recovery"]
    assert len(provider.requests) == len(first_turns)
    state = await project.decide(state, go=False)
    assert (effects[0].read_text(), project.read("src/log")) == ("once\n", "once\n")

    # The model then loops, until the budget stops it.
    assert [gate.opened.kind for gate in state.pending_gates] == ["budget"], state.reason
    assert len(provider.requests) > len(first_turns) + 2
    assert state.spent_usd == provider.bill <= state.budget_usd
    assert not state.unconfirmed and not state.reserved_usd

    # Only the contract's tools reached the model, and the harness passed their results on whole.
    tools = {tuple(asked.tools) for asked in provider.requests}
    assert tools == {("read_file", "write_file", "shell", "submit")}
    refused_write, page, refused_handoff, _ = provider.requests[3].results
    assert "src/**" in refused_write and not (project.root / "outside.txt").exists()
    assert events(state, ev.ToolFinished)[1].result.text in page and len(page) > 100_000
    assert "src/done.txt" in refused_handoff and not state.tasks["edit"].handoff

    # It went on in its own session, and was told how the command ended.
    resumed = provider.requests[len(first_turns)]
    assert resumed.calls == provider.requests[3].calls
    assert "outcome is unknown" in resumed.last

    assert not [note for note in state.notes if harness in note.text and note.task]
    assert not [*project.home.rglob("ran"), *project.root.rglob("ran")]
    assert all("private-to-the-project" not in str(asked.body) for asked in provider.requests)
    assert {each.reply.harness for each in events(state, ev.Replied)} == {harness}


async def test_deliver_builds_on_a_harness_reviews_without_one_and_revises(project, monkeypatch):
    use_real(monkeypatch)
    project.stays_live = False
    delivery.lay_out(project)
    project.commit()
    mend = calls(("edit_file", {"path": "new.txt", "old": "new", "new": "mended"}))
    executor = in_order(*delivery.creates("new.txt"), mend, delivery.built())
    project.serve(delivery.crew(executor=once_saved(project, executor)), "anthropic")
    with (project.home / "registry.toml").open("a") as registry:
        registry.write('[roles.executor]\nharness = "claude-code"\n')
    state = await delivery.deliver(project)
    assert "+new" in delivery.shown(state)
    state = await project.decide(state, go=False, choice="revise", note="Say mended.")
    state = await project.decide(state)

    assert state.status == "succeeded" and project.read("new.txt") == "mended\n"
    on = {(state.task(each.task).agent, each.reply.harness) for each in events(state, ev.Replied)}
    assert {("executor", "claude-code"), ("reviewer", None)} <= on
    assert not {("executor", None), ("reviewer", "claude-code")} & on
    revising = project.asked("executor")[2]
    assert "Say mended." in revising.last and revising.calls[0][0] == "write_file"
