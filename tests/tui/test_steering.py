from decimal import Decimal

import pytest

from gonogo.journal import events as ev
from gonogo.spec.problems import BadInput
from gonogo.tui import feed


@pytest.fixture
async def run(staged):
    made = staged()
    made.start("one", "two")
    return made


async def test_a_message_reaches_the_selected_agent(run, screen):
    async with screen(run) as user:
        await user.press("down", "m", *"quit xX here", "enter")
        await user.sees("you: quit xX here")
    assert run.state.tasks["two"].inbox == ["quit xX here"]


async def test_pause_and_go_on(run, screen, actions):
    async with screen(run) as user:
        await user.press("p")
        await user.sees("‖ paused", "nothing new starts")
        assert not actions.asked("resume")
        await user.press("p")
        await user.sees("● running")
        await user.until(lambda: actions.asked("resume"))


async def test_a_task_is_cancelled_retried_and_skipped(run, screen, actions):
    task = run.state.tasks["two"]
    async with screen(run) as user:
        await user.press("down", "r")
        await user.sees("only a failed or cancelled task can be retried")
        await user.press("x")
        await user.sees("Cancel the task?", "two stops")
        await user.confirm()
        await user.sees("⊘ two")
        await user.press("r")
        await user.sees("○ two")
        await user.press("K")
        await user.sees("Skip the task?")
        await user.confirm()
        await user.until(lambda: len(actions.asked("resume")) == 2)
    assert (task.status, len(task.attempts)) == ("skipped", 2)


async def test_cancelling_the_run_takes_more_than_a_slip_of_two_keys(run, screen):
    async with screen(run) as user:
        await user.press("X", "enter", "escape", "?")
        await user.sees("Keys")
        assert run.state.status == "running"
        await user.press("escape")
        await user.stops_seeing("Keys")
        await user.press("X")
        await user.confirm()
        await user.sees("Cancelled: cancelled by a person", "Unfinished")


async def test_an_unconfirmed_charge_shows_and_can_be_written_off(run, screen):
    run.emit(ev.CallFailed("one", run.reserve("one"), "the stream was cut", Decimal("0.20")))
    async with screen(run, (80, 24)) as user:
        await user.sees("$0.20 of $5.00", "$0.20 unconfirmed")
        await user.press("w")
        await user.confirm()
        await user.sees("$0.00 of $5.00")


async def test_a_dead_engine_shows_as_such_and_resumes_with_one_key(
    run, screen, actions, monkeypatch
):
    monkeypatch.setattr(feed, "ENGINE_PATIENCE_S", 0)
    async with screen(run) as user:
        run.die()
        await user.sees("■ interrupted", "the engine is not running", "■ one")
        actions.raises["resume"] = BadInput("Set GATEWAY_KEY.")
        await user.press("R")
        await user.sees("Set GATEWAY_KEY.")
        await user.press("escape")
        await user.stops_seeing("Set GATEWAY_KEY.")
        monkeypatch.setattr(feed, "ENGINE_PATIENCE_S", 60)
        await user.press("R")
        await user.sees("● running")
    assert actions.asked("resume") == [("r1", False)]


async def test_after_a_failure_resume_retries(run, screen, actions):
    run.emit(ev.TaskEnded("one", "failed", "out of turns"), ev.StatusChanged("failed"))
    async with screen(run) as user:
        await user.sees("one failed: out of turns")
        await user.press("R")
        await user.until(lambda: actions.asked("resume") == [("r1", True)])


@pytest.mark.parametrize(
    ("answer", "status", "paused"),
    [("q", "running", False), ("p", "running", True), ("X", "cancelled", False)],
)
async def test_quit_asks_what_becomes_of_the_run(run, screen, answer, status, paused):
    async with screen(run) as user:
        await user.press("q")
        await user.sees("Leave the run going?", "gonogo attach r1")
        await user.press(answer)
        await user.until(lambda: user.app.return_value == "r1")
    assert (run.state.status, run.state.paused) == (status, paused)


async def test_a_fork_opens_the_new_run(run, staged, screen, actions):
    fork = staged(run_id="r2", request="The fork")
    await fork.commit()
    actions.next_run = "r2"
    async with screen(run) as user:
        await user.press("down", "F", *"other/model", "enter")
        await user.sees("The fork")
        await user.press("C")
        await user.sees("Compare r2 with")
        await user.press("enter")
        await user.sees("spent │ $1 │ $2")
    assert actions.asked("fork") == [("r1", "two", "other/model")]


async def test_a_follow_up_inherits_the_run_and_shows_its_forecast_first(run, screen, actions):
    run.emit(ev.StatusChanged("succeeded"))
    async with screen(run) as user:
        await user.press("f")
        await user.sees("Next you see its mission and budget")
        await user.press(*"fix finding 3", "enter")
        await user.sees("Follow-up to r1", "fix finding 3", "Forecast")
        await user.sees("check the budget, then press enter")
        assert not actions.asked("start")
        await user.press("enter")
        await user.until(lambda: actions.asked("start"))
    [(launch,)] = actions.asked("start")
    assert (launch.after, launch.request, launch.mission) == ("r1", "fix finding 3", None)


async def test_a_follow_up_stays_with_the_model_of_its_run(run, screen, actions):
    launch = run.state.spec.launch.model_copy(update={"family": "local", "model": "small"})
    spec = run.state.spec.model_copy(update={"launch": launch})
    run.emit(ev.SpecFrozen(spec), ev.StatusChanged("succeeded"))
    async with screen(run) as user:
        await user.press("f", *"go on", "enter")
        await user.sees("Follow-up to r1")
        await user.press("enter")
        await user.until(lambda: actions.asked("start"))
    [(follow_up,)] = actions.asked("start")
    assert (follow_up.family, follow_up.model) == ("local", "small")


async def test_a_fork_whose_original_was_removed_compares_with_another_run(run, staged, screen):
    run.emit(ev.SpecFrozen(run.state.spec, forked_from="removed"))
    await staged(run_id="r2").commit()
    async with screen(run) as user:
        await user.press("C")
        await user.sees("Compare r1 with")


async def test_a_file_that_cannot_be_written_is_told_of_and_the_screen_stays(run, screen, actions):
    actions.raises["save_eval_case"] = PermissionError(13, "Permission denied", "evals.yaml")
    async with screen(run) as user:
        await user.press("E")
        await user.sees("That did not work", "Permission denied: 'evals.yaml'")
