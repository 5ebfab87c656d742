import pytest

from gonogo.engine.start.freeze import freeze
from gonogo.engine.start.setup import Setup
from gonogo.spec.run import Launch
from tests.support.provider import submits

SHRUG = submits("The files do not say.", output={"answered": "not at all"})
TEAM = "router clarifier planner challenger executor ui-qa reviewer fact-checker explainer"


def chooses(choice, why="It is a question."):
    return submits(why, output={"choice": choice})


def test_one_cheap_call_sees_only_the_triggers_and_says_why(project):
    project.write("AGENTS.md", "Use tabs.")
    project.agent("mine", prompt="A SECRET METHOD", use_when="Use when it rains.")
    project.commit()
    project.serve({"router": chooses("mission ask"), "explainer": SHRUG})
    done = project.cli("run", "Why?", expect=0)
    [asked] = project.asked("router")
    assert (asked.model, asked.tools) == ("test-fastest", ["submit"])
    for line in ("- mission quick: Use when", "- mission deliver: ", "- agent mine: Use when it"):
        assert line in asked.prompt
    assert "SECRET" not in asked.prompt
    assert "Use tabs." not in asked.system
    assert "It is a question." in done.stderr
    assert "The files do not say." in done.stdout


def test_no_fit_gets_a_clear_answer_and_no_guess(project):
    provider = project.serve({"router": chooses("none", "Nobody here books flights.")})
    done = project.cli("run", "Book me a flight.", expect=1)
    assert "No mission or agent fits. Nobody here books flights." in done.stderr
    assert len(provider.requests) == 1


async def test_a_mission_that_cannot_run_here_cannot_be_chosen(project):
    project.serve({"router": [chooses("mission quick"), chooses("none")]})
    await project.run("Fix the typo.", mission=None)
    first, second = project.asked("router")
    assert "The mission quick cannot run here" in first.prompt
    assert "is not one of" in second.last


@pytest.mark.parametrize("agent", TEAM.split())
async def test_each_agent_can_start_alone_with_only_a_request(project, agent):
    project.serve()
    launch = Launch(project=project.root, request="Look at this.", agent=agent)
    contract = (await freeze(Setup(project.places), launch)).agents[agent]
    assert contract.use_when.startswith("Use when")
    assert contract.goal and contract.output and contract.success_signals
