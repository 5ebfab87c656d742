"""Show what stopped an action, and ask for trust where that is what it lacks."""

from typing import TYPE_CHECKING

from gonogo.spec.config.trust import Untrusted, describe
from gonogo.tui.dialogs import Reader
from gonogo.tui.keyboard import ARMING_S

if TYPE_CHECKING:
    from gonogo.tui.app import Cockpit


async def resolve(app: "Cockpit", problem: Exception) -> bool:
    """Say whether to try again."""
    if not isinstance(problem, Untrusted):
        await app.push_screen_wait(Reader("That did not work", str(problem)))
        return False
    text = (
        "This project's files can start programs, widen permissions or choose where keys and "
        f"code go:\n\n{describe(problem.powers)}"
    )
    answers = [("y", "trust these and go on"), ("n", "do not")]
    question = Reader("Trust this project?", text, answers, arming_s=ARMING_S)
    if await app.push_screen_wait(question) != "y":
        return False
    await app.actions.trust(problem.powers)
    return True
