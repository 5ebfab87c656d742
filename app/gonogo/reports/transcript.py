"""A task's record as a list of things to read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from gonogo.journal import events as ev
from gonogo.journal.messages import Image, Text, Thinking, ToolCall
from gonogo.journal.state import TaskState


@dataclass(frozen=True)
class Entry:
    kind: str
    title: str
    body: str = ""
    arguments: str = ""
    images: tuple[Image, ...] = ()
    position: int = 0
    """In the task's transcript, which is how a claim points at its evidence."""


def entries(task: TaskState) -> Iterator[Entry]:
    calls: dict[str, ToolCall] = {}
    for position, (_, _, event) in enumerate(task.transcript):
        if isinstance(event, ev.Replied):
            calls |= {call.id: call for call in event.reply.calls}
        yield from (replace(each, position=position) for each in _entries(event, calls))
    yield from (
        Entry("tool", f"{call.name} (no result)", arguments=call.arguments, position=-1)
        for call in task.open_calls.values()
    )


def _entries(event: ev.Event, calls: dict[str, ToolCall]) -> Iterator[Entry]:
    match event:
        case ev.ConversationStarted():
            yield Entry("prompt", f"System prompt of {event.agent}", event.system)
            yield Entry("prompt", "First message", event.prompt)
        case ev.SourceRead():
            yield Entry("tool", f"Primary source {event.source}", event.text)
        case ev.Told():
            yield Entry("prompt", f"Told ({event.cause})", event.text)
        case ev.Replied():
            for part in event.reply.parts:
                if isinstance(part, Thinking) and part.text:
                    yield Entry("thinking", "Thinking", part.text)
                elif isinstance(part, Text) and part.text.strip():
                    yield Entry("reply", event.reply.model, part.text)
        case ev.ToolFinished(result=result):
            arguments = call.arguments if (call := calls.pop(result.call_id, None)) else ""
            title = f"{event.tool} {event.source}".strip()
            yield Entry(
                "error" if result.is_error else "tool", title, result.text, arguments, result.images
            )
            if event.diff:
                yield Entry("diff", f"Changes by {title}", event.diff)
        case ev.CallFailed():
            yield Entry("error", "The call failed", event.reason)
        case ev.GateOpened():
            yield Entry("mark", f"Gate {event.gate}: {event.prompt}")
        case ev.GateDecided():
            yield Entry("mark", f"Gate {event.gate}: {'go' if event.go else 'no-go'} by {event.by}")
        case ev.TaskEnded():
            yield Entry(
                "mark", f"{event.status.capitalize()}{': ' * bool(event.reason)}{event.reason}"
            )
