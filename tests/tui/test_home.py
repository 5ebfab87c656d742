import time
from decimal import Decimal
from pathlib import Path
from unittest.mock import AsyncMock

from textual import events

from gonogo.journal import events as ev
from gonogo.spec.config.trust import Power, Untrusted
from gonogo.spec.mission.tasks import Mission
from gonogo.spec.problems import BadInput
from gonogo.spec.run import Launch
from gonogo.tui.keyboard import ARMING_S
from tests.tui.stage import PAIR

POWERS = [Power(Path("/p/.gonogo/settings.toml"), 'hooks = "./check.sh"')]


async def test_a_request_a_mission_and_a_budget_start_one_run(staged, screen, actions):
    await staged().commit()
    async with screen() as user:
        await user.sees("past runs of the router")
        await user.press(*"quick: is /n P fine?", "tab")
        await user.until(lambda: user.app.focused.id == "mission")
        await user.press("right", "right")
        await user.sees("you want to deliver", "past runs of deliver")
        await user.press("tab")
        await user.until(lambda: user.app.focused.id == "budget")
        await user.press("1")
        await user.sees("over budget")
        await user.press("2", "enter", "enter")
        await user.sees("Graph")
    [(launch,)] = actions.asked("start")
    assert launch.request == "quick: is /n P fine?"
    assert (launch.mission, launch.budget_usd) == ("deliver", Decimal(12))


async def test_a_missions_params_are_offered_and_passed_on(screen, actions):
    async with screen() as user:
        await user.sees("Forecast")
        await user.press("tab", "right")
        await user.sees("mode       quick   deep", "corpus    none")
        await user.press("tab", "tab", "left", "tab", *'my "papers"')
        await user.press("up", "up", "up", "right")
        await user.sees("past runs of deliver", "corpus    none")
        assert actions.asked("forecast")[-1][0].params == {}
        await user.press("left")
        await user.sees("past runs of audit", 'my "papers"')
    assert actions.asked("forecast")[-1][0].params == {"mode": "quick", "corpus": 'my "papers"'}


async def test_a_switch_given_in_any_word_selects_yes_or_no(screen, actions, places):
    mission = Mission(name="m", tasks=PAIR, params={"deep": False, "loud": True})
    actions.missions = AsyncMock(return_value=[mission])
    given = Launch(project=places.project, mission="m", params={"deep": "on", "loud": "OFF"})
    async with screen(launch=given) as user:
        await user.press("escape")
        await user.sees("deep       yes   no", "past runs of m")
        assert "no   on" not in user.text and "OFF" not in user.text
        await user.until(
            lambda: actions.asked("forecast")[-1][0].params == {"deep": "yes", "loud": "no"}
        )


async def test_a_refused_start_loses_nothing_that_was_typed_or_pasted(screen, actions):
    actions.raises["start"] = BadInput("no price for [my-model]", Path("registry.toml"), 4)
    async with screen() as user:
        user.app.post_message(events.Paste("first line\nsecond line"))
        await user.sees("first line", "second line")
        await user.press("enter")
        await user.sees("registry.toml:4: no price for [my-model]")
        await user.press("escape")
        await user.stops_seeing("no price")
        await user.sees("first line", "second line")


async def test_a_budget_that_is_no_amount_starts_nothing(screen, actions):
    async with screen() as user:
        user.app.screen.launcher.budget.value = "1,5"
        await user.press(*"go", "enter")
        await user.sees("That did not work", "Type an amount in dollars")
    assert not actions.asked("start")


async def test_runs_are_searched_and_opened(staged, screen):
    await staged(run_id="r1", request="Check the parser").commit()
    await staged(run_id="r2", request="Check the cache").commit()
    async with screen() as user:
        await user.sees("Check the parser", "Check the cache")
        await user.press("escape", "/", *"PARSER", "enter")
        await user.stops_seeing("Check the cache")
        await user.press("enter")
        await user.sees("Graph", "Check the parser")
        await user.press("H")
        await user.sees("Check the cache")
        await user.press("escape", "P")
        await user.sees("REPLAY", "Check the cache")
        await user.press("q")
        await user.until(lambda: user.app.return_value == "r2")


async def test_what_waits_opens_at_its_own_gate(staged, screen):
    run = staged()
    run.gate("one", "The first question")
    run.gate("two", "The second question")
    await run.commit()
    async with screen() as user:
        await user.sees("2 gates waiting", "Waiting for you")
        await user.press("escape", "down", "enter")
        await user.sees("2 of 2", "┃ The second question")


async def test_a_first_start_without_a_key_leads_to_set_up_or_the_demo(staged, screen, actions):
    actions.no_key = "Set ANTHROPIC_API_KEY, or start a local model."
    async with screen(size=(80, 24)) as user:
        await user.sees("No model is set up", "Demo: audit", actions.no_key)
        await user.press("enter")
        await user.sees("Where from?", "None was found.")
        await user.press("escape")
        await user.stops_seeing("Where from?")
        await user.press("enter")
        await user.sees("Nearby")
        await user.press("down", "enter")
        await user.sees("Start it first.")
        await user.press("enter")
        await user.sees("Found a local server.")
        assert actions.asked("set_up") == [("b", "usual")]
        await user.press("escape")
        await user.sees("No runs yet")
        await user.stops_seeing("Found a local server.")
        await user.press("D", "down")
        await staged().commit()
        await user.press("enter")
        await user.sees("Graph")
    assert actions.asked("demo") == [("audit",)]


async def test_a_launch_asks_for_trust_and_then_starts(staged, screen, actions, places):
    staged().emit(ev.Noted("started"))
    actions.raises["start"] = Untrusted(POWERS)
    early = events.Key("y", "y")
    async with screen(launch=Launch(project=places.project, request="Go")) as user:
        await user.sees("Trust this project?", "./check.sh")
        user.app.post_message(early)
        await user.press("y", at=time.monotonic() + ARMING_S)
        await user.sees("Graph")
    assert [call[0] for call in actions.calls] == ["trust", "start"]


async def test_trust_is_not_given_by_a_key_typed_ahead(screen, actions, places):
    actions.raises["start"] = Untrusted(POWERS)
    typed_at = time.monotonic()
    async with screen(launch=Launch(project=places.project, request="Keep me")) as user:
        await user.press("y", at=typed_at)
        await user.press("escape")
        await user.sees("New run", "Keep me")
    assert not actions.asked("trust")
    assert not actions.asked("start")


async def test_a_palette_entry_whose_key_does_not_apply_does_nothing(screen, actions):
    async with screen() as user:
        await user.press("escape", ":")
        await user.sees("Search for commands")
        await user.press(*"start the run")
        await user.sees("start the run", "Home · enter")
        await user.stops_seeing("Watch a demo")
        await user.press("enter")
        await user.stops_seeing("Home · enter")
        await user.press("?")
        await user.sees("Everywhere")
    assert not actions.asked("start")


async def test_the_forecast_follows_the_size_of_the_request(screen, actions):
    async with screen() as user:
        await user.sees("Forecast")
        user.app.screen.launcher.request.insert("word " * 100)
        await user.until(lambda: len(actions.asked("forecast")[-1][0].request.split()) == 100)
