"""Worktrees, the run's branch, apply and undo, through whole runs."""

import json
import re
from threading import Event

import pytest

from gonogo.workspace import threads
from tests.support.project import statuses, wait_until
from tests.support.provider import calls, in_turns, submits

LINES = "".join(f"line {number}\n" for number in range(1, 21))
MISSION = """
    params = {steps = []}
    [[task]]
    id = "build"
    agent = "editor"
    for_each = "params.steps"
    isolation = "worktree"
    [[task]]
    id = "look"
    agent = "reader"
    needs = ["build"]
    writes = ["notes/**"]
    [[task]]
    id = "final"
    gate = "Apply?"
    needs = ["look"]
    apply = true
"""
READ = calls(("read_file", {"path": "a.txt"}))


def editor(asked):
    step = json.loads(re.search(r"# Your item\n\n(.*)", asked.prompt)[1])
    edit = ("edit_file", {"path": "a.txt", "old": step["old"], "new": step["new"]})
    return in_turns(READ, calls(edit), submits(f"Changed {step['old']}"))(asked)


@pytest.fixture(autouse=True)
def repository(project):
    project.agent("editor", writes=["**"])
    project.agent("reader")
    project.mission(MISSION)
    project.write("a.txt", LINES)
    project.commit()
    project.write("a.txt", LINES.replace("line 10\n", "uncommitted\n"))
    note = calls(("write_file", {"path": "notes/look.md", "content": "Seen."}))
    project.serve({"editor": editor, "reader": [READ, note, submits()]})


def steps(*changes):
    return {"steps": [{"old": f"line {number}\n", "new": f"{new}\n"} for number, new in changes]}


def worktrees(project):
    return project.git("worktree", "list").splitlines()[1:]


@pytest.mark.usefixtures("both_ways")
async def test_changes_stay_on_the_branch_until_a_go_and_undo_takes_only_them_back(project):
    before = project.read("a.txt")
    state = await project.run(params=steps((2, "first"), (19, "second")))

    assert "uncommitted" in project.asked("editor")[-1].results[0]
    assert {"first", "second"} <= set(project.asked("reader")[1].last.split())
    assert project.read("a.txt") == before and project.read("notes/look.md") == "Seen."
    diff = state.pending_gates[0].opened.exhibits[-1].body
    assert "+first" in diff and "+uncommitted" not in diff
    assert "+second" in project.cli("diff", "last", expect=0).stdout

    project.write("a.txt", before.replace("line 14\n", "later\n"))
    project.git("commit", "-qam", "The branch moves")
    state = await project.decide(state)

    assert state.status == "succeeded" and not worktrees(project) and not state.notes
    assert {"first", "uncommitted", "later", "second"} <= set(project.read("a.txt").split())
    assert project.git("diff", "--cached") == ""

    project.write("notes/look.md", "The user's own words.")
    assert "left alone notes/look.md" in project.cli("undo", "last", expect=0).stdout
    assert project.read("a.txt") == before.replace("line 14\n", "later\n")
    assert project.read("notes/look.md") == "The user's own words."


@pytest.mark.usefixtures("both_ways")
async def test_after_a_no_go_the_changes_can_still_be_applied(project):
    before = project.read("a.txt")
    state = await project.decide(await project.run(params=steps((2, "first"))), go=False)
    assert state.status == "failed" and project.read("a.txt") == before
    project.cli("apply", "last", expect=0)
    assert "first" in project.read("a.txt")


@pytest.mark.parametrize("go", [True, False])
@pytest.mark.usefixtures("both_ways")
async def test_a_conflict_between_tasks_keeps_both_sides_and_opens_a_gate(project, go):
    state = await project.run(params=steps((2, "left"), (2, "right")))
    [gate] = state.pending_gates
    sides = {("+left" in each.body, "+right" in each.body) for each in gate.opened.exhibits}
    assert sides == {(True, False), (False, True)}

    state = await project.decide(state, go=go)

    assert statuses(state)["build"] == ("succeeded" if go else "failed")
    merged = project.cli("diff", state.id, expect=0).stdout
    kept = "".join(file.read_text() for file in project.home.glob("work/*/tasks/*/tree/*/a.txt"))
    assert ("+left" in merged) != ("+right" in merged)
    assert go or ("left" in merged + kept and "right" in merged + kept)
    assert go or "left work unmerged" in state.notes[-1].text


@pytest.mark.usefixtures("both_ways")
async def test_a_conflict_with_the_users_edit_applies_nothing(project):
    state = await project.run(params=steps((2, "theirs")))
    mine = project.write("a.txt", LINES.replace("line 2\n", "mine\n")).read_text()
    state = await project.decide(state)
    sides = {each.title: each.body for each in state.pending_gates[0].opened.exhibits}
    assert "+mine" in sides["Yours"] and "+theirs" in sides["The run's"]
    assert project.read("a.txt") == mine

    project.write("a.txt", LINES)
    assert (await project.decide(state)).status == "succeeded" and "theirs" in project.read("a.txt")


@pytest.mark.usefixtures("both_ways")
async def test_a_follow_up_inherits_the_branch_and_the_handoffs(project):
    first = await project.decide(await project.run("First.", params=steps((2, "first"))), go=False)
    (project.root / "notes/look.md").unlink()
    state = await project.run(params=steps((19, "second")), after=first.id[:5])

    followed = project.asked("editor")[-1]
    assert "first" in followed.results[0] and "Changed line 2" in followed.prompt
    await project.decide(state)
    assert {"first", "second", "uncommitted"} <= set(project.read("a.txt").split())


@pytest.mark.usefixtures("both_ways")
async def test_a_fork_reuses_upstream_work_sees_the_files_as_they_were_and_touches_nothing(project):
    first = await project.decide(await project.run(params=steps((2, "first"))))
    project.agent("reader", "An edited contract.")
    look = calls(("read_file", {"path": "a.txt"}), ("read_file", {"path": "notes/look.md"}))
    note = calls(("write_file", {"path": "notes/look.md", "content": "Seen again."}))
    provider = project.serve({"reader": [look, note, submits()]})

    forked = project.json("fork", first.id, "--from", "look", "--model", "test-fastest", expect=3)

    asked = provider.requests[-1]
    assert asked.model == "test-fastest" and "An edited contract." in asked.system
    assert "first" in asked.results[0] and "Seen." not in asked.results[1]
    assert {task["id"]: task["spent_usd"] > 0 for task in forked["tasks"]} == {
        "build": False,
        "build/1": False,
        "look": True,
        "final": False,
    }
    assert project.read("notes/look.md") == "Seen." and await project.state(first.id) == first


async def test_undo_keeps_an_edit_that_came_between_two_of_the_runs_writes(project):
    def script(asked):
        if asked.turn == 2:
            project.write("a.txt", "the user's\n")
        write = calls(("write_file", {"path": "a.txt", "content": f"turn {asked.turn}\n"}))
        return in_turns(READ, write, READ, write, submits())(asked)

    project.serve(script)
    await project.run(agent="editor")
    assert "give its id" in project.cli("undo", "last", cwd=project.home, expect=2).stderr
    project.cli("undo", "last", expect=0)
    assert project.read("a.txt") == "the user's\n"


async def test_rm_removes_the_record_and_the_runs_files(project):
    state = await project.run(params=steps((2, "first")))
    project.cli("rm", state.id, "--force", expect=0)
    assert project.json("runs") == [] and not project.places.scratch(state.id).exists()


def writes(path, content):
    return calls(("write_file", {"path": path, "content": content}))


@pytest.mark.usefixtures("both_ways")
async def test_leave_it_on_the_branch_holds_although_the_conflict_has_gone(project):
    state = await project.run(params=steps((2, "theirs")))
    project.write("a.txt", LINES.replace("line 2\n", "mine\n"))
    state = await project.decide(state)
    project.write("a.txt", LINES)
    assert (await project.decide(state, go=False)).status == "failed"
    assert project.read("a.txt") == LINES


@pytest.mark.usefixtures("both_ways")
async def test_a_go_on_a_conflict_does_not_cover_one_that_arose_since(project):
    def script(asked):
        step = json.loads(re.search(r"# Your item\n\n(.*)", asked.prompt)[1])
        edits = (("write_file", {"path": path, "content": step["id"]}) for path in step["id"])
        pause = ("ask_user", {"questions": [{"question": "Now?", "default": "Yes."}]})
        return in_turns(calls(*edits), calls(pause), submits())(asked)

    def gate_of(state, name):
        return next(gate for gate in state.pending_gates if gate.opened.task == f"build/{name}")

    project.serve(script)
    run_id = await project.create(params={"steps": [{"id": name} for name in ("x", "xy", "y")]})
    async with project.live(run_id):
        state = await project.until(run_id, lambda now: len(now.pending_gates) == 3)
        await project.answer(state, gate_of(state, "x"))
        await project.until(run_id, lambda now: now.tasks["build/x"].has_ended)
        await project.answer(state, gate_of(state, "xy"))
        state = await project.until(run_id, lambda now: len(now.gates) == 4)
        await project.answer(state, gate_of(state, "y"))
        await project.until(run_id, lambda now: now.tasks["build/y"].has_ended)
        await project.answer(state, gate_of(state, "xy"))
        state = await project.until(run_id, lambda now: len(now.gates) == 5)
    assert "x, y" in gate_of(state, "xy").opened.prompt
    assert "+++ b/y\n@@ -0,0 +1 @@\n+y\n" in project.cli("diff", run_id, expect=0).stdout


@pytest.mark.usefixtures("both_ways")
async def test_a_follow_up_on_the_branch_sees_what_the_first_run_left_in_place(project):
    first = await project.decide(await project.run(params=steps((2, "first"))), go=False)
    provider = project.serve(in_turns(calls(("read_file", {"path": "notes/look.md"})), submits()))
    state = await project.run(agent="reader", after=first.id)
    assert "Seen." in provider.requests[-1].last and not state.notes


@pytest.mark.usefixtures("both_ways")
async def test_a_run_does_not_conflict_with_a_file_of_its_own(project):
    project.mission("""
        task = [
            {id = "first", agent = "critic", isolation = "worktree"},
            {id = "plan", agent = "reader", needs = ["first"], writes = ["plan.md"]},
            {id = "build", agent = "editor", needs = ["plan"], isolation = "worktree"},
            {id = "final", gate = "Apply?", needs = ["build"], apply = true},
        ]
    """)
    project.agent("critic")
    edit = [calls(("read_file", {"path": "plan.md"})), writes("plan.md", "done\n"), submits()]
    project.serve(
        {"critic": submits(), "reader": [writes("plan.md", "todo\n"), submits()], "editor": edit}
    )
    assert (await project.decide(await project.run())).status == "succeeded"
    assert project.read("plan.md") == "done\n"


@pytest.mark.usefixtures("both_ways")
async def test_what_an_approved_command_outside_the_sandbox_changes_is_merged(project):
    install = ("shell", {"command": "echo dependency | tee -a a.txt new.lock", "unsandboxed": True})
    project.serve({"editor": [calls(install), submits()], "reader": submits()})
    state = await project.decide(await project.run(params={"steps": [{}]}))
    assert (await project.decide(state)).status == "succeeded" and not worktrees(project)
    assert project.read("a.txt").endswith(project.read("new.lock"))


@pytest.mark.parametrize(
    ("old", "command"),
    [("conf", "rm conf; mkdir conf; echo new > conf/a"), ("conf/a", "rm -r conf; echo new > conf")],
)
async def test_a_file_and_a_folder_can_change_places_and_back(project, old, command):
    project.write(old, "mine")
    project.mission(f'task = [{{id = "c", command = "{command}", writes = ["**"]}}]')
    assert (await project.run(allow=["shell"])).status == "succeeded"
    assert project.read(command.split()[-1]) == "new\n"
    project.cli("undo", "last", expect=0)
    assert project.read(old) == "mine"


async def test_with_another_base_branch_even_the_first_task_reads_that_branch(project):
    project.git("commit", "-qam", "On develop")
    project.git("branch", "develop")
    project.git("reset", "-q", "--hard", "HEAD~")
    project.settings('[worktree]\nbase = "develop"')
    project.mission("""
        task = [
            {id = "plan", agent = "reader"},
            {id = "build", agent = "reader", needs = ["plan"], isolation = "worktree"},
            {id = "final", gate = "Apply?", needs = ["build"], apply = true},
        ]
    """)
    provider = project.serve(in_turns(READ, submits()))
    await project.run()
    assert "uncommitted" in provider.requests[1].last and "uncommitted" not in project.read("a.txt")


LATE = """
    [[task]]
    id = "release"
    gate = "Start the late task?"
    [[task]]
    id = "late"
    command = "echo unseen > late.txt"
    needs = ["release"]
    writes = ["late.txt"]
    isolation = "worktree"
"""


async def answer_at(project, state, task):
    [gate] = [gate for gate in state.pending_gates if gate.opened.task == task]
    await project.answer(state, gate)
    return await project.drive(state.id)


@pytest.mark.usefixtures("both_ways")
async def test_a_go_on_a_diff_that_has_grown_since_is_asked_again(project):
    project.mission(MISSION + LATE)
    state = await project.run(params=steps((2, "first")), allow=["shell"])
    state = await answer_at(project, await answer_at(project, state, "release"), "final")
    assert "+unseen" in state.pending_gates[0].opened.exhibits[-1].body
    assert "first" not in project.read("a.txt") and not (project.root / "late.txt").exists()


@pytest.mark.usefixtures("both_ways")
async def test_trying_an_apply_again_applies_only_the_approved_commit(project):
    project.mission(MISSION + LATE)
    before = project.read("a.txt")
    state = await project.run(params=steps((2, "first")), allow=["shell"])
    project.write("a.txt", before.replace("line 2\n", "mine\n"))
    state = await answer_at(project, state, "final")
    state = await answer_at(project, state, "release")
    project.write("a.txt", before)
    state = await answer_at(project, state, "final")
    assert state.status == "succeeded" and "first" in project.read("a.txt")
    assert not (project.root / "late.txt").exists() and state.has_unapplied_changes


async def in_conflict_with_a_late_step(project):
    project.mission(MISSION + LATE)
    before = project.read("a.txt")
    state = await project.run(params=steps((2, "first")), allow=["shell"])
    project.write("a.txt", before.replace("line 2\n", "mine\n"))
    return await answer_at(project, await answer_at(project, state, "final"), "release"), before


@pytest.mark.usefixtures("both_ways")
async def test_trying_again_takes_back_nothing_that_was_applied_by_hand_meanwhile(project):
    state, before = await in_conflict_with_a_late_step(project)
    project.write("a.txt", before)
    await project.stop_engine()
    project.cli("apply", state.id, expect=0)
    assert (await answer_at(project, state, "final")).status == "succeeded"
    assert project.read("late.txt") == "unseen\n"


@pytest.mark.usefixtures("both_ways")
async def test_a_conflict_that_0_1_0_left_asks_again_for_a_diff_that_has_grown(project):
    state, before = await in_conflict_with_a_late_step(project)
    await project.stop_engine()
    no_target = "payload = json_remove(payload, '$.target')"
    project.sql(f"UPDATE events SET {no_target} WHERE type = 'GateOpened'")
    project.write("a.txt", before)
    await project.drive(state.id)
    await project.stop_engine()
    state = await project.drive(state.id)
    assert state.status == "waiting" and project.read("a.txt") == before
    assert "+unseen" in state.pending_gates[-1].opened.exhibits[-1].body
    while state.pending_gates:
        state = await project.decide(state)
    assert state.status == "succeeded" and project.read("late.txt") == "unseen\n"


async def test_a_slow_clean_up_delays_no_task(project, monkeypatch):
    may_delete, remove_tree = Event(), threads.remove_tree
    monkeypatch.setattr(
        threads, "remove_tree", lambda tree: may_delete.wait() and remove_tree(tree)
    )
    try:
        state = await project.run(params=steps((2, "first"), (19, "second")))
        assert state.tasks["look"].status == "succeeded"
        assert any(project.home.glob("work/*/tasks/.trash-*/*"))
    finally:
        may_delete.set()
    wait_until(lambda: not any(project.home.glob("work/*/tasks/.trash-*")))
