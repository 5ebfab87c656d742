"""The test provider's checks can fail: each spoils a valid body and expects a 400."""

import json

import httpx2
import pytest

from gonogo.models.connect import request_body
from tests.support.provider import NATIVE_APIS, calls, says
from tests.support.provider.server import ROUTES


def history(body):
    return body.get("input") or body["messages"]


def drop_thinking(body):
    if "input" in body:
        del body["input"][1]
    elif "system" in body:
        del body["messages"][1]["content"][0]
    else:
        del body["messages"][2]["reasoning_content"]


def rewrite(old, new):
    return lambda body: body.update(json.loads(json.dumps(body).replace(old, new)))


SPOILERS = {
    "an unanswered call": lambda body: history(body).pop(),
    "changed thinking": rewrite("A thought.", "Another."),
    "dropped thinking": drop_thinking,
    "empty content": rewrite("Begin.", ""),
    "a forced tool": lambda body: body.update(tool_choice="required"),
    "an unknown field": lambda body: body.update(temperature=0),
}


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_it_refuses_what_the_real_apis_refuse(talk, api):
    chat = talk(api, calls(("read_file", {}), thinking="A thought."))
    await chat.turn()
    async with httpx2.AsyncClient(headers={"anthropic-version": "2023-06-01"}) as client:

        async def status_after(spoil):
            spoil(body := request_body(chat.request()))
            return (await client.post(chat.provider.url + ROUTES[api][0], json=body)).status_code

        assert await status_after(lambda body: None) == 200
        statuses = {name: await status_after(spoil) for name, spoil in SPOILERS.items()}
    assert statuses == dict.fromkeys(SPOILERS, 400)
    chat.provider.invalid.clear()


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_it_can_bill_the_most_that_it_may(talk, api):
    usage = (await talk(api, says("Hi."), bills_most=True).turn(tools=())).usage
    assert (usage.cache_write_tokens, usage.output_tokens) == (len("Be brief.Begin."), 1000)
