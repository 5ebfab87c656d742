"""`for_each` and `send_back`."""

import json
import re

import pytest

from gonogo.journal import events as ev
from tests.support.project import events, statuses
from tests.support.provider import Provider, calls, in_order, status, submits

CRITICAL = {"title": "It loses data", "severity": 95}
BUILD = """
    [[task]]
    id = "plan"
    agent = "planner"
    [[task]]
    id = "build"
    agent = "w"
    needs = ["plan"]
    for_each = "plan.output"
    [[task]]
    id = "review"
    agent = "critic"
    needs = ["build"]
    send_back = "plan"
    max_rounds = 2
"""


@pytest.fixture(autouse=True)
def agents(project):
    for name in ("planner", "w", "critic"):
        project.agent(name, writes=["**"])
    project.mission(BUILD)


def item(asked):
    return json.loads(re.search(r"# Your item\n\n(.*)", asked.prompt)[1])


def built(project):
    return [item(asked)["id"] for asked in project.asked("w")]


async def run_with(project, steps):
    project.serve({"planner": submits(output=steps), "w": submits(), "critic": submits()})
    return await project.run()


async def test_items_form_a_sub_graph_and_overlapping_writers_run_in_order(project):
    steps = [
        {"id": "ui", "needs": ["api"]},
        {"id": "api", "writes": ["src/**"]},
        {"id": "fix", "writes": ["src/deep"]},
        {"id": "docs", "writes": ["docs/*.md"]},
    ]
    state = await run_with(project, steps)
    needs = {name: state.tasks[name].spec.needs for name in state.tasks["build"].children}
    assert needs == {
        "build/ui": ("build/api",),
        "build/api": (),
        "build/fix": ("build/api",),
        "build/docs": (),
    }
    assert state.status == "succeeded" and built(project).index("api") < built(project).index("ui")
    assert project.asked("critic")[0].prompt.count("## build/") == 4


async def test_an_empty_list_succeeds(project):
    assert (await run_with(project, [])).status == "succeeded"


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ({"id": "a"}, "not a list"),
        ([{"id": "a"}, {"id": "a"}], "repeated"),
        ([{"id": "a", "needs": ["b"]}, {"id": "b", "needs": ["a"]}], "circle"),
        ([{"id": "a", "needs": ["zz"]}], "no item"),
        ([{"id": "a", "writes": ["../up"]}], "leaves the project"),
        ([0] * 1_000_000, "at most 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_list_fails_with_its_cause(project, steps, cause):
    state = await run_with(project, steps)
    assert state.status == "failed" and cause in state.reason and not project.asked("w")


async def test_an_item_cannot_widen_the_tasks_writes(project):
    project.mission(BUILD.replace('agent = "w"', 'agent = "w"\n    writes = ["src/**"]'))
    assert "outside build's writes" in (await run_with(project, [{"writes": ["**"]}])).reason


async def test_resume_retries_only_the_failed_item(project):
    once = in_order(status(400), submits())
    scripts = {"planner": submits(output=[{"id": "a"}, {"id": "b"}]), "critic": submits()}
    project.serve(
        scripts | {"w": lambda asked: once(asked) if item(asked)["id"] == "b" else submits()}
    )
    state = await project.run()
    assert statuses(state)["build"] == "failed" and statuses(state)["build/a"] == "succeeded"
    assert (await project.drive(state.id, retry=True)).status == "succeeded"
    assert sorted(built(project)) == ["a", "b", "b"]


async def test_a_round_redoes_only_changed_new_and_named_items(project):
    first = [{"id": name} for name in ("same", "named", "changed", "dropped")]
    second = [{"id": "same"}, {"id": "named"}, {"id": "changed", "more": 1}, {"id": "new"}]
    finding = CRITICAL | {"detail": "The step named is wrong."}
    project.serve(
        {
            "planner": in_order(submits("First plan.", output=first), submits(output=second)),
            "w": submits(),
            "critic": in_order(submits(findings=[finding]), submits()),
        }
    )
    state = await project.run()

    assert state.status == "succeeded" and state.tasks["plan"].version == 2
    assert sorted(built(project)[4:]) == ["changed", "named", "new"]
    again = project.asked("planner")[1]
    assert again.turn == 0 and "First plan." in again.prompt and "It loses data" in again.prompt
    assert "build/dropped" in state.retired


@pytest.mark.usefixtures("both_ways")
async def test_rounds_are_bounded_and_then_a_person_decides(project):
    project.serve({"planner": submits(output=[]), "critic": submits(findings=[CRITICAL])})
    state = await project.run()
    assert state.status == "waiting" and len(project.asked("planner")) == 3

    state = await project.decide(state, go=False, choice="again")
    assert state.status == "waiting" and len(project.asked("planner")) == 4
    assert (await project.decide(state, go=False)).status == "failed"
    assert (await project.decide(await project.run())).status == "succeeded"


async def test_objections_at_once_make_one_round_after_running_tasks_finish(project):
    project.mission("""
        task = [
            {id = "plan", agent = "planner"},
            {id = "quick", agent = "critic", needs = ["plan"], send_back = "plan"},
            {id = "slow", agent = "w", needs = ["plan"], send_back = "plan"},
            {id = "early", gate = "Go?", needs = ["plan"]},
        ]
    """)

    async def slow(asked):
        if "version 2" in asked.prompt:
            return submits()
        await Provider.until(lambda: project.asked("critic"))
        return calls(
            ("submit", {"summary": "Late.", "findings": [CRITICAL | {"title": "Slow"}]}), gap_s=0.02
        )

    project.serve(
        {
            "planner": submits(),
            "critic": in_order(submits(findings=[CRITICAL]), submits()),
            "w": slow,
        }
    )
    state = await project.run()

    [only] = state.rounds
    assert set(only.by) == {"quick", "slow"}
    assert [gate.status for gate in state.gates.values()] == ["withdrawn", "pending"]


GATED = """
    task = [
        {id = "plan", agent = "planner"},
        {id = "go", gate = "Approve?", needs = ["plan"], send_back = "plan"},
        {id = "work", agent = "w", needs = ["go"]},
    ]
"""


@pytest.mark.usefixtures("both_ways")
async def test_a_no_go_makes_a_new_version_with_a_diff_and_a_fresh_approval(project):
    project.mission(GATED)
    project.serve(
        {"planner": in_order(submits("Use cron."), submits("Use a queue.")), "w": submits()}
    )
    state = await project.decide(await project.run(), go=False, note="No cron.")

    assert "No cron." in project.asked("planner")[1].prompt and not project.asked("w")
    diff = state.pending_gates[0].opened.exhibits[1].body
    assert "-Use cron." in diff and "+Use a queue." in diff

    state = await project.decide(state, by="someone")
    assert state.tasks["go"].handoff.summary == "Approved by someone (plan v2)"
    assert "Use a queue." in project.asked("w")[0].prompt


async def test_a_gate_shows_the_file_that_the_task_before_it_wrote(project):
    project.mission(GATED)
    project.serve(
        {"planner": [calls(("write_file", {"path": "plan.md", "content": "Step 1"})), submits()]}
    )
    assert "+Step 1" in (await project.run()).pending_gates[0].opened.exhibits[-1].body


async def test_approve_in_advance_covers_only_a_first_opening_without_a_critical_finding(project):
    project.mission(GATED.replace('needs = ["go"]', 'needs = ["go"], send_back = "plan"'))
    project.serve({"planner": submits(), "w": submits(findings=[CRITICAL])})
    state = await project.run(approve=["go"])
    assert [gate.status for gate in state.gates.values()] == ["approved", "pending"]

    project.serve({"planner": submits(findings=[CRITICAL])})
    assert (await project.run(approve=["go"])).gates["g1"].status == "pending"


async def test_a_failed_command_sends_its_output_back(project):
    project.mission("""
        task = [
            {id = "work", agent = "w"},
            {id = "test", command = "cat made.txt", needs = ["work"], send_back = "work"},
        ]
    """)
    make = calls(("write_file", {"path": "made.txt", "content": "x"}))
    project.serve(in_order(submits(), make, submits()))
    state = await project.run(allow=["shell"])
    assert state.status == "succeeded" and "No such file" in project.asked("w")[1].prompt


async def test_an_item_that_is_blocked_sends_the_plan_back(project):
    project.mission(BUILD.replace('agent = "w"', 'agent = "w"\n    send_back = "plan"'))
    blocked = submits("I need the schema too.", status="blocked")
    steps = [{"id": "a"}, {"id": "b", "needs": ["a"]}]
    project.serve(
        {"planner": submits(output=steps), "w": in_order(blocked, submits()), "critic": submits()}
    )
    state = await project.run()
    assert "I need the schema too." in project.asked("planner")[1].prompt
    assert state.status == "succeeded" and built(project) == ["a", "a", "b"]


@pytest.mark.usefixtures("both_ways")
async def test_one_more_path_is_a_one_key_amendment_and_a_new_version(project):
    project.mission(BUILD.replace('agent = "w"', 'agent = "w"\n    amends = "plan"'))
    write = calls(("write_file", {"path": "extra.py", "content": "x"}))
    steps = [{"id": "a", "writes": ["a.py"]}]
    project.serve({"planner": submits(output=steps), "w": [write, submits()], "critic": submits()})
    state = await project.run()
    assert "extra.py" in state.pending_gates[0].opened.prompt

    state = await project.decide(state)

    plan = state.tasks["plan"]
    assert (plan.version, plan.handoff.output[0]["writes"]) == (2, ["a.py", "extra.py"])
    assert state.status == "succeeded" and project.read("extra.py") == "x"
    assert len(events(state, ev.Amended)) == len(project.asked("planner")) == 1


def test_a_task_that_ran_in_an_earlier_round_is_not_said_never_to_have_started(project):
    project.agent("author")
    project.agent("objector")
    project.mission("""
        task = [
            {id = "plan", agent = "author"},
            {id = "look", agent = "objector", needs = ["plan"], send_back = "plan"},
            {id = "ship", agent = "author", needs = ["look"]},
        ]
    """)
    objects = submits(findings=[{"title": "It loses data", "severity": 95}])
    project.serve({"author": in_order(submits(), status(400)), "objector": objects})
    done = project.cli("run", "-m", "m", "Do it.", expect=1)
    assert "- never started: ship\n" in done.stdout + done.stderr
