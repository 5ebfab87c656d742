import pytest

from gonogo.guard.guard import Guard
from gonogo.guard.verdict import Allowed, Asks, Denied
from gonogo.spec.config.rules import STANDARD_TOOLS
from gonogo.spec.config.settings import Permissions
from gonogo.tools.base import Access

pytestmark = pytest.mark.usefixtures("with_sandbox")

MCP = ["mcp__tracker__list", "mcp__tracker__close", "mcp__tracker2__list"]
EVERYTHING = [*STANDARD_TOOLS, *MCP, "skill", "submit"]
CALLS = [
    ("read_file", Access("read", "a.py")),
    ("write_file", Access("write", "src/a.py")),
    ("shell", Access("command", "make")),
    ("shell", Access("unsandboxed", "make")),
    ("web_fetch", Access("url", "https://docs.test/")),
    ("web_search", Access("search", "retry")),
    (MCP[0], Access("external", MCP[0])),
]
RULES = ["shell(make)", "unsandboxed(make)", "web_fetch", "web_search", "mcp__tracker"]


def answers(task):
    letters = {Allowed: "y", Asks: "?", Denied: "n"}
    return "".join(letters[type(task.guard.judge(tool, [access]))] for tool, access in CALLS)


@pytest.mark.parametrize(
    ("autonomy", "plain", "with_rules"),
    [
        ("plan-only", "ynnnnnn", "ynnnnnn"),
        ("ask", "yy?????", "yyyyyyy"),
        ("auto", "yyy????", "yyyyyyy"),
        ("pre-approved", "yynnnnn", "yyyyyyy"),
    ],
)
def test_the_autonomy_table(project, autonomy, plain, with_rules):
    assert answers(project.task(autonomy=autonomy, writes=["src"])) == plain
    assert answers(project.task(RULES, autonomy=autonomy, writes=["src"])) == with_rules


def test_deny_beats_ask_beats_allow(project):
    assert answers(project.task(RULES, ask=RULES, writes=["src"])) == "yy?????"
    assert answers(project.task(RULES, ask=RULES, deny=RULES, writes=["src"])) == "yynnnnn"


@pytest.mark.parametrize(("tool", "access"), CALLS[1:])
def test_the_offered_rules_make_the_call_pass_once_granted(project, tool, access):
    task = project.task()
    task.granted += task.guard.judge(tool, [access]).rules
    assert task.guard.judge(tool, [access]) == Allowed()


def test_no_rule_is_offered_against_an_ask_rule(project):
    assert project.task(ask=["shell(make *)"]).judge("shell", command="make").rules == ()


def test_a_tool_that_is_not_offered_is_denied_with_its_layer(project):
    task = project.task(
        deny=["web_fetch"],
        tools=["read_file", "grep", "web_fetch", "shell"],
        deny_tools=["grep"],
        autonomy="plan-only",
    )
    assert task.guard.offered(EVERYTHING) == ["read_file", "skill", "submit"]
    layers = [task.guard.judge(tool, []).rule for tool in ("glob", "grep", "web_fetch", "shell")]
    assert layers == ["menu", "wall", "wall", "posture"]


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ({}, MCP),
        ({"tools": ["read_file"]}, []),
        ({"tools": ["mcp__tracker"]}, MCP[:2]),
        ({"tools": ["mcp__tracker__*"], "deny_tools": [MCP[1]]}, MCP[:1]),
        ({"tools": [MCP[0], MCP[2]], "deny_tools": ["mcp__tracker"]}, MCP[2:]),
        ({"deny": ["mcp__tracker__close(*)"]}, [MCP[0], MCP[2]]),
        ({"autonomy": "pre-approved", "allow": ["mcp__tracker2"]}, MCP[2:]),
    ],
)
def test_mcp_tools_are_named_by_server_or_in_full(project, contract, expected):
    assert project.task(**contract).guard.offered(MCP) == expected


def test_tools_that_could_only_be_refused_are_left_out(project):
    tools = ["read_file", "edit_file", "shell", "screenshot", "ask_user"]
    approved = project.task(["shell(make)"], autonomy="pre-approved")
    assert approved.guard.offered(tools) == ["read_file", "shell", "ask_user"]
    assert "edit_file" not in project.task(writes=[]).guard.offered(tools)
    assert "edit_file" not in project.task(deny=["write_file"]).guard.offered(tools)


def test_a_command_task_is_like_auto_and_bound_by_deny_rules(project):
    rules = Permissions(deny=("shell(git push *)",))
    guard = Guard(None, rules, list, list, project.task().workspace)
    assert guard.judge("shell", [Access("command", "pytest")]) == Allowed()
    assert guard.judge("shell", [Access("command", "git push")]).rule == "shell(git push *)"


@pytest.mark.parametrize("path", ["a\0b", "x" * 5000 + "/../../..", "~nobody-here/../../x"])
def test_a_senseless_path_is_refused(project, path):
    assert isinstance(project.task().judge("read_file", path=path), Denied)
