"""What real providers say of cost, limits and policy, as a run deals with it."""

import json
from decimal import Decimal

import pytest

from gonogo.journal.controls import WriteOff
from tests.support.provider import Provider, in_order, raw, status, submits

COUNTS = {"prompt_tokens": 100, "completion_tokens": 10}


@pytest.fixture(autouse=True)
def worker(project):
    project.agent("w", tools=["read_file"])


def ending(reason, **usage):
    function = {"name": "submit", "arguments": json.dumps({"summary": "Done."})}
    delta = {"tool_calls": [{"index": 0, "id": "a", "function": function}]}
    return raw({"choices": [{"delta": delta, "finish_reason": reason}], "usage": COUNTS | usage})


async def test_a_call_is_settled_at_the_cost_that_a_gateway_reports(project):
    project.serve(ending("tool_calls", cost=0.0123))
    state = await project.run(agent="w")
    assert (state.status, state.spent_usd) == ("succeeded", Decimal("0.0123"))
    assert state.cache_saved_usd == 0


async def test_a_reported_cost_above_the_reservation_stops_for_a_person(project):
    project.agent("w", tools=["read_file"], output={"n": "integer"})
    project.serve(ending("tool_calls", cost=1.5))
    state = await project.run(agent="w", budget_usd=Decimal(5))
    assert "billed more than a call can cost" in state.pending_gates[0].opened.prompt


async def test_an_aborted_reply_is_tried_again_and_charged_only_what_it_used(project):
    provider = project.serve(in_order(*[ending("aborted")] * 3, submits("Whole.")))
    state = await project.run(agent="w")
    assert (state.status, state.unconfirmed_usd) == ("succeeded", 3 * Decimal("0.00045"))
    await project.send(state.id, WriteOff(tuple(state.unconfirmed)))
    assert (await project.state(state.id)).spent_usd == provider.bill


async def test_throttles_inside_streams_neither_cost_nor_halt(project):
    error = {"code": "rate_limit_exceeded", "message": "Please try again in 5ms."}
    throttled = raw({"type": "response.failed", "response": {"error": error}})
    provider = project.serve(in_order(*[throttled] * 5, submits()), "openai-responses")
    state = await project.run(agent="w")
    assert (state.status, state.spent_usd) == ("succeeded", provider.bill)


STOP = "misalignment_policy_violation"


@pytest.mark.parametrize(
    "stop",
    [status(403, message=STOP), raw({"error": {"code": STOP, "message": STOP}})],
    ids=["before the stream", "inside it"],
)
async def test_a_policy_stop_goes_to_no_retry_fallback_or_other_agent(project, stop):
    project.agent("senior")
    project.agent("w", on_failure={"escalate_to": "senior"})
    provider = project.serve(stop)
    with Provider() as spare:
        own = provider.registry().replace("[families.test]", '[families.test]\nfallback = "spare"')
        project.write(
            project.home / "registry.toml", own + spare.registry(family="spare", default=False)
        )
        state = await project.run(agent="w")
    (task,) = state.tasks.values()
    assert (task.status, len(provider.requests), spare.requests) == ("failed", 1, [])
    assert "safety checks" in task.reason and STOP in task.reason


@pytest.mark.parametrize(
    ("reasons", "effort", "cap"),
    [("false", "max", 16_000), ("true", "medium", 25_000), ("true", "xhigh", 64_000)],
)
async def test_the_first_cap_leaves_room_for_the_thinking_asked_for(project, reasons, effort, cap):
    project.agent("w", effort=effort)
    provider = project.serve()
    text = provider.registry(max_output_tokens=128_000)
    project.write(
        project.home / "registry.toml", text.replace("reasons = true", f"reasons = {reasons}")
    )
    await project.run(agent="w", budget_usd=Decimal(5))
    assert provider.requests[0].max_output_tokens == cap
