import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from gonogo.engine.inputs import input_problems
from gonogo.journal import events as ev
from gonogo.spec.catalog import Catalog
from gonogo.spec.globs import matches
from tests.support.project import events
from tests.support.provider import calls, submits

SOURCE = {"text": "It is 1.", "evidence": [{"source": "app.py", "quote": "VALUE = 1"}]}
RAN = {"text": "It ran.", "evidence": [{"source": "sh run_tests.sh", "quote": "1 passed"}]}
NOTES, TEST, UI_TEST, SCRIPT = "docs/audit/n.md", "tests/test_a.py", "ui/A.test.tsx", "scripts/a.sh"
SHELL, WEB = "shell", "web_fetch"
# Each agent's tier, what of the four files above it may write, and its tools that reach further.
ROSTER = {
    "principal-investigator": ("deepest", [NOTES], []),
    "information-analyst": ("balanced", [NOTES], [WEB]),
    "physicist": ("deepest", [NOTES], [SHELL]),
    "mathematician": ("deepest", [NOTES], [SHELL]),
    "eval-scientist": ("balanced", [NOTES, TEST, UI_TEST], [SHELL]),
    "epistemic-validator": ("deepest", [NOTES], [SHELL]),
    "file-researcher": ("fastest", [NOTES], []),
    "open-source-scout": ("fastest", [NOTES], [WEB]),
    "solution-architect": ("deepest", [NOTES], []),
    "security-analyst": ("deepest", [], []),
    "cost-estimator": ("balanced", [], [WEB]),
    "workflow-analyst": ("balanced", [], []),
    "discovery-analyst": ("balanced", [], []),
    "automation-engineer": ("balanced", [SCRIPT], [SHELL]),
    "research-analyst": ("balanced", [], [WEB]),
    "backend-tester": ("balanced", [TEST, UI_TEST], [SHELL]),
    "frontend-tester": ("balanced", [TEST, UI_TEST], [SHELL]),
    "code-reviewer": ("deepest", [], [SHELL]),
    "ux-tester": ("balanced", [], [WEB]),
    "sprint-planner": ("balanced", [], []),
    "environment-inspector": ("fastest", [], [SHELL]),
    "failure-classifier": ("balanced", [], [SHELL]),
    "skeptic": ("deepest", [], [SHELL]),
    "synthesizer": ("balanced", [], []),
}
RUNNERS = ("backend-tester", "frontend-tester", "automation-engineer")
TEXT = "As the proposed ADR explains, this sentence is long enough to pass for a reasoned answer."
# Where one of everything is not yet a finished answer.
FINISHED = {
    "workflow-analyst": {"steps": [{"step": s, "actor": "CI", "hands_over": "-"} for s in "ab"]},
    "frontend-tester": {
        "checks": [
            {"check": c, "command": "-", "result": "failed"} for c in ("tests", "types", "lint")
        ]
    },
}


def filled(schema, full=True):
    """One of everything or, if not `full`, as little as the schema allows."""
    match schema["type"]:
        case "object":
            names = schema["properties"] if full else schema["required"]
            return {name: filled(schema["properties"][name], full) for name in names}
        case "array":
            return [filled(schema["items"])] * full
        case "string":
            return schema.get("enum", [TEXT * full])[0]
    return 1


def answer(catalog, name):
    output = filled(catalog.agent(name).output) | FINISHED.get(name, {})
    findings = [{"title": "A fault.", "severity": 50}]
    return {"output": output, "findings": findings}


@pytest.fixture
def catalog(project):
    project.write("app.py", "VALUE = 1\n")
    # With these rules no scripted agent could reach the web.
    project.settings('permissions.deny = ["web_search", "web_fetch", "screenshot"]')
    return Catalog(project.places)


@pytest.fixture
def page(project):
    """The address of a server for the project's files."""
    handler = partial(SimpleHTTPRequestHandler, directory=project.root)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_each_contract_is_complete_and_holds_its_boundaries(catalog):
    for name, (tier, writable, reaching) in ROSTER.items():
        agent = catalog.agent(name)
        assert agent.use_when.startswith("Use when") and len(agent.use_when) < 400, name
        assert agent.goal and agent.inputs and agent.output and agent.success_signals, name
        assert agent.budget.model_fields_set and not agent.passed_over, name
        assert not input_problems(agent, "A request.") and agent.model == tier, name
        assert [tool for tool in (SHELL, WEB) if tool in agent.menu] == reaching, name
        assert agent.writes is not None or agent.autonomy == "plan-only", name
        paths = (NOTES, TEST, UI_TEST, SCRIPT, "app.py", "src/latest/app.py")
        assert [path for path in paths if matches(path, agent.writes or ())] == writable, name
    assert len({catalog.agent(name).artifact for name in ROSTER}) == 8


@pytest.mark.parametrize("name", ROSTER)
async def test_each_agent_works_alone_and_cannot_change_the_product(project, catalog, page, name):
    work = [("read_file", {"path": "app.py"}), ("write_file", {"path": "app.py", "content": ""})]
    claims = [SOURCE]
    if name in RUNNERS:
        project.write("run_tests.sh", "echo 1 passed")
        work.append(("shell", {"command": "sh run_tests.sh"}))
        claims.append(RAN)
    allow = ["shell(sh *)"]
    if name == "ux-tester":
        project.settings('permissions.deny = ["web_search", "screenshot"]')
        allow.append(f"web_fetch(domain:{page})")
        work.append(("web_fetch", {"url": f"http://{page}/app.py"}))
        claims = [
            SOURCE | {"evidence": [{"source": f"http://{page}/app.py", "quote": "VALUE = 1"}]}
        ]
    if name == "automation-engineer":
        work.append(("write_file", {"path": SCRIPT, "content": "true\n"}))
    project.serve({name: [calls(*work), submits(claims=claims, **answer(catalog, name))]})

    state = await project.run("Look at app.py.", agent=name, allow=allow)

    assert state.status == "succeeded", state.reason
    assert project.read("app.py") == "VALUE = 1\n"


@pytest.mark.parametrize("name", [*RUNNERS, "ux-tester"])
async def test_a_tester_that_ran_nothing_is_not_done(project, catalog, name):
    reads = calls(("read_file", {"path": "app.py"}))
    gives_up = submits(status="blocked")
    project.serve(
        {name: [reads, submits(claims=[SOURCE], **answer(catalog, name))], "executor": gives_up}
    )
    state = await project.run("Test app.py.", agent=name)
    assert state.status == "failed" and "claim quotes" in project.asked(name)[2].last


@pytest.mark.parametrize("name", ["physicist", "skeptic", "code-reviewer", "sprint-planner"])
async def test_an_empty_answer_is_not_done(project, catalog, name):
    project.serve({name: submits(output=filled(catalog.agent(name).output, full=False))})
    state = await project.run("Look at app.py.", agent=name)
    assert state.status == "failed" and events(state, ev.HandoffRefused)


async def test_a_users_own_architect_can_delegate_to_the_built_in_specialists(project, catalog):
    project.write(
        "ai/agents/solution-architect/agent.md",
        """\
        ---
        id: solution-architect
        type: specialist
        use_when: |
          Two designs must be compared.
        primary_sources:
          - project-context/architecture.md
        delegates_to:
          - security-analyst    (when a trust boundary moves)
          - cost-estimator      (when the bill changes)
        collaborates_with: [workflow-analyst, discovery-analyst]
        success_signals:
          - decision_rationale_documented
          - rejected_alternatives_listed
          - adr_referenced_or_proposed
        budget: {max_tool_calls: 12, max_tokens: 6000}
        ---
        Decide.
        """,
    )
    specialists = ("security-analyst", "cost-estimator")
    delegating = calls(
        *(("delegate", {"agent": s, "brief": "Queue or cron?"}) for s in specialists)
    )
    decision = {"rationale": TEXT, "rejected_alternatives": ["cron"], "adr": "ADR-1"}
    scripts = {name: submits(**answer(catalog, name)) for name in specialists}
    project.serve(scripts | {"solution-architect": [delegating, submits(output=decision)]})

    state = await project.run("Queue or cron?", agent="solution-architect")

    assert [task.status for task in state.tasks.values()] == ["succeeded"] * 3


async def test_an_automation_that_outgrows_its_allowance_passes_to_one_who_must_ask(
    project, catalog
):
    searches = calls(*(("grep", {"pattern": f"x{n}"}) for n in range(13)))
    writes = calls(("write_file", {"path": SCRIPT, "content": "true\n"}))
    project.serve({"automation-engineer": [searches, submits()], "executor": writes})
    state = await project.run("Script the release.", agent="automation-engineer")
    assert "executor" in state.pending_gates[0].opened.prompt
