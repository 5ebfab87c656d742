import threading
from decimal import Decimal

import pytest

from gonogo.journal import events as ev
from gonogo.journal.controls import Cancel, SetBudget
from gonogo.journal.fold import apply, fold
from gonogo.journal.store import Journal
from tests.support.project import events, statuses
from tests.support.provider import NATIVE_APIS, Provider, calls, cut, in_order, in_turns, submits
from tests.support.provider.billing import Tokens

READ = calls(("read_file", {"path": "a.txt"}))


@pytest.fixture(autouse=True)
def worker(project):
    project.agent("w", tools=["read_file"])
    project.write("a.txt", "Ünïcödé text. " * 200)


def wide(project, count):
    project.mission("".join(f'[[task]]\nid = "t{n}"\nagent = "w"\n' for n in range(count)))


async def assert_the_ceiling_always_held(project, run_id):
    async with Journal.open(project.places.data) as journal:
        first, *rest = await journal.records(run_id)
    state = fold(run_id, [first])
    for record in rest:
        apply(state, record)
        assert state.spent_usd + state.reserved_usd <= state.budget_usd


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_100_agents_on_a_server_that_bills_the_most_stay_within_the_budget(project, api):
    wide(project, 100)
    provider = project.serve(in_turns(READ, READ, submits()), api, bills_most=True)
    budget_usd = Decimal(7)

    state = await project.run(budget_usd=budget_usd, jobs=100)

    assert [gate.opened.kind for gate in state.pending_gates] == ["budget"]
    assert provider.peak_concurrency > 1
    assert budget_usd * Decimal("0.98") < provider.bill <= budget_usd
    assert state.spent_usd == provider.bill

    await project.send(state.id, SetBudget(Decimal(200)))
    state = await project.drive(state.id)
    assert state.status == "succeeded" and len(provider.requests) == 300
    assert state.spent_usd == provider.bill
    await assert_the_ceiling_always_held(project, state.id)


async def test_forty_agents_stay_within_a_budget_for_three_replies(project):
    wide(project, 1)
    provider = project.serve(bills_most=True)
    one_reply_usd = events(await project.run(), ev.CallReserved)[0].reserved_usd
    provider.bill = Decimal(0)
    wide(project, 40)

    state = await project.run(budget_usd=3 * one_reply_usd, jobs=40)

    assert state.status == "waiting"
    assert list(statuses(state).values()).count("succeeded") == 3
    assert provider.bill <= 3 * one_reply_usd


async def test_a_budget_of_zero_buys_nothing(project):
    wide(project, 2)
    provider = project.serve()
    state = await project.run(budget_usd=0)
    assert state.status == "waiting" and not provider.requests


async def test_a_free_model_runs_on_a_budget_of_zero(project):
    wide(project, 1)
    provider = project.serve()
    registry = (
        f'family = "f"\n[families.f]\napi = "openai-chat"\nbase_url = "{provider.base_url()}"\n'
    )
    project.write(project.home / "registry.toml", registry + 'free = true\nbalanced = "local"\n')
    state = await project.run(budget_usd=0)
    assert state.status == "succeeded" and state.spent_usd == 0


@pytest.mark.usefixtures("both_ways")
async def test_a_go_raises_the_budget_and_the_spend_carries_over(project):
    wide(project, 3)
    provider = project.serve(bills_most=True)
    state = await project.run(budget_usd=Decimal("0.2"))
    spent_usd, offer_usd = state.spent_usd, state.pending_gates[0].opened.offer_usd
    assert 0 < spent_usd <= Decimal("0.2") < offer_usd

    state = await project.decide(state)

    assert state.budget_usd == offer_usd and spent_usd < state.spent_usd == provider.bill
    await assert_the_ceiling_always_held(project, state.id)


async def test_a_call_lowers_its_cap_before_it_asks_for_more(project):
    wide(project, 1)
    provider = project.serve()
    state = await project.run(budget_usd=Decimal("0.06"))
    assert state.status == "succeeded"
    assert 2_000 <= provider.requests[0].max_output_tokens < 16_000


async def test_the_cap_grows_after_a_cut_reply_whose_call_never_runs(project):
    project.agent("w", writes=["**"])
    wide(project, 1)
    provider = project.serve(in_order(cut(), submits()), registry={"max_output_tokens": 64_000})
    assert (await project.run()).status == "succeeded"
    assert [asked.max_output_tokens for asked in provider.requests] == [25_000, 50_000]
    assert not (project.root / "half.txt").exists()


REPORTED = """
    hold_back = 0.5
    task = [
        {id = "research", agent = "w", brief = "Research."},
        {id = "more", agent = "w", needs = ["research"]},
        {id = "report", agent = "w", needs = ["research", "more"], closing = true},
    ]
"""


def endless_research(asked):
    return (
        calls(("read_file", {"path": f"{asked.turn}"}))
        if "Research." in asked.prompt
        else submits()
    )


@pytest.mark.usefixtures("both_ways")
async def test_wrapping_up_spends_the_held_back_share_on_the_report(project):
    project.mission(REPORTED)
    provider = project.serve(endless_research, bills_most=True)
    state = await project.run(budget_usd=1)
    assert state.spent_usd <= Decimal("0.5")

    state = await project.decide(state, go=False)

    assert statuses(state) == {"research": "failed", "more": "cancelled", "report": "succeeded"}
    assert state.status == "failed" and "lack of budget" in state.reason
    assert "GAP" in provider.requests[-1].prompt and provider.bill <= 1


async def test_an_unattended_run_wraps_up_by_itself_and_never_raises_its_budget(project):
    project.mission(REPORTED)
    project.serve(endless_research, bills_most=True)
    state = await project.run(budget_usd=1, unattended=True)
    assert state.tasks["report"].status == "succeeded" and state.budget_usd == 1


@pytest.mark.usefixtures("both_ways")
async def test_an_unattended_run_waits_for_money_where_a_no_go_would_cancel_it(project):
    project.mission('task = [{id = "report", agent = "w", closing = true}]')
    project.serve()
    state = await project.run(budget_usd=0, unattended=True)
    assert [gate.opened.kind for gate in state.pending_gates] == ["budget"]
    assert (await project.decide(state)).status == "succeeded"


@pytest.mark.usefixtures("both_ways")
async def test_a_new_budget_takes_the_place_of_an_answer_at_the_budget_gate(project):
    project.serve()
    state = await project.run(agent="w", budget_usd=0)
    assert await project.send(state.id, SetBudget(Decimal(1))) is None
    state = await project.drive(state.id)
    assert (state.status, state.budget_usd) == ("succeeded", 1)
    assert [gate.status for gate in state.gates.values()] == ["withdrawn"]


async def test_an_optional_closing_task_that_does_not_fit_is_dropped_and_the_rest_close(project):
    project.agent("w")
    project.mission("""
        task = [
            {id = "polish", agent = "w", closing = true, optional = true},
            {id = "print", command = "true", closing = true, needs = ["polish"]},
        ]
    """)
    project.serve(submits())
    state = await project.run(budget_usd="0.0001", unattended=True, allow=("shell(true)",))
    assert statuses(state) == {"polish": "failed", "print": "succeeded"}
    assert state.status == "failed" and state.spent_usd == 0


@pytest.mark.usefixtures("both_ways")
async def test_stop_at_the_budget_gate_cancels_the_run(project):
    project.mission(REPORTED)
    project.serve(endless_research, bills_most=True)
    state = await project.decide(await project.run(budget_usd=1), go=False, choice="stop")
    assert state.status == "cancelled" and state.tasks["report"].started_at is None


@pytest.mark.usefixtures("both_ways")
async def test_usage_above_a_reservation_parks_the_run_until_a_person_decides(project):
    wide(project, 1)
    overrun = calls(("read_file", {"path": "a.txt"}), tokens=Tokens(input=10, output=90_000))
    provider = project.serve(in_order(overrun, submits()))
    state = await project.run()
    assert (
        "billed more" in state.pending_gates[0].opened.prompt and state.spent_usd == provider.bill
    )
    assert (await project.drive(state.id, retry=True)).status == "waiting"
    assert (await project.decide(state)).status == "succeeded"


@pytest.mark.usefixtures("both_ways")
async def test_an_approved_ceiling_binds_the_work_after_it(project):
    project.agent("planner", output={"ceiling": "number"})
    project.mission("""
        task = [
            {id = "plan", agent = "planner"},
            {id = "go", gate = "Go?", needs = ["plan"], ceiling = "plan.output.ceiling"},
            {id = "work", agent = "w", needs = ["go"]},
        ]
    """)
    scripts = {"planner": submits(output={"ceiling": 0.2}), "w": [READ, READ, submits()]}
    project.serve(scripts, bills_most=True)
    state = await project.run(budget_usd=50)
    assert state.pending_gates[0].opened.go_label == "Go, up to $0.20"

    state = await project.decide(state)
    assert "$0.20 ceiling" in state.pending_gates[0].opened.prompt
    assert 0 < state.tasks["work"].spent_usd <= Decimal("0.2")

    while state.pending_gates:
        state = await project.decide(state)
    assert state.status == "succeeded" and state.budget_usd == 50


async def test_the_routers_choice_never_raises_the_budget(project):
    project.mission(
        'use_when = "Use when asked."\nbudget_usd = 30\ntask = [{id = "a", agent = "w"}]'
    )
    project.serve({"router": submits(output={"choice": "mission m"}), "w": submits()})
    state = await project.run(mission=None)
    assert (state.status, state.budget_usd) == ("succeeded", 5)


async def test_a_role_whose_family_has_no_key_uses_its_fallback(project):
    wide(project, 1)
    provider = project.serve()
    role = '[roles]\nw = {family = "openai", tier = "deepest", fallback = ["test"]}\n'
    project.write(project.home / "registry.toml", provider.registry() + role)
    assert (await project.run()).tasks["t0"].model == "test-deepest"


async def test_a_budget_below_the_spend_is_refused(project):
    wide(project, 1)
    project.serve()
    state = await project.run()
    assert "cannot be less" in await project.send(state.id, SetBudget(Decimal(0)))


@pytest.fixture
def held_reply(project):
    """The provider answers nothing while the test lasts."""
    release = threading.Event()

    async def script(asked):
        await Provider.until(release.is_set)
        return submits()

    project.serve(script)
    yield
    release.set()


@pytest.mark.usefixtures("held_reply")
async def test_a_budget_below_what_a_call_in_flight_may_cost_is_refused(project):
    run_id = await project.create(agent="w")
    async with project.live(run_id):
        state = await project.until(run_id, lambda state: state.in_flight)
        assert state.spent_usd == 0
        assert "cannot be less" in await project.send(run_id, SetBudget(state.reserved_usd / 2))
        assert await project.send(run_id, SetBudget(state.reserved_usd)) is None


@pytest.mark.usefixtures("held_reply")
async def test_cancelling_after_a_kill_charges_the_call_that_was_in_flight(project):
    run_id = await project.create(agent="w")
    engine = project.spawn("resume", run_id)
    before = await project.until(run_id, lambda state: state.in_flight)
    engine.kill()
    engine.wait()

    assert await project.send(run_id, Cancel()) is None

    state = await project.state(run_id)
    assert (state.spent_usd, state.reserved_usd) == (before.reserved_usd, 0)
    assert state.unconfirmed.keys() == before.in_flight.keys()


async def test_a_role_gets_the_model_that_the_registry_names(project):
    wide(project, 1)
    provider = project.serve()
    project.write(project.home / "registry.toml", provider.registry() + '[roles]\nw = "fastest"\n')
    state = await project.run()
    assert provider.requests[0].model == state.tasks["t0"].model == "test-fastest"
