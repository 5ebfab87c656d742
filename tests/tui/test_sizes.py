import pytest
from textual import events
from textual.geometry import Size

from tests.tui.test_snapshots import audit


@pytest.mark.parametrize("replay", [False, True])
async def test_the_screen_survives_a_tiny_terminal_and_comes_back(staged, screen, clock, replay):
    async def resize(*size):
        user.app.post_message(events.Resize(Size(*size), Size(*size)))
        await user.until(lambda: user.app.screen.size == size)

    async with screen(audit(staged, clock), replay=replay) as user:
        await user.press(*"$" * replay)
        for size in ((40, 12), (12, 5)):
            await resize(*size)
            for key in "23456g1":
                await user.press(key)
                await user.pilot.pause(0)
        await resize(120, 36)
        await user.sees("○ T10 Synthesis", "$ pip download tenacity", "Next I check")
