"""Whole conversations on every wire, against a server that refuses what the real APIs refuse."""

import asyncio
import json
from dataclasses import replace
from itertools import pairwise

import pytest

from gonogo.journal.messages import Image, Reply, Text, ToolCall, ToolResult, Usage, UserMessage
from gonogo.models.connect import request_body
from gonogo.models.prices import cost
from gonogo.models.wire import Answer
from tests.support.provider import (
    APIS,
    NATIVE_APIS,
    Tokens,
    calls,
    cut,
    empty,
    in_order,
    in_turns,
    invalid_json,
    missing_usage,
    refusal,
    says,
    stall,
)

SHIPPED = [
    f"shipped:{name}" for name in ("anthropic", "openai", "gemini", "deepseek", "glm", "qwen")
]
TWO_READS = calls(("read_file", {"path": "a é.txt"}), ("read_file", {"path": "b"}), text="Reading.")
PICTURE = Image("image/png", "iVBORw0KGgo=")

every_wire = pytest.mark.parametrize("api", [*APIS, "litellm:anthropic"])
every_dialect = pytest.mark.parametrize("api", [*APIS, *SHIPPED])


@every_dialect
async def test_a_tool_loop_streams_and_returns_its_thinking(talk, api):
    chat = talk(api, in_turns(TWO_READS, TWO_READS, says("Both files are fine 👍")))
    first = await chat.turn(effort="high")
    assert [json.loads(call.arguments)["path"] for call in first.reply.calls] == ["a é.txt", "b"]
    assert chat.streamed("text") == first.reply.text == "Reading."
    assert chat.streamed("call") == "".join(f"read_file {c.arguments}" for c in first.reply.calls)
    await chat.turn(effort="high")
    last = await chat.turn(effort="high")
    assert (last.reply.text, last.reply.stop) == ("Both files are fine 👍", "done")
    asked = chat.provider.requests[-1]
    assert (asked.system, asked.prompt, asked.tools) == ("Be brief.", "Begin.", ["read_file"])
    assert (asked.turn, len(asked.results), asked.max_output_tokens) == (2, 4, 1000)
    assert "/" not in asked.model


@every_wire
async def test_thinking_is_streamed_apart_from_the_text(talk, api):
    chat = talk(api, says("Yes.", thinking="Is it so? I believe that it is."))
    answer = await chat.turn()
    assert (
        chat.streamed("thinking") == answer.reply.parts[0].text == "Is it so? I believe that it is."
    )
    assert answer.reply.text == "Yes."


@every_wire
async def test_each_bucket_is_counted_once(talk, api):
    chat = talk(
        api, says("Hi.", tokens=Tokens(input=11, cache_read=700, cache_write=53, output=90))
    )
    answer = await chat.turn()
    assert answer.usage == Usage(11, 700, 53, 90)
    assert cost(chat.model, answer.usage) == chat.provider.bill


@every_dialect
async def test_each_request_extends_the_one_before(talk, api):
    chat = talk(api, TWO_READS, caches=True)
    answers = [await chat.turn() for _ in range(3)]
    for before, after in pairwise(asked.body for asked in chat.provider.requests):
        key = "input" if "input" in before else "messages"
        assert after | {key: after[key][: len(before[key])]} == before
    assert answers[2].usage.cache_read_tokens == answers[1].usage.prompt_tokens


@pytest.mark.parametrize("api", [*NATIVE_APIS, *SHIPPED])
async def test_the_body_shown_is_the_body_sent(talk, api):
    chat = talk(api, TWO_READS)
    await chat.turn()
    await chat.send()
    assert request_body(chat.request()) == chat.provider.requests[-1].body


@every_dialect
async def test_odd_replies_leave_the_next_request_valid(talk, api):
    odd = [empty(), says("", thinking="Only a thought."), says(" \n"), invalid_json(), cut()]
    odd += [calls(("read_file", "")), calls(("read_file", "[1]")), refusal(), says("The end.")]
    chat = talk(api, in_order(*odd))
    replies = [(await chat.turn()).reply for _ in odd]
    assert (replies[0].parts, replies[0].stop) == ((), "done")
    assert replies[3].calls[0].arguments == '{"path": "a.txt",, oops'
    assert replies[5].calls[0].arguments == "{}"
    assert [reply.stop for reply in replies[-2:]] == ["refusal", "done"]
    assert chat.provider.requests[-1].turn == len(odd) - 1


@every_wire
async def test_odd_messages_make_a_valid_request(talk, api):
    chat = talk(api, in_turns(TWO_READS, says("Fine.")))
    reply = (await chat.send()).reply
    first, second = reply.calls
    chat.messages += [reply, ToolResult(second.id, ""), ToolResult(first.id, "bad \udcff", True)]
    chat.messages += [UserMessage("One."), UserMessage(""), UserMessage("Two.")]
    assert (await chat.send(tools=())).reply.text == "Fine."
    asked = chat.provider.requests[-1]
    assert asked.results == ["(empty)", "bad ?"]
    assert asked.last.endswith("Two.") and "read_file" not in asked.tools


@every_wire
@pytest.mark.parametrize("stop", ["cut", "refusal"])
async def test_an_unfinished_reply_has_no_calls(talk, api, stop):
    chat = talk(api, cut(TWO_READS) if stop == "cut" else refusal(TWO_READS))
    answer = await chat.turn()
    assert (answer.reply.stop, answer.reply.calls, answer.reply.text) == (stop, [], "Reading.")
    assert cost(chat.model, answer.usage) == chat.provider.bill


@every_wire
async def test_missing_usage_is_not_made_up(talk, api):
    answer = await talk(api, missing_usage(TWO_READS)).turn()
    assert answer.usage is None and len(answer.reply.calls) == 2


@every_wire
@pytest.mark.parametrize("sees_images", [True, False])
async def test_images_reach_a_model_that_sees_them(talk, api, sees_images):
    chat = talk(api, TWO_READS)
    chat.model = chat.model.model_copy(update={"sees_images": sees_images})
    await chat.turn()
    chat.messages[-2] = replace(chat.messages[-2], images=(PICTURE,), is_error=True)
    await chat.turn()
    await chat.turn()
    for asked in chat.provider.requests[1:]:
        assert asked.images == [PICTURE.base64] * sees_images
        assert ("cannot see images" in asked.results[0]) != sees_images


async def test_a_conversation_survives_falling_back_through_every_dialect(talk):
    chats = [talk(api, TWO_READS) for api in (*SHIPPED, *APIS)]
    for number, chat in enumerate(chats):
        chat.messages = chats[0].messages
        if chat.model.family == "test":
            chat.model = chat.model.model_copy(update={"id": f"{chat.model.id}-{number}"})
    for chat in chats * 2:
        await chat.turn()
    assert len(chats[-1].provider.requests[-1].results) == 4 * len(chats) - 2


@every_wire
async def test_another_models_call_ids_are_made_acceptable(talk, api):
    chat = talk(api, says("Fine."))
    odd_id = "functions.read_file:0__thought__" + "x" * 80
    foreign = Reply(
        "other", (Text("Hm.", {"test": {"id": "x"}}), ToolCall(odd_id, "read_file", "{}"))
    )
    chat.messages += [foreign, ToolResult(odd_id, "one"), foreign, ToolResult(odd_id, "two")]
    await chat.turn()
    assert chat.provider.requests[0].results == ["one", "two"]


@pytest.mark.parametrize(
    ("family", "effort", "expected"),
    [
        ("anthropic", "max", {"output_config": {"effort": "max"}}),
        ("openai", "xhigh", {"reasoning": {"summary": "auto", "effort": "xhigh"}}),
        ("gemini", "max", {"reasoning_effort": "high"}),
        ("glm", "medium", {"reasoning_effort": "high", "tool_stream": True}),
        ("qwen", "medium", {"thinking_budget": 250, "max_tokens": 750}),
    ],
)
async def test_effort_becomes_the_nearest_level_that_the_model_has(talk, family, effort, expected):
    chat = talk(f"shipped:{family}", says("Hi."))
    await chat.turn(effort=effort)
    assert chat.provider.requests[0].body.items() >= expected.items()


@pytest.mark.parametrize(
    ("api", "streams"), [("openai-chat", 1000), ("anthropic", 150), ("litellm", 150)]
)
async def test_no_pool_limits_the_streams(talk, api, streams):
    async def script(asked):
        await everyone.wait()
        return says("Hi.")

    everyone = asyncio.Barrier(streams)
    chat = talk(api, script)
    answers = await asyncio.gather(*(chat.send() for _ in range(streams)))
    assert [answer for answer in answers if not isinstance(answer, Answer)] == []
    assert chat.provider.peak_concurrency == streams


@every_wire
async def test_cancelling_a_call_hangs_up(talk, api):
    chat = talk(api, stall())
    call = asyncio.create_task(chat.send())
    await chat.provider.until(lambda: chat.deltas)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    async with asyncio.timeout(10):
        await chat.provider.until(lambda: not chat.provider.active)
