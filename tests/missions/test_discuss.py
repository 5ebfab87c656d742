import asyncio
import threading
from decimal import Decimal

import pytest

from gonogo.journal.controls import Discuss, SetBudget
from tests.missions.delivery import built, creates, crew, deliver, lay_out, waiting_at
from tests.support.project import agent_of, team, wait_until
from tests.support.provider import calls, says, submits
from tests.support.provider.replies import Rejected

ASKS = "# The user asks\n"
READ = calls(("read_file", {"path": "new.txt"}))


@pytest.fixture(autouse=True)
def calculator(project):
    lay_out(project)
    project.commit()


def answering(scripts, *turns):
    """Whoever is asked a question plays `turns`."""

    def script(asked):
        told = [n for n, (_, text) in enumerate(asked.messages) if ASKS in text]
        if not told or "for a revision" in asked.last:
            return team(scripts)(asked)
        turn = turns[sum(role == "assistant" for role, _ in asked.messages[told[-1] :])]
        return turn() if callable(turn) else turn

    return script


async def ask(project, state, about, text="Why?"):
    assert await project.send(state.id, Discuss(about, text)) is None
    await project.drive(state.id)
    await project.until(state.id, lambda now: not now.open_discussions and now.status != "running")
    state = await project.state(state.id)
    return state, state.discussions[-1]


@pytest.mark.parametrize("api", ["openai-chat", "anthropic"])
@pytest.mark.usefixtures("both_ways")
async def test_a_question_at_the_last_gate_takes_two_requests_and_no_round(project, api):
    provider = project.serve(answering(crew(), READ, says("It was missing.")), api)
    first = await deliver(project)
    before = len(provider.requests)
    state, discussion = await ask(project, first, waiting_at(first).gate)
    asked = provider.requests[before:]
    assert [agent_of(each) for each in asked] == ["executor"] * 2
    assert asked[0].calls[0][0] == "write_file" and "+new" in asked[0].last
    assert "new" in asked[1].results[-1] and discussion.handoff.summary == "It was missing."
    assert (state.gates, state.rounds) == (first.gates, [])
    assert state.spent_usd - first.spent_usd == discussion.spent_usd > 0
    assert state.tasks["build/first"].conversation == first.tasks["build/first"].conversation
    state = await project.decide(state)
    assert (state.status, state.gates.keys()) == ("succeeded", first.gates.keys())


@pytest.mark.usefixtures("both_ways")
async def test_a_follow_up_and_a_revision_know_what_was_said(project):
    provider = project.serve(answering({"executor": creates("new.txt")}, says("Use a table.")))
    state, _ = await ask(project, await project.run(mission="quick"), "ship", "Any better way?")
    state, _ = await ask(project, state, "ship", "Is that faster?")
    assert ("assistant", "Use a table.") in provider.requests[-1].messages
    await project.decide(state, go=False, choice="revise", note="Do that.")
    assert "The user: Any better way?\n\nYou: Use a table." in provider.requests[-1].last


@pytest.mark.usefixtures("both_ways")
async def test_it_can_only_read_and_leaves_a_waiting_call_as_it_is(project, tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    tries = calls(
        ("write_file", {"path": "other.txt", "content": "x"}),
        ("shell", {"command": "touch other.txt"}),
        ("read_file", {"path": str(tmp_path / "private.txt")}),
    )
    provider = project.serve(answering({"executor": creates("new.txt")}, tries, submits("To add.")))
    first = await project.run(agent="executor")
    state, discussion = await ask(project, first, waiting_at(first).gate)
    assert all(each.startswith("Refused") for each in provider.requests[-1].results[-3:])
    assert (discussion.handoff.summary, state.gates) == ("To add.", first.gates)
    assert (await project.decide(state)).status == "succeeded"
    assert project.git("status", "--porcelain") == "?? new.txt\n"


@pytest.mark.usefixtures("both_ways")
async def test_the_plan_s_gate_asks_the_planner_and_any_finished_task_can_be_asked(project):
    provider = project.serve(answering(crew(), says("So.")))
    state = await project.run(mission="deliver")
    for about, agent in [("go", "planner"), ("challenge", "challenger")]:
        state, _ = await ask(project, state, about)
        assert agent_of(provider.requests[-1]) == agent
    for about, text, said in [
        ("review", "?", "not run"),
        ("pln", "?", "plan"),
        ("go", " ", "empty"),
    ]:
        assert said in await project.send(state.id, Discuss(about, text))


@pytest.mark.usefixtures("both_ways")
async def test_a_question_that_does_not_fit_the_budget_is_not_sent(project):
    provider = project.serve(answering({"executor": creates("new.txt")}, says("So.")))
    first = await project.run(mission="quick")
    await project.send(first.id, SetBudget(first.spent_usd + Decimal("0.0001")))
    state, discussion = await ask(project, first, "ship")
    assert "no room" in discussion.reason and len(provider.requests) == 2
    assert (state.gates, state.spent_usd) == (first.gates, first.spent_usd)


@pytest.mark.usefixtures("both_ways")
async def test_a_question_never_waits_behind_a_budget_gate(project):
    project.serve(answering({"executor": creates("new.txt")}, says("So.")))
    first = await project.run(mission="quick", budget_usd="0.0001")
    state, discussion = await ask(project, first, waiting_at(first).gate)
    assert "no room" in discussion.reason and state.gates == first.gates


@pytest.mark.usefixtures("both_ways")
async def test_an_outage_fails_the_question_and_halts_nothing(project):
    down = Rejected(503, "overloaded_error", "Overloaded")
    project.serve(answering({"executor": creates("new.txt")}, down))
    first = await project.run(mission="quick")
    state, discussion = await ask(project, first, "ship")
    assert "did not answer" in discussion.reason and state.gates == first.gates


@pytest.mark.usefixtures("both_ways")
async def test_a_go_does_not_cost_the_answer_that_is_on_its_way(project):
    project.serve(answering({"executor": creates("new.txt")}, says("So it is.", gap_s=0.05)))
    state = await project.run(mission="quick")
    await project.send(state.id, Discuss("ship", "Why?"))
    state = await project.decide(state)
    assert (state.status, state.discussions[0].handoff.summary) == ("succeeded", "So it is.")


def test_the_command_answers_across_a_kill_and_moves_nothing_else(project):
    reached, killed = threading.Event(), threading.Event()

    def slowly():
        reached.set()
        killed.wait(60)
        return says("It was missing.")

    provider = project.serve(answering({"executor": creates("new.txt")}, READ, slowly))
    run = asyncio.run(project.run(mission="quick")).id
    project.cli("approve", run, "ship", expect=0)
    process = project.spawn("discuss", run, "edit", "Why?")
    wait_until(reached.is_set)
    process.kill()
    process.wait()
    killed.set()
    assert project.cli("discuss", run, "edit", "Why?", expect=0).stdout == "It was missing.\n"
    assert len(provider.requests) == 2 + 3, "only the call in flight is made again"
    shown = project.json("show", run)
    assert (shown["status"], len(shown["discussions"])) == ("waiting", 1)
    assert shown["unconfirmed_usd"] > 0 and not (project.root / "new.txt").exists()
    project.cli("resume", run, "--headless", expect=0)
    assert project.json("discuss", run, "edit", "And", "now?")["answer"] == "It was missing."
    assert project.json("show", run)["status"] == "succeeded"
    for form in ("md", "html"):
        assert "And now?" in project.cli("export", run, "--format", form, expect=0).stdout


async def test_the_command_gets_its_answer_from_a_live_engine(project):
    project.serve(answering({"executor": [creates("new.txt")[0], built()]}, says("So.")))
    run = await project.create(mission="quick")
    async with project.live(run):
        await project.until(run, lambda state: state.status == "waiting")
        done = await asyncio.to_thread(project.cli, "discuss", run, "ship", "Why?", expect=0)
    assert done.stdout == "So.\n"
