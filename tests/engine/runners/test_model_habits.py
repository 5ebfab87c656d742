"""What real models write in place of what was asked for."""

import base64

import pytest

from gonogo.journal import events as ev
from tests.support.project import events
from tests.support.provider import NATIVE_APIS, calls, in_turns, says, status, submits

AS_TEXT = says('<tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>')


@pytest.fixture(autouse=True)
def worker(project):
    project.agent("w", tools=["read_file"])
    project.write("a.txt", "alpha\n")


async def only_task(project):
    (task,) = (await project.run(agent="w")).tasks.values()
    return task


@pytest.mark.parametrize("then", [AS_TEXT, says("I have read it, and all is well.")])
async def test_a_call_written_as_text_never_leads_to_a_result(project, then):
    project.serve(in_turns(AS_TEXT, then))
    task = await only_task(project)
    assert (task.status, task.handoff) == ("failed", None)
    assert "not parsing tool calls" in task.reason


async def test_a_model_that_wrote_one_call_as_text_is_told_and_can_go_on(project):
    provider = project.serve(in_turns(AS_TEXT, submits()))
    assert (await only_task(project)).status == "succeeded"
    assert "as text, so nothing ran" in provider.requests[1].last


async def test_thinking_between_tags_is_in_no_result(project):
    project.serve(says("<think>Two and two.</think>It is 4."))
    assert (await only_task(project)).handoff.summary == "It is 4."


async def test_stringified_and_null_arguments_are_taken(project):
    project.agent("w", tools=["read_file"], output={"n": "integer"})
    reads = calls(("read_file", {"path": "a.txt", "offset": None}))
    provider = project.serve(in_turns(reads, submits(output='{"n": 1}')))
    assert (await only_task(project)).handoff.output == {"n": 1}
    assert len(provider.requests) == 2 and "alpha" in provider.requests[1].results[0]


PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
LOOKS = calls(("read_file", {"path": "a.png"}), ("read_file", {"path": "a.txt"}))


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_a_picture_that_the_provider_refuses_becomes_a_tool_error(project, api):
    def script(asked):
        if asked.images:
            return status(400, message="Unreadable upload.")
        return submits() if asked.turn else LOOKS

    (project.root / "a.png").write_bytes(PNG)
    provider = project.serve(script, api)
    assert (await only_task(project)).status == "succeeded"
    picture, text = provider.requests[-1].results
    assert "Unreadable upload." in picture and "alpha" in text and "Unreadable" not in text


async def test_an_earlier_picture_that_is_refused_leads_to_a_fresh_conversation(project):
    def script(asked):
        if not asked.tools:
            return says("I looked at it.")
        if asked.turn == 2:
            return status(400, message="This model takes no image.")
        if "I looked at it." in asked.prompt:
            return submits()
        return calls(("read_file", {"path": "a.txt"})) if asked.turn else LOOKS

    (project.root / "a.png").write_bytes(PNG)
    project.serve(script)
    assert (await only_task(project)).status == "succeeded"


async def test_a_rejection_that_outlasts_the_pictures_fails_the_task(project):
    (project.root / "a.png").write_bytes(PNG)
    provider = project.serve(in_turns(LOOKS, status(400, message="Bad image or history.")))
    state = await project.run(agent="w")
    assert state.status == "failed" and len(provider.requests) == 3
    assert len(events(state, ev.PicturesRefused)) == 1
