"""Agent files that were written for other programs."""

import pytest

from gonogo.spec.agent.file import read_agent
from gonogo.spec.problems import BadInput


@pytest.fixture
def load(tmp_path):
    def read(lines):
        path = tmp_path / "review.md"
        path.write_text(f"---\ndescription: Reviews code.\n{lines}\n---\nReview.\n")
        return read_agent(path)[0]

    return read


def test_an_opencode_agent_loads_under_its_files_name(load):
    agent = load("mode: subagent\nmodel: anthropic/claude-haiku-4-5\ntemperature: 0.1\nsteps: 5")
    assert (agent.id, agent.model, agent.budget.max_turns) == ("review", "fastest", 5)
    assert load("id: own\nname: A label\nmode: primary").id == "own"
    assert agent.passed_over == ('the field "mode"', 'the field "temperature"')


@pytest.mark.parametrize(
    ("lines", "ask", "deny"),
    [
        ("tools: {write: false, bash: false, read: true}", (), ("write_file", "shell")),
        ("tools: {edit: false, write: true}", (), ("write_file",)),
        ("tools: {db_*: false}", (), ("mcp__db_**",)),
        (
            "permission:\n  edit: deny\n  webfetch: ask\n  bash:\n    git push *: ask",
            ("shell(git push *)", "web_fetch"),
            ("write_file",),
        ),
    ],
)
def test_what_opencode_restricts_binds_and_nothing_widens(load, lines, ask, deny):
    rules = load(f"mode: subagent\n{lines}").permissions
    assert (rules.allow, rules.ask, rules.deny) == ((), ask, deny)


def test_opencodes_wildcard_switches_off_all_that_is_not_switched_on(load):
    denied = load('tools:\n  "*": false\n  read: true').permissions.deny
    assert {"shell", "write_file", "mcp__*"} <= set(denied) and "read_file" not in denied


@pytest.mark.parametrize(
    "lines",
    [
        "tools: {write: [false]}",
        "permission: {bash: never}",
        "permissions: {deny: [Bsah]}",
        "hooks:\n  PreToolUse: [",
        "disable: true",
    ],
)
def test_a_restriction_that_cannot_be_read_is_an_error(load, lines):
    with pytest.raises(BadInput, match=r"review\.md:\d"):
        load(lines)


@pytest.mark.parametrize(
    "lines", ["hooks:\n  pre: echo a: b", "permissions: read-only", "modes: 2"]
)
def test_another_meaning_of_a_fields_name_is_passed_over(load, lines):
    assert len(load(lines).passed_over) == 1
