"""A headless run's progress: one line for each thing that a person would want to know."""

from contextlib import suppress

from gonogo.cli.print.output import warn
from gonogo.insight.narrator import narrate
from gonogo.journal import events as ev
from gonogo.journal.state import RunState
from gonogo.spec.base import dollars
from gonogo.spec.text import one_line

QUIET_S = 30


class Progress:
    def __init__(self) -> None:
        self._printed_at = 0.0

    def __call__(self, state: RunState, records: list[ev.Record]) -> None:
        lines = [said for each in records if (said := narrate(state, each.event).progress)]
        if not lines and state.at - self._printed_at > QUIET_S and self._printed_at:
            running = [task.id for task in state.tasks.values() if task.status == "running"]
            lines = [f"… working: {one_line(', '.join(running))}"] if running else []
        if lines:
            self._printed_at = state.at
            minutes, seconds = divmod(int(state.at - state.started_at), 60)
            margin = f"{minutes:3}:{seconds:02} {dollars(state.spent_usd):>8}  "
            # A terminal that has gone must not stop the run from recording its end.
            with suppress(OSError):
                warn("\n".join(margin + line for line in lines))
