"""A task's record as a list of things to read."""

from collections.abc import Iterator

from gonogo.insight.narrator import Entry, narrate
from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState


def entries(state: RunState, task: TaskState) -> Iterator[tuple[int, Entry, str]]:
    """Each with its place in the transcript, which claims point at, and its call's arguments."""
    arguments: dict[str | None, str] = {}
    for position, (_, _, event) in enumerate(task.transcript):
        if isinstance(event, ev.Replied):
            arguments |= {call.id: call.arguments for call in event.reply.calls}
        for entry in narrate(state, event).export:
            yield position, entry, arguments.pop(entry.call_id, "")
    for call in task.open_calls.values():
        yield -1, Entry("tool", f"{call.name} (no result)"), call.arguments
