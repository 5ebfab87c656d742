"""UI QA, in a real browser, on a service that runs the run's code."""

import base64
import re
import shlex
import sys

import pytest

from gonogo.journal import events as ev
from gonogo.tools.web.screenshot import browser_problem
from tests.missions.delivery import (
    by_version,
    crew,
    critical,
    deliver,
    edits,
    lay_out,
    plans,
    shown,
    step,
    waiting_at,
)
from tests.support.programs import missing
from tests.support.project import events, statuses
from tests.support.provider import APIS, calls, submits

SERVER = f"{shlex.quote(sys.executable)} -m http.server $PORT --bind 127.0.0.1"
WEB = f"[services.web]\ncommand = '''{SERVER}'''"
UI_PLAN = plans(step("button", "index.html"), ui_checks=["/ shows a Checkout button"])


def set_up(project, settings=WEB, api="openai-chat", **own):
    lay_out(project, settings)
    project.write("index.html", "<button>Original</button>\n")
    project.commit()
    team = {"planner": UI_PLAN, "executor": edits("index.html", "Original", "Checkout")}
    project.serve(crew(**team | own), api=api)


def reports(verdict="not checked", design="not compared", **fields):
    return submits(
        "Looked.", output={"verdict": verdict, "design": design, "seen": ["/"]}, **fields
    )


def looks(asked):
    url = re.search(r"runs at (\S+)", asked.prompt)[1]
    if not asked.turn:
        return calls(("screenshot", {"url": url, "width": 320, "height": 200}))
    if "Checkout" not in asked.results[0]:
        return reports("fail", findings=[critical("The button is misspelt", "Step button.")])
    seen = {"text": "The button is there", "evidence": [{"source": url, "quote": "Checkout"}]}
    return reports("pass", claims=[seen])


@pytest.fixture
def browser():
    if problem := browser_problem():
        missing(f"a browser ({problem})")


@pytest.mark.parametrize("api", APIS)
async def test_the_picture_shows_the_runs_code_and_reaches_the_model(project, browser, api):
    set_up(project, api=api, ui_qa=looks)
    state = await deliver(project)
    asked = project.asked("ui-qa")[-1]
    [result] = [e.result for e in events(state, ev.ToolFinished, "ui") if e.tool == "screenshot"]
    assert asked.images == [result.images[0].base64]
    assert base64.b64decode(asked.images[0])[:4] in (b"\x89PNG", b"\xff\xd8\xff\xe0")
    assert "Checkout" in asked.results[0]
    assert "Original" in project.read("index.html")
    assert "UI: pass. Design: not compared." in shown(state)


@pytest.mark.usefixtures("both_ways")
async def test_a_critical_ui_finding_sends_the_work_back(project, browser):
    executor = by_version(
        edits("index.html", "Original", "Chekout"), edits("index.html", "Chekout", "Checkout")
    )
    set_up(project, executor=executor, ui_qa=looks)
    state = await deliver(project)
    assert (waiting_at(state).task, state.tasks["plan"].version) == ("go", 2)
    assert "The button is misspelt" in project.asked("planner")[-1].prompt
    assert not project.asked("reviewer")
    assert "UI: pass." in shown(await project.decide(state))


async def test_with_no_design_nothing_can_be_said_to_match(project):
    set_up(project, ui_qa=[reports(design="matches"), reports("pass"), reports()])
    state = await deliver(project)
    first, second = (each.reason for each in events(state, ev.HandoffRefused, "ui"))
    assert "With no design" in first
    assert "A pass lists what you saw" in second


@pytest.mark.usefixtures("both_ways")
async def test_a_design_outside_the_project_is_granted_at_launch(project, tmp_path):
    design = tmp_path / "design.md"
    design.write_text("A green button.")
    reading = calls(("read_file", {"path": str(design)}))
    set_up(project, ui_qa=[reading, reports(design="differs")])
    state = await deliver(project, params={"design": str(design)})
    assert f"read_file({design})" in shown(state)
    state = await project.decide(state)
    assert "A green button." in project.asked("ui-qa")[-1].last
    assert "Design: differs." in shown(state)


async def test_a_design_inside_the_project_needs_no_grant(project):
    set_up(project, ui_qa=reports())
    state = await deliver(project, params={"design": "design.png"})
    assert waiting_at(state).task == "ship"
    assert '"design": "design.png"' in project.asked("ui-qa")[0].prompt


async def test_work_that_is_not_ui_starts_no_service(project):
    set_up(project, planner=plans(step("button", "index.html")))
    state = await deliver(project)
    assert statuses(state)["ui"] == "skipped"
    assert "UI:" not in shown(state)


@pytest.mark.parametrize(
    ("settings", "why"),
    [("", "has no `[services.web]`"), ("[services.web]\ncommand = 'exit 1'", "did not start")],
)
async def test_without_a_service_the_handover_says_not_checked(project, settings, why):
    set_up(project, settings)
    assert re.search(f"UI: not checked.*{re.escape(why)}", shown(await deliver(project)))
