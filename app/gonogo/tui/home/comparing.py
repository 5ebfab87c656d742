"""Two runs side by side."""

from functools import partial

from gonogo.tui.base import FullScreen
from gonogo.tui.dialogs import Picker, Reader
from gonogo.tui.home.listing import run_line


async def compare(screen: FullScreen, run_id: str, other: str | None = None) -> None:
    """Ask which run, unless `other` names one that is still there."""
    from gonogo.tui.text.markdown import markdown

    runs = [run for run in await screen.host.journal.runs() if run.id != run_id]
    if other and any(run.id == other for run in runs):
        text = await screen.host.actions.compare(other, run_id)
        reader = Reader(
            f"{other} and {run_id}", partial(markdown, text, is_escaped=True), source=text
        )
        await screen.app.push_screen(reader)
    elif runs:
        options = [(run.id, run_line(run, 68)) for run in runs]
        picker = Picker(f"Compare {run_id} with", options)
        await screen.ask(picker, lambda picked: compare(screen, run_id, picked))
    else:
        screen.notify("There is no other run to compare with.")
