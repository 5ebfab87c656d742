"""A go that leaves something out, and the ways on from a conflict."""

import pytest

from gonogo.journal.events import LeftOut
from tests.missions.delivery import CALC, crew, deliver, plans, step, waiting_at
from tests.missions.delivery import lay_out as lay_out_calculator
from tests.support.project import agent_of
from tests.support.provider import calls, in_turns, submits
from tests.support.shipping import LINES, MISSION, changed, lay_out, waiting, writes

pytestmark = pytest.mark.usefixtures("both_ways")
TWO_HUNKS = {"a.txt": changed(l2="run 2", l25="run 25"), "new.txt": "new\n"}
MINE = changed(l2="my 2")
BOTH = changed(l2="my 2 and run 2", l25="run 25")


@pytest.fixture(autouse=True)
def repository(project):
    lay_out(project)


async def conflicting(project, merger=None, **answer):
    state = await waiting(project, TWO_HUNKS, merger)
    project.write("a.txt", MINE)
    state = await project.decide(state, **answer)
    assert waiting_at(state).kind == "recovery" and project.read("a.txt") == MINE
    assert not (project.root / "new.txt").exists()
    return state


async def test_a_dropped_hunk_and_file_stay_out_and_can_be_applied_later(project):
    state = await waiting(project, TWO_HUNKS)
    state = await project.decide(state, left_out=(LeftOut("a.txt", 0), LeftOut("new.txt")))
    assert (state.status, len(state.gates)) == ("succeeded", 1)
    assert project.read("a.txt") == changed(l25="run 25")
    assert project.git("status", "--porcelain") == " M a.txt\n"
    assert "hunk 1 of a.txt, new.txt" in state.notes[-1].text
    assert "not been tested alone" in state.notes[-1].text
    project.cli("apply", state.id, expect=0)
    assert {path: project.read(path) for path in TWO_HUNKS} == TWO_HUNKS
    assert not (await project.state(state.id)).has_unapplied_changes


async def test_later_work_does_not_bring_a_dropped_hunk_back(project):
    first = await waiting(project, TWO_HUNKS)
    await project.decide(first, left_out=(LeftOut("a.txt", 0),))
    project.serve({"editor": writes({"b.txt": "b\n"})})
    assert waiting_at(await project.run(after=first.id)).separable.keys() == {"b.txt"}


async def test_a_dropped_hunk_stays_out_through_a_conflict_and_a_later_apply(project):
    state = await conflicting(project, left_out=(LeftOut("a.txt", 1),))
    state = await project.decide(state, go=False)
    project.cli("apply", state.id, "--keep-mine", expect=0)
    assert (project.read("a.txt"), project.read("new.txt")) == (MINE, "new\n")


async def test_a_part_takes_back_nothing_that_was_applied_meanwhile(project):
    state = await conflicting(project, left_out=(LeftOut("a.txt", 1),))
    await project.stop_engine()
    project.cli("apply", state.id, "--keep-mine", "--only", ".", expect=0)
    assert (await project.decide(state)).status == "succeeded"
    assert project.read("a.txt") == changed(l2="my 2", l25="run 25")


async def test_a_task_after_the_gate_sees_only_the_part(project):
    after = '[[task]]\nid = "after"\ncommand = "grep run a.txt"\nneeds = ["ship"]\n'
    project.mission(MISSION + after)
    state = await project.decide(await waiting(project, TWO_HUNKS), left_out=(LeftOut("a.txt", 0),))
    assert state.tasks["after"].handoff.output["text"].strip() == "run 25"


async def test_deliver_tests_the_part_and_asks_when_that_fails(project):
    lay_out_calculator(project)
    project.commit()
    files = {"calc.py": "from plus import plus\n" + CALC.replace("a + b", "plus(a, b)")}
    files |= {"plus.py": "def plus(a, b):\n    return a + b\n", "notes.md": "Words.\n"}
    reads = calls(("read_file", {"path": "calc.py"}))
    new = calls(*(("write_file", {"path": p, "content": text}) for p, text in files.items()))
    executor = [reads, new, submits("Built.", output={"checked": []})]
    project.serve(crew(planner=plans(step("first", *files)), executor=executor))
    state = await project.decide(await deliver(project), left_out=(LeftOut("plus.py"),))
    assert "fails its check" in waiting_at(state).prompt and project.read("calc.py") == CALC
    assert "No module named 'plus'" in waiting_at(state).exhibits[0].body
    state = await project.decide(state, go=False)
    assert waiting_at(state).separable.keys() == files.keys()
    state = await project.decide(state, left_out=(LeftOut("notes.md"),))
    assert state.status == "succeeded" and "passes" in state.notes[-1].text
    assert project.git("status", "--porcelain") == " M calc.py\n?? plus.py\n"


async def test_merging_by_hand_and_trying_again_leads_on(project):
    state = await project.decide(await conflicting(project))
    assert waiting_at(state).kind == "recovery", "nothing was merged yet"
    project.write("a.txt", changed(l2="my 2", l12="elsewhere"))
    state = await project.decide(state)
    assert waiting_at(state).kind == "recovery", "an edit elsewhere settles nothing"
    project.write("a.txt", changed(l2="my 2 and run 2"))
    assert (await project.decide(state)).status == "succeeded"
    assert (project.read("a.txt"), project.read("new.txt")) == (BOTH, "new\n")


async def test_keep_mine_takes_the_rest_but_only_for_the_places_shown(project):
    state = await conflicting(project)
    project.write("a.txt", changed(l2="my 2", l25="my 25"))
    state = await project.decide(state, choice="mine")
    assert "my 25" in waiting_at(state).exhibits[0].body
    project.write("a.txt", MINE)
    state = await project.decide(state, choice="mine")
    assert project.read("a.txt") == changed(l2="my 2", l25="run 25")
    assert "Your side was kept" in state.notes[-1].text


async def test_markers_hold_both_sides(project):
    await project.decide(await conflicting(project), choice="markers")
    marked = "<<<<<<< yours\nmy 2\n||||||| before\nline 2\n=======\nrun 2\n>>>>>>> the run's"
    assert project.read("a.txt") == changed(l2=marked, l25="run 25")


async def test_an_agents_merge_waits_at_a_gate_and_is_applied_as_shown(project):
    state = await conflicting(project, writes({"a.txt": BOTH, "b.txt": "not its business\n"}))
    state = await project.decide(state, choice="merge")
    assert "<<<<<<< yours" in str(project.provider.requests[-1].body)
    assert "+my 2 and run 2" in waiting_at(state).exhibits[-1].body
    assert project.read("a.txt") == MINE
    project.write("a.txt", changed(l2="my 2", l12="meanwhile"))
    state = await project.decide(state)
    assert state.status == "succeeded" and not state.has_unapplied_changes
    assert project.read("a.txt") == changed(BOTH, l12="meanwhile")
    assert (project.read("b.txt"), project.read("new.txt")) == (LINES, "new\n")
    assert [agent_of(each) for each in project.provider.requests] == ["editor"] * 6


async def test_a_merge_that_is_declined_or_leaves_markers_changes_nothing(project):
    tries = [writes({"a.txt": BOTH})]
    state = await conflicting(project, lambda asked: tries[-1](asked))
    state = await project.decide(await project.decide(state, choice="merge"), go=False)
    assert waiting_at(state).prompt.startswith("You declined the merge.")
    tries.append(in_turns(submits("Done, honestly.")))
    state = await project.decide(state, choice="merge")
    assert waiting_at(state).prompt.startswith(("editor left markers", "editor did not merge"))
    assert project.read("a.txt") == MINE
