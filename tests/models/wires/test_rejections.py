"""Requests that real providers are known to refuse, where the strict server would not."""

import json
from dataclasses import replace
from types import SimpleNamespace

import mcp.types
import pytest

from gonogo.journal.messages import UserMessage
from gonogo.models.connect import request_body
from gonogo.models.wires.faults import rejection
from gonogo.tools.images import as_image
from gonogo.tools.mcp.tool import McpTool
from tests.support.provider import NATIVE_APIS, calls, says, status, submits

UNVERIFIED = "Your organization must be verified to generate reasoning summaries."


async def test_an_organization_that_may_not_have_summaries_works_without(talk):
    def script(asked):
        wants_summary = "summary" in asked.body["reasoning"]
        return status(400, message=UNVERIFIED) if wants_summary else says("Hi.")

    chat = talk("shipped:openai", script)
    await chat.turn(effort="high")
    await chat.turn(effort="high")
    assert [r.body["reasoning"] for r in chat.provider.requests[1:]] == [{"effort": "high"}] * 2


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_an_invented_tool_name_goes_back_in_a_form_that_providers_take(talk, api):
    chat = talk(api, calls(("functions.read file" + "x" * 70, {})))
    await chat.turn()
    await chat.turn()
    assert chat.provider.requests[-1].calls == [("functions_read_file" + "x" * 45, {})]


@pytest.mark.parametrize(("model", "between"), [("Devstral-2", ["assistant"]), ("other", [])])
async def test_mistrals_models_get_no_user_message_straight_after_a_result(talk, model, between):
    chat = talk("openai-chat", calls(("read_file", {"path": "a"})))
    await chat.turn()
    chat.messages.append(UserMessage("Two turns are left."))
    request = replace(chat.request(), model=chat.model.model_copy(update={"id": model}))
    roles = [message["role"] for message in request_body(request)["messages"]]
    assert roles[3:] == ["tool", *between, "user"]


def test_too_many_large_pictures_call_for_a_fresh_conversation():
    message = "At least one of the image dimensions exceed max allowed size for many-image requests"
    assert rejection(400, {"error": {"message": message}}, {}).kind == "overflow"


def test_a_jpeg_with_too_long_a_side_is_not_sent():
    def jpeg(height):
        thumbnail = b"\xff\xc0\0\x11\x08\0\x10\0\x10"
        metadata = b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2) + thumbnail
        return b"\xff\xd8" + metadata + b"\xff\xc2\0\x11\x08" + height.to_bytes(2) + b"\x05\0"

    assert as_image(jpeg(8000)).media_type == "image/jpeg"
    with pytest.raises(ValueError, match="8000 pixels"):
        as_image(jpeg(8001))


def test_a_png_that_was_cut_off_is_not_sent():
    head = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0"
    with pytest.raises(ValueError, match="cut off"):
        as_image(head)


async def test_an_outputs_untyped_list_says_what_its_items_are(project):
    project.agent("w", output={"rows": "array", "type": "string"})
    provider = project.serve(submits(output={"rows": [1], "type": "a"}))
    await project.run(agent="w")
    schema = provider.requests[0].body["tools"][-1]["function"]["parameters"]
    assert schema["properties"]["output"]["properties"] == {
        "rows": {"type": "array", "items": {}},
        "type": {"type": "string"},
    }


def test_an_mcp_schema_has_no_choice_at_its_top_and_no_list_without_items():
    by_id = {"properties": {"id": {"type": "integer"}}, "required": ["id"]}
    by_tags = {"properties": {"tags": {"type": ["array", "null"]}}, "required": ["tags"]}
    offered = mcp.types.Tool(
        name="find", input_schema={"type": "object", "oneOf": [by_id, by_tags]}
    )
    silent_server = SimpleNamespace(scrubbed=str, client=SimpleNamespace(instructions=None))
    schema = McpTool("mcp__a__find", offered, silent_server).schema
    assert schema.parameters == {
        "type": "object",
        "properties": {"id": {"type": "integer"}, "tags": {"type": ["array", "null"], "items": {}}},
    }
    assert json.dumps(by_id) in schema.description
