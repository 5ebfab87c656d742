import pytest

from gonogo.journal import events as ev
from tests.support.project import events, verdict
from tests.support.provider import Provider, calls, says, status, submits


def delegates(agent="helper", brief="Check the part.", **more):
    return ("delegate", {"agent": agent, "brief": brief, **more})


@pytest.fixture(autouse=True)
def agents(project):
    project.agent("lead", tools=["read_file"], delegates_to=["helper (when there is a part)"])
    project.agent("helper")
    project.agent("stranger")


def refusal(state):
    [refused] = events(state, ev.Refused)
    return refused.agent, refused.rule


async def test_delegates_run_in_parallel_from_a_clean_context_and_return_only_a_handoff(project):
    async def helper(asked):
        await Provider.until(lambda: len(project.asked("helper")) >= 2)
        return submits("The part is fine.") if asked.turn else says("private musing")

    both = calls(delegates(brief="Check A."), delegates(brief="Check B."))
    project.serve({"lead": [both, submits()], "helper": helper})
    state = await project.run("The lead's request.", agent="lead", jobs=2)

    assert state.status == "succeeded"
    assert state.tasks["lead"].children == ["lead/helper-1", "lead/helper-2"]
    assert "lead's request" not in project.asked("helper")[0].prompt
    assert project.asked("lead")[-1].results == ["The part is fine."] * 2


async def test_a_delegate_runs_even_with_one_job(project):
    project.serve({"lead": [calls(delegates()), submits()], "helper": submits()})
    assert (await project.run(agent="lead", jobs=1)).status == "succeeded"


async def test_an_agent_outside_delegates_to_is_refused(project):
    project.serve({"lead": [calls(delegates("stranger")), submits()]})
    state = await project.run(agent="lead")
    assert refusal(state) == ("lead", "delegates_to") and "helper" in project.asked("lead")[-1].last


@pytest.mark.parametrize("answer", [verdict(False, "It is about money."), says("Sure!")])
async def test_a_brief_that_the_routers_model_does_not_pass_is_refused(project, answer):
    project.serve({"lead": [calls(delegates()), submits()], None: answer})
    state = await project.run(agent="lead")
    check = project.asked(None)[0]
    assert check.model == "test-fastest" and "Use when helper" in check.prompt
    assert refusal(state) == ("lead", "use_when")


async def test_typed_inputs_are_checked_and_passed_on(project):
    project.agent("helper", inputs={"port": "integer"})
    turns = [calls(delegates(inputs={"port": port})) for port in ("http", 8080)]
    project.serve({"lead": [*turns, submits()], "helper": submits()})
    state = await project.run(agent="lead")
    assert refusal(state) == ("lead", "inputs") and "8080" in project.asked("helper")[0].prompt


async def test_nesting_stops_at_one_level_and_the_meter_sums_all(project):
    project.agent("helper", delegates_to=["stranger"])
    scripts = {
        "lead": [calls(delegates()), submits()],
        "helper": [calls(delegates("stranger")), submits()],
    }
    provider = project.serve(scripts)
    state = await project.run(agent="lead")
    assert "delegate" not in project.asked("helper")[0].tools
    assert refusal(state) == ("helper", "nesting")
    assert state.spent_usd == provider.bill == sum(task.spent_usd for task in state.tasks.values())


async def test_the_tasks_writes_and_the_runs_denies_bind_a_writer_delegate(project):
    project.agent("helper", tools=["write_file"], writes=["**"])
    project.settings('[permissions]\ndeny = ["write_file(docs/legal/**)"]')
    project.mission('task = [{id = "t", agent = "lead", writes = ["docs/**"]}]')
    paths = ["docs/ok.md", "src/no.py", "docs/legal/no.md"]
    writes = calls(*(("write_file", {"path": path, "content": "x"}) for path in paths))
    project.serve({"lead": [calls(delegates()), submits()], "helper": [writes, submits()]})
    state = await project.run()
    assert project.asked("helper")[0].tools == ["write_file", "submit"]
    assert [path for path in paths if (project.root / path).exists()] == ["docs/ok.md"]
    assert len(events(state, ev.Refused)) == 2


async def test_a_failed_delegate_is_an_error_that_its_caller_can_work_around(project):
    project.serve({"lead": [calls(delegates()), submits()], "helper": status(400)})
    state = await project.run(agent="lead")
    assert state.status == "succeeded" and "did not finish" in project.asked("lead")[-1].last


async def test_a_delegates_own_signals_and_loop_check_apply(project):
    project.agent("helper", success_signals=[{"file": "never.md"}], on_failure={"retries": 0})
    project.serve({"lead": [calls(delegates()), submits()], "helper": submits("All written.")})
    state = await project.run(agent="lead")
    assert state.tasks["lead/helper-1"].status == "failed" and refusal(state) == (
        "helper",
        "never.md",
    )
