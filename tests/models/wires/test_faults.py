"""Each provider fault, on each wire: its kind, whether it may be billed, and one attempt only."""

import socket
import time
from email.utils import formatdate

import pytest

from gonogo.models.connect import connect
from gonogo.models.wire import Answer, Fault
from gonogo.models.wires.faults import rejection
from tests.support.provider import (
    APIS,
    KEY_ENV,
    NATIVE_APIS,
    Provider,
    bad_key,
    calls,
    early_end,
    in_order,
    mid_stream_error,
    no_quota,
    overflow,
    overloaded,
    rate_limited,
    raw,
    reset,
    says,
    stall,
    status,
)
from tests.support.provider.server import ROUTES

WRITE = calls(("write_file", {"path": "a.txt", "content": "x"}))
# litellm has a different HTTP client and different errors for its OpenAI route and the rest.
every_route = pytest.mark.parametrize("api", [*APIS, "litellm:anthropic"])


@every_route
@pytest.mark.parametrize(
    ("reply", "kind", "maybe_billed", "retry_after_s"),
    [
        (rate_limited(300), "rate_limit", False, 300),
        (rate_limited(), "rate_limit", False, None),
        (overloaded(), "unavailable", False, None),
        (status(500), "unavailable", False, None),
        (status(503, retry_after=7), "unavailable", False, 7),
        (status(504), "unavailable", True, None),
        (status(404), "rejected", False, None),
        (overflow(), "overflow", False, None),
        (bad_key(), "key", False, None),
        (no_quota(), "quota", False, None),
    ],
    ids=lambda value: f"{value.status}" if hasattr(value, "status") else None,
)
async def test_a_rejection_is_sorted_after_one_attempt(
    talk, api, reply, kind, maybe_billed, retry_after_s
):
    chat = talk(api, reply)
    fault = await chat.send()
    assert (fault.kind, fault.maybe_billed, fault.retry_after_s) == (
        kind,
        maybe_billed,
        retry_after_s,
    )
    assert (len(chat.provider.requests), chat.provider.bill) == (1, 0)


@every_route
@pytest.mark.parametrize("breaks", [reset, early_end, mid_stream_error, stall])
async def test_a_stream_that_stops_gives_no_reply(talk, api, breaks):
    chat = talk(api, in_order(says("Hello."), breaks(WRITE), says("Back again.")))
    await chat.turn()
    patient = chat.model
    if breaks is stall:
        chat.model = patient.model_copy(update={"stall_timeout_s": 0.3})
    fault = await chat.send()
    assert isinstance(fault, Fault)
    assert (fault.kind, fault.maybe_billed) == ("unavailable", True)
    chat.model = patient
    assert (await chat.turn()).reply.text == "Back again."
    assert len(chat.provider.requests) == 3


@every_route
async def test_silence_before_the_first_byte_may_be_billed(talk, api):
    chat = talk(api, lambda asked: Provider.until(lambda: False), stall_timeout_s=0.2)
    assert await chat.send() == Fault("unavailable", "Nothing arrived for 0.2 s.", True)


@every_route
async def test_a_failed_connection_is_free(talk, api):
    chat = talk(api, says("Never asked."))
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        chat.model = chat.model.model_copy(update={"base_url": address})
        chat.wire = connect(chat.model)
        fault = await chat.send()
        await chat.wire.close()
    assert (fault.kind, fault.maybe_billed) == ("unavailable", False)


@every_route
async def test_a_refused_key_is_not_repeated(talk, api, monkeypatch):
    monkeypatch.setenv(KEY_ENV, "wrong-3f9a1c77e2")
    fault = await talk(api, says("Hi."), key="right").send()
    assert fault.kind == "key" and "Incorrect API key" in fault.message
    assert "3f9a1c77e2" not in fault.message


@every_route
@pytest.mark.parametrize("own_key", [None, "own-key"])
async def test_no_vendors_secret_goes_to_another_address(talk, api, own_key, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "ORGANIZATION", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
        monkeypatch.setenv(f"ANTHROPIC_{name}", "ambient")
    with Provider() as elsewhere:
        for vendor in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Token: ambient")
            monkeypatch.setenv(f"{vendor}_BASE_URL", elsewhere.url)
        monkeypatch.setenv(KEY_ENV, "own-key")
        chat = talk(api, says("Hi."), key=own_key)
        await chat.turn()
    assert "ambient" not in str(chat.provider.requests[0].headers)


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_a_redirect_is_not_followed(talk, api):
    with Provider() as elsewhere:
        moved = raw(status=307, headers={"location": elsewhere.url + ROUTES[api][0]})
        assert isinstance(await talk(api, moved).send(), Fault)
    assert not elsewhere.requests


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_an_address_that_serves_something_else_is_named(talk, api):
    chat = talk(api, raw(b"<html>Sign in</html>", headers={"content-type": "text/html"}))
    fault = await chat.send()
    assert fault.kind == "rejected" and chat.model.base_url in fault.message


@every_route
@pytest.mark.parametrize(
    "garbage",
    [
        b"",
        b"data: {not json\n\n",
        {"choices": [7], "type": "content_block_delta"},
        {"choices": [{"delta": {"content": 7}}], "type": "response.completed", "response": 7},
    ],
)
async def test_a_malformed_stream_is_a_fault(talk, api, garbage):
    fault = await talk(api, raw(garbage)).send()
    assert not isinstance(fault, Answer) and (fault.kind, fault.maybe_billed) == (
        "unavailable",
        True,
    )


@pytest.mark.parametrize(
    ("code", "message", "kind"),
    [
        (402, "Insufficient Balance", "quota"),
        (429, "Insufficient balance or no resource package. Please recharge.", "quota"),
        (
            400,
            "Arrearage: Access denied, please make sure your account is in good standing",
            "quota",
        ),
        (400, "You have reached your specified API usage limits.", "quota"),
        (429, "You exceeded your current quota. GenerateRequestsPerDayPerProject", "quota"),
        (429, "You exceeded your current quota. GenerateRequestsPerMinutePerProject", "rate_limit"),
        (429, "Request too large for this model on tokens per min", "overflow"),
        (400, "API key not valid. Please pass a valid API key.", "key"),
        (400, "The input token count (2000000) exceeds the maximum number allowed", "overflow"),
        (400, "Range of input length should be [1, 991808]", "overflow"),
        (400, "request (9000 tokens) exceeds the available context size", "overflow"),
        (400, "This model's maximum context length is 131072 tokens", "overflow"),
        (400, "max_tokens is too large", "rejected"),
        (429, "insufficient_quota: see model-studio/error-code#token-limit", "rate_limit"),
        (429, "insufficient_quota: Allocated quota exceeded", "rate_limit"),
        (429, "insufficient_quota: Free allocated quota exceeded", "quota"),
        (429, "credit_balance_exhausted", "quota"),
        (403, "Key limit exceeded", "quota"),
        (403, "misalignment_policy_violation", "policy"),
        (400, "No connected db.", "key"),
        (400, "cyber_policy", "policy"),
        (400, "Your prompt was flagged as potentially violating our usage policy", "policy"),
        (400, "ResponsibleAIPolicyViolation", "policy"),
        (400, "data_inspection_failed", "policy"),
        (400, "Content Exists Risk", "policy"),
        (403, "This model requires moderation. Your input was flagged", "policy"),
        (500, "image input is not supported", "rejected"),
        (400, "tool_use_failed", "unavailable"),
    ],
)
def test_other_vendors_words_for_the_same_faults(code, message, kind):
    fault = rejection(code, [{"error": {"message": message}}], {})
    assert (fault.kind, fault.message) == (kind, f"HTTP {code}: {message}")


def test_each_way_of_saying_when_to_retry():
    def wait(headers, body=""):
        return rejection(429, body, headers).retry_after_s

    assert wait({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert 500 < wait({"retry-after": formatdate(time.time() + 600, usegmt=True)}) <= 600
    assert wait({}, {"error": {"details": [{"retryDelay": "34s"}]}}) == 34
    said = ("Please try again in 11.5s.", "try again in 250ms", "try again in 1m30s", "later")
    assert [wait({}, text) for text in said] == [11.5, 0.25, 90, None]
    assert [wait({"retry-after": odd}) for odd in ("soon", "inf", "nan", "-5")] == [None] * 3 + [0]


def failed(api, code, message):
    error = {"type": code, "code": code, "message": message}
    if api == "openai-responses":
        return {"type": "response.failed", "response": {"error": error}}
    return {"error": error} if api == "openai-chat" else {"type": "error", "error": error}


FIRST_OUTPUT = {
    "anthropic": {"type": "content_block_start", "index": 0, "content_block": {"type": "text"}},
    "openai-responses": {"type": "response.output_item.added", "item": {"type": "reasoning"}},
    "openai-chat": {"choices": [{"delta": {"reasoning": "Hm"}}]},
}


@pytest.mark.parametrize("api", NATIVE_APIS)
@pytest.mark.parametrize(
    ("code", "kind", "is_free"),
    [
        ("rate_limit_exceeded", "rate_limit", True),
        ("slow_down", "rate_limit", True),
        ("server_is_overloaded", "unavailable", True),
        ("insufficient_quota", "quota", True),
        ("invalid_base64_image", "rejected", True),
        ("server_error", "unavailable", False),
        ("misalignment_policy_violation", "policy", False),
    ],
)
async def test_being_turned_away_inside_a_stream_is_free_until_output_begins(
    talk, api, code, kind, is_free
):
    error = failed(api, code, "Please try again in 2.5s.")
    chat = talk(api, in_order(raw(error), raw(FIRST_OUTPUT[api], error)))
    early, late = await chat.send(), await chat.send()
    assert (early.kind, early.maybe_billed, early.retry_after_s) == (kind, not is_free, 2.5)
    assert (late.kind, late.maybe_billed) == (kind, True)


@pytest.mark.parametrize(
    ("code", "said", "kind"),
    [
        ("overloaded_error", "Overloaded", "unavailable"),
        ("rate_limit_error", "Over your rate limit", "rate_limit"),
    ],
)
async def test_being_turned_away_inside_a_stream_is_free_through_litellm(talk, code, said, kind):
    fault = await talk("litellm:anthropic", raw(failed("anthropic", code, said))).send()
    assert (fault.kind, fault.maybe_billed) == (kind, False)


def test_a_gateways_error_keeps_the_reason_that_the_vendor_gave():
    error = {"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}
    fault = rejection(400, {"error": error}, {})
    assert (fault.kind, fault.message.endswith("error prompt is too long")) == ("overflow", True)
