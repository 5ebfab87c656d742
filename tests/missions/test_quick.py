import pytest

from gonogo.journal import events as ev
from tests.missions.delivery import (
    CALC,
    UNITTEST,
    built,
    by_version,
    crew,
    deliver,
    edits,
    lay_out,
    reviews,
    shown,
    waiting_at,
)
from tests.support.project import agent_of, events
from tests.support.provider import calls, submits

SWAP = edits("calc.py", "a + b", "b + a")


@pytest.fixture(autouse=True)
def calculator(project):
    lay_out(project)
    project.commit()


@pytest.mark.usefixtures("both_ways")
async def test_a_one_line_fix_takes_one_approval(project):
    project.serve({"executor": [SWAP[0], calls(("shell", {"command": UNITTEST})), built()]})
    state = await project.run("Swap the operands.", mission="quick")
    assert "OK" in project.asked("executor")[-1].last
    assert shown(state).count("+++ ") == 1
    assert project.read("calc.py") == CALC
    state = await project.decide(state)
    assert (state.status, len(state.gates)) == ("succeeded", 1)
    assert project.git("status", "--porcelain") == " M calc.py\n"


@pytest.mark.usefixtures("both_ways")
async def test_a_no_go_goes_back_to_the_executor_with_the_note(project):
    project.serve({"executor": by_version(SWAP, edits("calc.py", "b + a", "sum((a, b))"))})
    state = await project.run(mission="quick")
    state = await project.decide(state, go=False, note="Use sum.")
    assert "Use sum." in project.asked("executor")[-1].prompt
    await project.decide(state)
    assert "sum((a, b))" in project.read("calc.py")


async def test_changing_nothing_needs_a_reason_and_no_approval(project):
    explained = submits("It is right.", output={"checked": [], "unchanged_because": "It adds."})
    project.serve({"executor": [built(), explained]})
    state = await project.run(mission="quick")
    assert "unchanged_because" in events(state, ev.HandoffRefused)[0].reason
    assert (state.status, state.gates) == ("succeeded", {})


@pytest.mark.parametrize("was_applied", [True, False])
@pytest.mark.usefixtures("both_ways")
async def test_now_fix_finding_3_repeats_no_finished_work(project, was_applied):
    found = [{"title": f"Fault {severity}", "severity": severity} for severity in (40, 80, 60)]
    project.serve(crew(reviewer=reviews(findings=found)))
    first = await deliver(project)
    first = await project.decide(first, go=was_applied, choice=None if was_applied else "stop")
    assert "3. (40) Fault 40" in project.cli("show", first.id).stdout

    router = submits("One finding.", output={"choice": "mission quick"})
    provider = project.serve({"router": router, "executor": edits("new.txt", "new", "mended")})
    state = await project.run("Now fix finding 3", mission=None, after=first.id)
    assert [agent_of(asked) for asked in provider.requests] == ["router", "executor", "executor"]
    assert "3. [review] (40) Fault 40" in provider.requests[1].prompt
    assert waiting_at(state).task == "ship"
    await project.decide(state)
    assert project.read("new.txt") == "mended\n"


async def test_alone_the_executor_asks_before_it_writes(project):
    project.serve({"executor": SWAP})
    state = await project.run(agent="executor")
    assert "wants to change calc.py" in waiting_at(state).prompt
    assert project.read("calc.py") == CALC
