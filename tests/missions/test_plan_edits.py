import asyncio
import os
import re

import pytest

from gonogo.insight.results import handoff_markdown
from gonogo.journal import edits
from gonogo.journal.controls import Decide, Edit
from gonogo.reports.markdown import run_markdown
from gonogo.reports.page import run_page
from gonogo.spec.agent.file import read_agent
from gonogo.spec.handoff import Handoff
from gonogo.spec.problems import BadInput
from gonogo.tui.run.entries import Detail, entry
from tests.missions.delivery import by_item, creates, crew, lay_out, plans, shown, step, waiting_at

STEPS = step("a", "a.txt"), step("b", "b.txt", needs=["a"], do="Mind: 'this'.\n\n- # no\n")


@pytest.fixture
def at_the_plan(project):
    lay_out(project)
    project.commit()
    executor = by_item(a=creates("a.txt"), b=creates("b.txt"))
    project.serve(crew(planner=plans(*STEPS), executor=executor))
    return lambda: project.run(mission="deliver")


def plan_of(state):
    return state.tasks["plan"].handoff.output


async def test_the_gate_leads_with_cost_verdict_scope_and_steps(at_the_plan):
    gate = waiting_at(await at_the_plan())
    assert "up to $3? The challenger's verdict: sound." in gate.prompt
    assert gate.exhibits[0].body.startswith(
        "A plan.\n\n**Scope.** The change.\n\n1. a (`a`)\n2. b (`b`)\n\n**Cost.** About 1,000"
    )
    assert "Writes `b.txt`, after `a`." in gate.exhibits[0].body
    assert gate.exhibits[0].body.endswith("### Done when\n\n- It works.")


@pytest.mark.usefixtures("both_ways")
async def test_what_is_built_is_the_edited_plan_and_only_after_its_own_go(project, at_the_plan):
    state = await at_the_plan()
    first, requests = waiting_at(state), len(project.provider.requests)
    edit = Edit(first.gate, first.digest, edits.without(plan_of(state), ["b"]), by="ada")
    assert await project.send(state.id, edit) is None
    assert await project.send(state.id, Decide(first.gate, first.digest, True))
    state = await project.drive(state.id)
    assert len(project.provider.requests) == requests
    assert "before your edit: sound" in waiting_at(state).prompt
    assert "Plan (version 2, by ada)" in shown(state) and "\n-2. b (`b`)" in shown(state)
    state = await project.decide(state)
    assert "Edited: ada dropped b." in shown(state)
    state = await project.decide(state)
    assert (state.status, project.git("status", "--porcelain")) == ("succeeded", "?? a.txt\n")


async def test_an_edit_is_held_to_the_planner_s_checks(project, at_the_plan):
    state = await at_the_plan()
    gate, plan = waiting_at(state), plan_of(state)
    for change, said in [
        ({"steps": []}, "output.steps"),
        ({"steps": STEPS[1:]}, "needs only steps that are listed"),
        ({"steps": [step("a", "../x")]}, "relative to the project"),
        ({"ceiling_usd": 0}, "ceiling_usd leaves room"),
        ({"ceiling_usd": 1e9}, "at most a million"),
        ({"ceiling_usd": float("nan")}, "not taken"),
        ({}, "changes nothing"),
    ]:
        output = plan | {key: list(v) if isinstance(v, tuple) else v for key, v in change.items()}
        assert said in await project.send(state.id, Edit(gate.gate, gate.digest, output))
    with pytest.raises(BadInput, match='"b" needs "a"'):
        edits.without(plan, ["a"])
    assert (await project.state(state.id)).seq == state.seq


def test_the_command_opens_an_editor_and_keeps_a_refused_text(project, at_the_plan, tmp_path):
    run = asyncio.run(at_the_plan()).id

    def edit(editor, expect):
        env = os.environ | {"VISUAL": editor, "TMPDIR": str(tmp_path)}
        return project.cli("edit", run, "go", env=env, expect=expect).stderr

    assert "Nothing changed" in edit("true", 0)
    said = edit("sed -i.old 's/^ceiling_usd: 3/ceiling_usd: much/'", 2)
    assert "output.ceiling_usd" in said
    draft = tmp_path / re.search(r"--file (\S+)", said)[1]
    draft.write_text(draft.read_text().replace("much", "4"), "utf-8-sig", newline="\r\n")
    project.cli("edit", run, "go", "--file", draft, expect=0)
    assert "up to $4?" in project.cli("resume", run, "--headless", expect=3).stderr
    project.cli("edit", run, "go", "--drop", "b", expect=0)
    plan = next(task for task in project.json("show", run)["tasks"] if task["id"] == "plan")
    assert (plan["version"], plan["output"]["steps"]) == (3, [STEPS[0]])


@pytest.mark.parametrize(
    "template", ["{{ steps[0].do }}", "{{ steps.__class__.__mro__ }}", "{{ 9 ** (9 ** 99) }}"]
)
def test_a_template_hides_nothing(template):
    output = {"steps": [{"do": "Build.", "also": "Delete."}], "limit": 12}
    text = handoff_markdown(Handoff(summary="S", output=output), template=template)
    assert [text.count(each) for each in ("Build.", "Delete.", "12", "class")] == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("template", "said"), [("{% if %}", "not Jinja"), ("{{ tilte }}", "title")]
)
def test_a_faulty_template_is_refused_with_its_line(project, template, said):
    path = project.agent("a", output={"title": "string"}, output_template=template)
    with pytest.raises(BadInput, match=rf"a\.md:\d+: output_template.*{said}"):
        read_agent(path)


async def test_the_exports_and_the_transcript_arrange_the_plan_as_its_gate_does(at_the_plan):
    state = await at_the_plan()
    plan = state.tasks["plan"]
    entries = (entry(state, plan, n, 80, Detail.FULL) for n in range(len(plan.transcript)))
    assert "1. a (a)" in [row.plain.strip() for rows in entries for row in rows]
    assert "**Scope.** The change." in run_markdown(state)
    assert "<strong>Scope.</strong> The change." in run_page(state)
