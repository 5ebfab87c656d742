"""A headless run's progress: one line for each thing that a person would want to know."""

from contextlib import suppress

from gonogo.cli.print.output import one_line, warn
from gonogo.journal import events as ev
from gonogo.journal.state import RunState
from gonogo.spec.base import dollars

_GLYPHS = {"succeeded": "✓", "failed": "✗", "skipped": "–", "cancelled": "⊘"}
QUIET_S = 30


class Progress:
    def __init__(self) -> None:
        self._printed_at = 0.0

    def __call__(self, state: RunState, records: list[ev.Record]) -> None:
        lines = [line for record in records if (line := _line(state, record.event))]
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


def _line(state: RunState, event: ev.Event) -> str | None:
    match event:
        case ev.TaskStarted(name):
            task = state.task(name)
            version = f", version {task.version}" if task.version > 1 else ""
            return f"▶ {name} ({task.agent or task.spec.kind}{version}) {task.spec.title}".rstrip()
        case ev.TaskEnded(name, status, reason):
            return f"{_GLYPHS[status]} {name}: {one_line(reason or _last_summary(state, name))}"
        case ev.ConversationStarted(name, agent, cause="escalation"):
            return f"↑ {name}: {agent} takes over"
        case ev.Expanded(name, items):
            return f"⑂ {name}: {len(items)} item(s)"
        case ev.CallFailed(name, _, reason, _, retry_in_s):
            retry = "" if retry_in_s is None else f"; trying again in {retry_in_s:.0f}s"
            return f"! {name}: {one_line(reason)}{retry}"
        case ev.Refused(name, _, tool, _, rule, reason):
            return f"! {name}: {tool} refused ({rule}): {one_line(reason)}"
        case ev.SentBack(target, by, _, findings):
            return (
                f"↺ {', '.join(by)} sent the work back to {target}: {one_line(findings[0].title)}"
            )
        case ev.GateOpened():
            return f"? gate {event.gate}: {one_line(event.prompt)}"
        case ev.GateDecided(gate, go, by):
            return f"  gate {gate}: {'go' if go else 'no-go'} by {by}"
        case ev.Noted(text):
            return f"! {text}"
    return None


def _last_summary(state: RunState, name: str) -> str:
    """A task that sent work back may be on its next version by now."""
    task = state.task(name)
    handoff = task.handoff or next(reversed(task.earlier), None)
    return handoff.summary if handoff else ""
