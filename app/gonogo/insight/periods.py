"""When a task worked, and when it waited for a person."""

from typing import Literal, NamedTuple

from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState


class Period(NamedTuple):
    status: Literal["running", "waiting"] | ev.Ending
    start_s: float
    """Since the run began."""
    length_s: float


def periods(state: RunState, task: TaskState, now: float) -> list[Period]:
    """One for each attempt, then one for each gate."""
    worked, waited, since = [], [], None
    for _, at, event in task.transcript:
        if type(event) is ev.TaskStarted:
            since = at
        elif type(event) is ev.TaskEnded and since is not None:
            worked.append(Period(event.status, since - state.started_at, at - since))
            since = None
        elif type(event) is ev.GateOpened:
            until = state.gates[event.gate].closed_at or now
            waited.append(Period("waiting", at - state.started_at, until - at))
    if since is not None:
        worked.append(Period("running", since - state.started_at, now - since))
    return worked + waited
