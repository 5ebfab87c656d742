"""Each fault, on each wire, is retried, handed back to the model or put to a person."""

import time

import pytest

from gonogo.journal import events as ev
from gonogo.journal.controls import WriteOff
from tests.support import provider as fake
from tests.support.project import events, statuses
from tests.support.provider import APIS, Provider, calls, in_order, submits

pytestmark = pytest.mark.parametrize("api", APIS)


@pytest.fixture(autouse=True)
def worker(project):
    project.agent("w", tools=["read_file", "write_file"], writes=["**"])


@pytest.mark.parametrize(
    "fault", [fake.rate_limited(0), fake.overloaded(), fake.status(500)], ids=["429", "503", "500"]
)
async def test_a_rejection_is_retried_for_free_and_shown(project, api, fault):
    provider = project.serve(in_order(fault, fault, submits()), api)
    state = await project.run(agent="w")
    assert state.status == "succeeded" and state.spent_usd == provider.bill
    assert [each.retry_in_s is not None for each in events(state, ev.CallFailed)] == [True, True]


@pytest.mark.parametrize("how", [fake.reset, fake.stall, fake.early_end, fake.mid_stream_error])
async def test_a_broken_stream_is_charged_retried_and_never_run(project, api, how):
    broken = how(calls(("write_file", {"path": "half.txt", "content": "x"})))
    timeout = {"stall_timeout_s": 1} if how is fake.stall else {}
    provider = project.serve(in_order(broken, submits()), api, registry=timeout)
    state = await project.run(agent="w")
    assert state.status == "succeeded" and not (project.root / "half.txt").exists()
    assert state.spent_usd >= provider.bill and state.unconfirmed

    await project.send(state.id, WriteOff(tuple(state.unconfirmed)))
    assert (await project.state(state.id)).spent_usd == provider.requests[-1].cost


async def test_a_reply_without_usage_is_used_and_charged_at_its_worst(project, api):
    provider = project.serve(fake.missing_usage(), api)
    state = await project.run(agent="w")
    assert state.status == "succeeded" and state.spent_usd == state.unconfirmed_usd > provider.bill


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (fake.invalid_json(), "JSON"),
        (calls(("teleport", {})), "read_file"),
        (fake.empty(), "submit"),
    ],
    ids=["invalid JSON", "unknown tool", "empty"],
)
async def test_a_bad_reply_goes_back_to_the_model(project, api, reply, told):
    provider = project.serve(in_order(reply, submits()), api)
    assert (await project.run(agent="w")).status == "succeeded"
    assert told in provider.requests[1].last


@pytest.mark.parametrize("reply", [fake.refusal(), fake.empty()], ids=["refusal", "always empty"])
async def test_a_model_that_does_no_work_never_succeeds(project, api, reply):
    project.serve(reply, api)
    assert (await project.run(agent="w")).status == "failed"


@pytest.mark.parametrize("fault", [fake.bad_key(), fake.status(502)], ids=["bad key", "outage"])
async def test_a_lasting_fault_parks_the_run_at_no_cost_until_it_is_resumed(project, api, fault):
    provider = project.serve(fault, api)
    state = await project.run(agent="w")
    assert state.status == "waiting" and state.spent_usd == 0 and len(provider.requests) <= 8
    provider.script = submits()
    assert (await project.drive(state.id, retry=True)).status == "succeeded"


@pytest.mark.usefixtures("both_ways")
async def test_three_cut_calls_in_a_row_park_the_run(project, api):
    provider = project.serve(fake.reset(), api)
    state = await project.run(agent="w")
    assert state.status == "waiting" and len(provider.requests) == len(state.unconfirmed) == 3
    assert (await project.decide(state, go=False)).status == "cancelled"


@pytest.mark.usefixtures("both_ways")
async def test_no_quota_in_a_fan_out_waits_and_starts_nothing_more(project, api):
    project.mission(
        'params = {x = [1, 2, 3, 4, 5, 6]}\ntask = [{id = "t", agent = "w", for_each = "params.x"}]'
    )
    provider = project.serve(in_order(submits(), fake.no_quota()), api)
    state = await project.run(jobs=2)
    assert state.status == "waiting" and len(state.pending_gates) == 1
    assert list(statuses(state).values()).count("pending") >= 3
    provider.script = submits()
    assert (await project.decide(state)).status == "succeeded"


async def test_retry_after_slows_every_agent_on_the_provider(project, api):
    project.mission('task = [{id = "a", agent = "w"}, {id = "b", agent = "w"}]')
    arrivals = []

    async def script(asked):
        arrivals.append(time.monotonic())
        if len(arrivals) == 1:
            await Provider.until(lambda: len(arrivals) == 2)
            return fake.rate_limited(1)
        return calls(("read_file", {"path": "."}), gap_s=0.05) if len(arrivals) == 2 else submits()

    project.serve(script, api)
    assert (await project.run()).status == "succeeded"
    assert min(arrivals[2:]) - arrivals[1] >= 1


async def test_the_registrys_fallback_takes_over_in_mid_conversation(project, api):
    first = project.serve(in_order(calls(("read_file", {"path": "."})), fake.status(500)), api)
    second = project.serve(submits())
    roles = '[roles]\nw = {family = "test", tier = "balanced", fallback = ["spare"]}\n'
    registry = (
        first.registry(api) + second.registry("anthropic", family="spare", default=False) + roles
    )
    project.write(project.home / "registry.toml", registry)
    state = await project.run(agent="w")
    assert state.status == "succeeded" and state.tasks["w"].model == "spare-balanced"
    assert second.requests[0].turn == 1 and state.spent_usd == first.bill + second.bill
