"""Notices an agent that goes round in circles."""

from collections.abc import Sequence

from gonogo.journal.messages import Message, Reply, ToolResult

REPEATS = 3
LONGEST_CYCLE_TURNS = 5


def cycle_length(messages: Sequence[Message]) -> int | None:
    """The number of turns in a cycle of calls and results that just came round `REPEATS` times."""
    turns: list[list[str]] = []
    current: list[str] = []
    for message in reversed(messages):
        if isinstance(message, ToolResult):
            current.append(message.text)
        elif isinstance(message, Reply):
            calls = [text for call in message.calls for text in (call.name, call.arguments)]
            turns.append(calls + sorted(current))
            current = []
            if len(turns) == REPEATS * LONGEST_CYCLE_TURNS:
                break
    for length in range(1, len(turns) // REPEATS + 1):
        if any(turns[:length]) and turns[: length * REPEATS] == turns[:length] * REPEATS:
            return length
    return None
