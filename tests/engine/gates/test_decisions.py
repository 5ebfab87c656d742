"""What a person said holds, through restarts, skips, retries and a wrap-up."""

import asyncio
from decimal import Decimal

import pytest

from gonogo.insight.results import gaps
from gonogo.journal import events as ev
from gonogo.journal.controls import Cancel, CancelTask, RetryTask, SetBudget, SetPaused, SkipTask
from gonogo.spec.problems import BadInput
from gonogo.workspace.workspace import Workspace
from tests.support.programs import require
from tests.support.project import events, statuses
from tests.support.provider import calls, in_order, in_turns, status, submits

CRITICAL = submits(findings=[{"title": "It loses data", "severity": 95}])
ASKS = calls(("ask_user", {"questions": [{"question": "Which?", "default": "This."}]}))
NO_MONEY = Decimal("0.000001")


@pytest.fixture(autouse=True)
def agents(project):
    project.agent("w")
    project.agent("critic")


@pytest.mark.usefixtures("both_ways")
async def test_a_task_cannot_be_skipped_ahead_of_the_gate_before_it(project):
    project.mission('task = [{id = "go", gate = "Go?"}, {id = "a", agent = "w", needs = ["go"]}]')
    project.serve()
    state = await project.run()
    assert "once go is done" in await project.send(state.id, SkipTask("a"))
    await project.decide(state, go=False)
    assert "once go is done" in await project.send(state.id, SkipTask("a"))


@pytest.mark.usefixtures("both_ways")
async def test_a_no_go_stands_although_a_later_rule_would_allow_the_call(project):
    project.mission('task = [{id = "a", agent = "w"}, {id = "b", agent = "w"}]')
    project.serve(in_turns(calls(("shell", {"command": "ls"})), submits()))
    state = await project.run()
    gates = {gate.opened.task: gate for gate in state.pending_gates}
    await project.answer(state, gates["b"], go=False)
    await project.answer(state, gates["a"], choice="run")
    state = await project.drive(state.id)
    assert [started.task for started in events(state, ev.ToolStarted)] == ["a"]


@pytest.mark.parametrize(
    ("objector", "answer"),
    [('agent = "critic", max_rounds = 1', {}), ('gate = "Go?"', {"choice": "stop"})],
)
@pytest.mark.usefixtures("both_ways")
async def test_stop_here_stops_although_the_task_is_optional(project, objector, answer):
    project.mission(f"""
        task = [
            {{id = "plan", agent = "w"}},
            {{id = "look", {objector}, needs = ["plan"], optional = true, send_back = "plan"}},
            {{id = "after", agent = "w", needs = ["look"]}},
        ]
    """)
    project.serve({"w": submits(), "critic": CRITICAL})
    state = await project.decide(await project.run(), go=False, **answer)
    assert state.status == "failed" and state.tasks["after"].started_at is None


@pytest.mark.usefixtures("both_ways")
async def test_blocked_work_that_is_waved_through_is_a_gap_and_no_success(project):
    project.mission("""
        task = [
            {id = "plan", agent = "w"},
            {id = "work", agent = "critic", needs = ["plan"], send_back = "plan", max_rounds = 1},
            {id = "after", agent = "w", needs = ["work"]},
        ]
    """)
    provider = project.serve({"w": submits(), "critic": submits("No access.", status="blocked")})
    state = await project.decide(await project.run())
    assert [task.id for task in gaps(state)] == ["work"]
    assert "GAP" in provider.requests[-1].prompt and "No access." in provider.requests[-1].prompt


REPORTED = """
    hold_back = 0.4
    task = [
        {id = "work", agent = "w"},
        {id = "check", agent = "w", needs = ["work"], closing = true},
        {id = "report", agent = "w", needs = ["work", "check"], closing = true},
    ]
"""


@pytest.mark.usefixtures("both_ways")
async def test_more_money_for_a_report_keeps_the_wrap_up_and_more_after_it_fills_the_gaps(project):
    project.mission(REPORTED)
    project.serve()
    state = await project.decide(await project.run(budget_usd=NO_MONEY), go=False)
    while state.pending_gates:
        state = await project.decide(state)
    assert statuses(state) == {"work": "failed", "check": "succeeded", "report": "succeeded"}

    await project.send(state.id, SetBudget(Decimal(5)))
    state = await project.drive(state.id)
    assert state.status == "succeeded" and "GAP" not in project.provider.requests[-1].prompt


@pytest.mark.parametrize("is_closing", ["true", "false"])
async def test_a_wrap_up_passes_no_gate_even_with_approve(project, is_closing):
    project.mission(f"""
        task = [
            {{id = "review", agent = "w"}},
            {{id = "go", gate = "Publish?", needs = ["review"], closing = {is_closing}}},
            {{id = "publish", command = "true", needs = ["go"], closing = true}},
        ]
    """)
    project.serve()
    state = await project.run(budget_usd=NO_MONEY, unattended=True, approve=["go"])
    assert state.tasks["publish"].started_at is None


@pytest.mark.usefixtures("both_ways")
async def test_resume_looks_again_at_what_a_failure_had_skipped_but_not_at_a_no_go(project):
    project.mission("""
        task = [
            {id = "go", gate = "More?", optional = true},
            {id = "a", agent = "w", optional = true},
            {id = "b", agent = "w", needs = ["a"], when = "a.status == 'succeeded'"},
        ]
    """)
    project.serve(in_order(status(400), submits()))
    state = await project.decide(await project.run(), go=False)
    state = await project.drive(state.id, retry=True)
    assert statuses(state) == {"go": "failed", "a": "succeeded", "b": "succeeded"}


@pytest.mark.usefixtures("both_ways")
async def test_an_item_is_retried_with_its_cancelled_fan_out_and_never_under_a_skipped_one(project):
    project.mission('task = [{id = "f", agent = "w", for_each = "`[1, 2]`"}]')
    project.serve(in_turns(ASKS, submits()))
    state = await project.run()
    await project.send(state.id, Cancel())
    await project.send(state.id, RetryTask("f/1"))
    assert statuses(await project.drive(state.id))["f/1"] == "waiting"

    await project.send(state.id, CancelTask("f/1"))
    await project.send(state.id, SkipTask("f"))
    assert "was skipped" in await project.send(state.id, RetryTask("f/1"))


async def test_a_task_that_fails_as_it_resumes_takes_its_delegate_with_it(project):
    require("bwrap")
    project.agent("lead", delegates_to=["w"])
    project.write("ok", "")
    serve = "test -e ok && python3 -m http.server $PORT --bind 127.0.0.1"
    project.settings(f'[services.web]\ncommand = "{serve}"')
    project.mission('task = [{id = "lead", agent = "lead", service = "web"}]')
    delegates = calls(("delegate", {"agent": "w", "brief": "A part."}))
    project.serve({"lead": delegates, "w": ASKS})
    state = await project.run()
    (project.root / "ok").unlink()
    state = await project.drive(state.id)
    assert state.status == "failed" and not state.pending_gates


async def test_resume_takes_over_from_an_engine_that_only_waits(project):
    project.serve()
    run_id = await project.create(agent="w")
    await project.send(run_id, SetPaused(True))
    async with project.live(run_id) as engine:
        await project.until(run_id, lambda state: state.status == "waiting")
        resumed = project.spawn("resume", run_id)
        await engine
    assert await asyncio.to_thread(resumed.wait) == 0


async def test_a_task_start_hook_that_was_interrupted_still_has_its_say(project):
    hook = "test -e again || { touch again; sleep 60; }; exit 1"
    project.settings(f'[[hooks]]\nevent = "task_start"\ncommand = "{hook}"')
    project.serve()
    run_id = await project.create(agent="w")
    async with project.live(run_id):
        await project.until(run_id, lambda _: (project.root / "again").exists())
    assert "hook failed" in (await project.drive(run_id)).reason


async def test_a_command_is_not_repeated_after_a_stop_in_its_clean_up(project, monkeypatch):
    command = 'command = "echo x >> log", writes = ["log"], stdout = "handoff"'
    project.mission(f'task = [{{id = "c", {command}}}]')
    project.serve()
    run_id = await project.create(allow=["shell"])
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "close", lambda self: asyncio.Event().wait())
        async with project.live(run_id):
            await project.until(run_id, lambda state: events(state, ev.ToolFinished))
    assert (await project.drive(run_id)).status == "failed" and project.read("log") == "x\n"


async def test_an_output_too_deep_to_read_back_is_refused(project):
    deep = calls(("submit", f'{{"summary": "Deep.", "output": {"[" * 210}1{"]" * 210}}}'))
    provider = project.serve(in_turns(deep, submits()))
    assert (await project.run(agent="w")).status == "succeeded"
    assert "nested" in provider.requests[1].last


@pytest.mark.parametrize(
    "line", ['grants = ["read_file({{ length(params.n) }})"]', 'report = "{{ request }}.md"']
)
async def test_a_template_that_cannot_be_filled_is_bad_input(project, line):
    project.mission(f'params = {{n = 1}}\n{line}\ntask = [{{id = "a", agent = "w"}}]')
    project.serve()
    with pytest.raises(BadInput, match=r"m\.toml"):
        await project.run()
