"""What real models write in place of what was asked for."""

import pytest

from tests.support.provider import calls, in_turns, says, submits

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
