"""Streams as particular servers really write them."""

import gzip
import json
from decimal import Decimal

import pytest

from gonogo.journal.messages import Usage
from gonogo.models.connect import request_body
from gonogo.models.prices import billed
from tests.support.provider import NATIVE_APIS, Tokens, calls, in_order, raw, says

A, B = '{"path": "a"}', '{"path": "b"}'


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def piece(index=None, call_id=None, name=None, arguments=""):
    fragment = {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}
    return chunk(tool_calls=[{key: value for key, value in fragment.items() if value is not None}])


R = "read_file"
SHAPES = {
    "interleaved": [
        (0, "x", R, A[:5]),
        (1, "y", R, B[:5]),
        (0, None, None, A[5:]),
        (1, None, None, B[5:]),
    ],
    "no indexes": [(None, "x", R, A[:5]), (None, None, None, A[5:]), (None, "y", R, B)],
    "no ids": [(0, None, R, A), (1, None, R, B)],
    "neither": [(None, None, R, A), (None, None, R), (None, None, None, B)],
    "one index": [(0, "x", R, A), (0, "y", R, B[:5]), (0, None, None, B[5:])],
    "one index, interleaved": [(0, "x", R, A[:5]), (0, "y", R, B), (0, "x", None, A[5:])],
    "one id": [(0, "x", R, A), (1, "x", R, B)],
    "one index and one id": [(0, "x", R, A), (0, "x", R), (0, "x", None, B)],
    "odd indexes": [(7, "x", R, A), (-1, "y", R, B)],
    "a new index for each piece": [(0, "x", R), (1, None, None, A), (2, "y", R), (3, "", "", B)],
    "a new id for each piece": [(0, "p", R), (0, "q", None, A), (1, "r", R), (1, "s", None, B)],
    "the header every time": [(0, "x", R, A[:5]), (0, "x", R, A[5:]), (0, "x", R), (1, "y", R, B)],
    "the name comes late": [(0, "x"), (0, None, R, A), (1, "y"), (1, None, R, B)],
    "arguments as an object": [(0, "x", R, {"path": "a"}), (1, "y", R, {"path": "b"})],
}


@pytest.mark.parametrize("shape", SHAPES)
async def test_each_call_keeps_its_own_arguments(talk, shape):
    stream = raw(*(piece(*fragment) for fragment in SHAPES[shape]), chunk("tool_calls"))
    chat = talk("openai-chat", in_order(stream, says("Done.")))
    found = (await chat.turn()).reply.calls
    assert [(c.name, json.loads(c.arguments)["path"]) for c in found] == [(R, "a"), (R, "b")]
    await chat.turn()
    assert len(chat.provider.requests[1].results) == 2


def messages_stream(blocks, stop="tool_use"):
    events = [{"type": "message_start", "message": {"usage": {"input_tokens": 9}}}]
    for block, arguments in blocks:
        events.append({"type": "content_block_start", "index": 0, "content_block": block})
        delta = {"type": "input_json_delta", "partial_json": arguments}
        events.append({"type": "content_block_delta", "index": 0, "delta": delta})
    usage = {"input_tokens": None, "output_tokens": 5}
    return raw(*events, {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})


USE = {"type": "tool_use", "id": "same", "name": R, "input": {}}
CALL = {"type": "function_call", "call_id": "same", "name": R}


@pytest.mark.parametrize(
    ("api", "stream"),
    [
        ("anthropic", messages_stream([(USE, A), (USE, B)])),
        (
            "openai-responses",
            raw(
                *(
                    {"type": "response.output_item.done", "item": CALL | {"arguments": written}}
                    for written in (A, B)
                ),
                {"type": "response.completed", "response": {}},
            ),
        ),
    ],
    ids=["anthropic", "openai-responses"],
)
async def test_call_ids_that_repeat_within_and_between_replies_are_made_unique(talk, api, stream):
    chat = talk(api, stream)
    for _ in range(3):
        assert [call.arguments for call in (await chat.turn()).reply.calls] == [A, B]


@pytest.mark.parametrize("api", ["anthropic", "openai-responses", "openai-chat"])
@pytest.mark.parametrize("half", ['{"path": "a', ""])
async def test_a_cut_that_the_server_calls_a_normal_end_is_still_a_cut(talk, api, half):
    chat = talk(api, calls((R, A), (R, half), tokens=Tokens(input=5, output=1000)))
    reply = (await chat.turn()).reply
    assert (reply.stop, reply.calls) == ("cut", [])


@pytest.mark.parametrize("stop", ["schema_enforcement_failed", "model_context_window_exceeded"])
async def test_calls_do_not_run_after_an_abnormal_stop(talk, stop):
    answer = await talk("anthropic", messages_stream([(USE, A)], stop)).turn()
    assert (answer.reply.calls, answer.usage) == ([], Usage(input_tokens=9, output_tokens=5))


async def test_redacted_thinking_goes_back_unchanged(talk):
    redacted = {"type": "redacted_thinking", "data": "opaque"}
    chat = talk("anthropic", messages_stream([(redacted, ""), (USE, A)]))
    await chat.turn()
    assert request_body(chat.request())["messages"][1]["content"][0] == redacted


async def test_a_gateways_signed_reasoning_goes_back_whole(talk):
    detail = {"type": "reasoning.text", "index": 0}
    stream = raw(
        *(chunk(reasoning=text, reasoning_details=[detail | {"text": text}]) for text in "ab"),
        chunk(reasoning_details=[detail | {"signature": "sig"}]),
        chunk("stop", content="Hi."),
    )
    chat = talk("openai-chat", stream)
    assert (await chat.turn()).reply.parts[0].text == "ab"
    sent = request_body(chat.request())["messages"][2]
    assert sent["reasoning_details"] == [detail | {"text": "ab", "signature": "sig"}]


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ({"prompt_cache_hit_tokens": 60}, Usage(40, 60, 0, 10)),
        ({"total_tokens": 500}, Usage(100, 0, 0, 400)),
        ({"prompt_tokens_details": {"cache_creation_input_tokens": 30}}, Usage(70, 0, 30, 10)),
        ({"prompt_tokens_details": None, "completion_tokens": -5}, Usage(100, 0, 0, 0)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"cached_tokens": 60}, Usage(40, 60, 0, 10)),
        (
            {"prompt_tokens_details": {"cached_tokens": 90, "cache_write_tokens": 90}},
            Usage(0, 90, 10, 10),
        ),
    ],
    ids=[
        "deepseek",
        "gemini's thoughts",
        "qwen",
        "negative",
        "placeholder",
        "together",
        "overlapping",
    ],
)
async def test_usage_is_read_in_each_vendors_way_of_counting(talk, reported, expected):
    usage = {"prompt_tokens": 100, "completion_tokens": 10} | reported
    stream = raw(chunk("stop", content="Hi."), {"choices": [], "usage": usage})
    assert (await talk("openai-chat", stream).turn()).usage == expected


async def test_events_may_be_split_anywhere_and_end_in_crlf(talk):
    event = json.dumps(chunk("stop", content="naïve\u2028✓"), ensure_ascii=False)
    sent = f": keep-alive\r\n\r\ndata:{event}\r\n\r\ndata: [DONE]\r\n\r\n".encode()
    stream = raw(*(sent[start : start + 2] for start in range(0, len(sent), 2)))
    assert (await talk("openai-chat", stream).turn()).reply.text == "naïve\u2028✓"


async def test_half_a_character_does_not_cost_the_reply(talk):
    broken = b'data: {"choices": [{"delta": {"content": "b\xe2\x9c"}}]}\n\n'
    stream = raw(chunk(content="a\ud83d"), broken, chunk("stop"))
    assert (await talk("openai-chat", stream).turn()).reply.text == "a?b\ufffd"


@pytest.mark.parametrize("keep_alive", [b": processing\n\n", {"type": "ping"}])
async def test_keep_alives_do_not_hide_a_stall(talk, keep_alive):
    fault = await talk("anthropic", raw(*[keep_alive] * 2000), stall_timeout_s=0.2).send()
    assert (fault.message, fault.maybe_billed) == ("Nothing arrived for 0.2 s.", True)


async def test_an_error_under_status_200_is_sorted_by_its_code(talk):
    body = b'{"error": {"code": 429, "message": "Slow down."}}'
    fault = await talk(
        "openai-chat", raw(body, headers={"content-type": "application/json"})
    ).send()
    assert (fault.kind, fault.message) == ("rate_limit", "Slow down.")


COUNTS = {"prompt_tokens": 100, "completion_tokens": 10}
DONE = b"data: [DONE]\n\n"


@pytest.mark.parametrize(
    "ending",
    [
        [chunk("stop") | {"x_groq": {"usage": COUNTS}}],
        [{"choices": [{"finish_reason": "stop", "usage": COUNTS}]}],
        [{"choices": [], "usage": COUNTS}, DONE],
        [{"choices": [], "usage": COUNTS}, b"data: [DO", b"NE]"],
    ],
    ids=["groq", "moonshot", "snowflake", "no last newline"],
)
async def test_each_way_of_ending_a_stream_gives_a_reply_and_its_usage(talk, ending):
    answer = await talk("openai-chat", raw(chunk(content="Hi."), *ending)).turn()
    assert (answer.reply.text, answer.reply.stop, answer.usage) == (
        "Hi.",
        "done",
        Usage(100, 0, 0, 10),
    )


@pytest.mark.parametrize("ending", [DONE, {"choices": [], "usage": COUNTS}])
async def test_without_a_finish_reason_half_an_ending_is_none(talk, ending):
    fault = await talk("openai-chat", raw(chunk(content="Hi"), ending)).send()
    assert (fault.kind, fault.maybe_billed) == ("unavailable", True)


@pytest.mark.parametrize("reason", ["aborted", "insufficient_system_resource", "error"])
async def test_an_interrupted_reply_is_a_fault_that_costs_what_it_used(talk, reason):
    chat = talk("openai-chat", raw(piece(0, "x", R, A), chunk(reason) | {"usage": COUNTS}))
    fault = await chat.send()
    assert (fault.kind, billed(chat.model, fault)) == ("unavailable", Decimal("0.00045"))


async def test_an_error_that_only_repeats_the_cap_leaves_a_cut_reply(talk):
    error = {"error": {"code": 400, "message": "Token limit reached"}, "usage": COUNTS}
    answer = await talk("openai-chat", raw(chunk("length", content="Hi"), error)).turn()
    assert (answer.reply.stop, answer.usage.output_tokens) == ("cut", 10)


async def test_content_in_parts_is_read_and_goes_back_in_parts(talk):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    said = {"type": "text", "text": "4"}
    chat = talk("openai-chat", raw(chunk(content=[thought]), chunk("stop", content=[said])))
    assert ((await chat.turn()).reply.text, chat.streamed("thinking")) == ("4", "Hm.")
    assert request_body(chat.request())["messages"][2]["content"] == [thought, said]


@pytest.mark.parametrize(
    ("reported", "usd"),
    [
        ({"cost": 0.0123}, "0.0123"),
        (
            {"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}},
            "0.021",
        ),
        ({"cost": 0.02, "cost_details": {"upstream_inference_cost": 0.02}}, "0.02"),
        ({"cost": {"total_cost": 0.005}}, "0.005"),
        ({"cost_in_usd_ticks": 20_000_000}, "0.002"),
        ({"cost": 0.004, "prompt_tokens": 0}, "0.004"),
        *(({"cost": odd}, "0.00045") for odd in (0, -1, None, "dear")),
    ],
)
async def test_a_reported_cost_stands_in_for_the_registrys_price(talk, reported, usd):
    chat = talk("openai-chat", raw(chunk("stop", content="Hi.") | {"usage": COUNTS | reported}))
    assert billed(chat.model, await chat.turn()) == Decimal(usd)


async def test_litellms_own_estimate_does_not_replace_the_registrys_price(talk):
    chat = talk("litellm:anthropic", says("Hi."))
    assert billed(chat.model, await chat.turn()) == chat.provider.bill


async def test_a_refusal_gives_its_category_and_explanation(talk):
    details = {"category": "cyber", "explanation": "It could enable harm."}
    ending = {"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}}
    reply = (await talk("anthropic", raw(ending)).turn()).reply
    assert (reply.stop, reply.text) == ("refusal", "It could enable harm. (category: cyber)")


async def test_a_stream_that_begins_again_keeps_only_its_last_try(talk):
    first, second = messages_stream([(USE, A[:5])]), messages_stream([(USE, B)])
    answer = await talk("anthropic", raw(*first.pieces[:-1], *second.pieces)).turn()
    assert ([call.arguments for call in answer.reply.calls], answer.usage) == ([B], None)


@pytest.mark.parametrize("api", [*NATIVE_APIS, "litellm"])
async def test_thinking_between_tags_is_thinking_and_goes_back_as_written(talk, api):
    written = "<think>Two and two.</think>\n\nIt is 4."
    chat = talk(api, says(written, thinking=""))
    reply = (await chat.turn()).reply
    assert (reply.parts[0].type, reply.parts[0].text) == ("thinking", "Two and two.")
    assert reply.text == "It is 4."
    await chat.turn()
    assert ("assistant", written) in chat.provider.requests[1].messages


async def test_a_compressed_stream_is_read(talk):
    packed = gzip.compress(b"".join(raw(chunk(content="Hi."), chunk("stop")).pieces))
    chat = talk("openai-chat", raw(packed[:9], packed[9:], headers={"content-encoding": "gzip"}))
    assert (await chat.turn()).reply.text == "Hi."
