"""After a stop, a side effect is neither lost nor silently repeated."""

from contextlib import nullcontext

import pytest

from gonogo.journal import events as ev
from tests.support.project import events
from tests.support.provider import calls, in_turns, submits


@pytest.mark.usefixtures("both_ways")
async def test_do_it_again_covers_one_repeat_and_not_the_next(project):
    log = project.write("../log", "")
    command = "echo ran | tee -a ../log; test -e ../may-end || sleep 600"
    project.agent("w")
    project.serve(in_turns(calls(("shell", {"command": command, "unsandboxed": True})), submits()))
    run_id = await project.create(agent="w", allow=["unsandboxed"])
    async with project.live(run_id):
        await project.until(run_id, lambda _: log.read_text() == "ran\n")

    state = await project.drive(run_id)
    await project.answer(state, state.pending_gates[0])
    async with nullcontext() if project.stays_live else project.live(run_id):
        await project.until(run_id, lambda _: log.read_text() == "ran\n" * 2)
    await project.stop_engine()
    project.write("../may-end", "")

    state = await project.drive(run_id)
    assert [gate.opened.kind for gate in state.pending_gates] == ["recovery"]
    state = await project.decide(state, go=False)
    assert state.status == "succeeded" and log.read_text() == "ran\n" * 2


@pytest.mark.parametrize("reached_the_disk", [True, False])
async def test_a_write_on_record_is_made_again_only_if_the_file_lacks_it(project, reached_the_disk):
    hook = "test -e ../held || { touch ../held; sleep 600; }"
    project.settings(f'[[hooks]]\nevent = "after_tool"\ncommand = "{hook}"')
    project.agent("w", writes=["**"])
    project.serve(in_turns(calls(("write_file", {"path": "new", "content": "x"})), submits()))
    run_id = await project.create(agent="w")
    async with project.live(run_id):
        await project.until(run_id, lambda _: (project.root / "../held").exists())
    if not reached_the_disk:
        (project.root / "new").unlink()

    state = await project.drive(run_id)

    assert state.status == "succeeded" and project.read("new") == "x"
    assert len(events(state, ev.FileWritten)) == (1 if reached_the_disk else 2)
    assert not events(state, ev.ToolFinished)[0].result.is_error
