"""Providers that litellm translates imperfectly, with replies shaped as they really send them."""

import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from gonogo.journal.messages import Usage
from tests.support.provider import raw, says

GROQ = 'api = "litellm"\nbase_url = "URL/v1"\nbalanced = "groq/openai/gpt-oss-120b"'
CALL = {"id": "c1", "type": "function", "function": {"name": "read_file", "arguments": "{}"}}


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "1", "created": 1, "model": "m", "choices": [choice]}


@pytest.fixture
async def vendor(talk):
    """A conversation with a server that always gives one reply, and the bodies that it got."""
    arrived, reply = [], {}

    async def handle(request):
        arrived.append(await request.json())
        return web.Response(**reply)

    def start(model_id, text, content_type):
        reply.update(text=text, content_type=content_type)
        lines = f'api = "litellm"\nbase_url = "{server.make_url("")}"\nbalanced = "{model_id}"'
        return talk(lines, says("Not asked.")), arrived

    app = web.Application()
    app.router.add_post("/{path:.*}", handle)
    async with Server(app, host="127.0.0.1") as server:
        yield start


async def test_groq_gets_its_reasoning_back_in_its_own_field(vendor):
    events = chunk(reasoning="Look first."), chunk("tool_calls", tool_calls=[CALL])
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    chat, arrived = vendor("groq/openai/gpt-oss-120b", stream, "text/event-stream")
    await chat.turn()
    await chat.turn()
    assert arrived[1]["messages"][2]["reasoning"] == "Look first."


@pytest.mark.parametrize("before", [[], [chunk(reasoning="Hm.")]], ids=["at once", "after output"])
async def test_a_call_that_groq_refuses_is_told_in_groqs_words(talk, before):
    error = {"message": "No such parameter.", "code": "tool_use_failed", "status_code": 400}
    fault = await talk(GROQ, raw(*before, {"error": error})).send()
    assert (fault.kind, fault.message) == ("unavailable", "No such parameter.")
    assert fault.maybe_billed


@pytest.mark.parametrize("model_id", ["cohere/command-a-03-2025", "command-a-03-2025"])
@pytest.mark.parametrize(
    ("ending", "stop", "names"), [("TOOL_CALL", "done", ["read_file"]), ("MAX_TOKENS", "cut", [])]
)
async def test_cohere_is_asked_for_whole_replies(vendor, model_id, ending, stop, names):
    usage = {"tokens": {"input_tokens": 70, "output_tokens": 9}}
    message = {"role": "assistant", "tool_calls": [CALL]}
    whole = {"id": "1", "finish_reason": ending, "message": message, "usage": usage}
    chat, arrived = vendor(model_id, json.dumps(whole), "application/json")
    answer = await chat.turn()
    assert not arrived[0].get("stream")
    assert (answer.reply.stop, [call.name for call in answer.reply.calls]) == (stop, names)
    assert answer.usage == Usage(input_tokens=70, output_tokens=9)
