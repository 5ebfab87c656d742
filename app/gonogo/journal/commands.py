"""What a view can ask of a run, and the events that follow from it."""

import getpass
from dataclasses import dataclass, field
from decimal import Decimal

from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState
from gonogo.spec.base import dollars
from gonogo.spec.graph import downstream


@dataclass(frozen=True, slots=True)
class Decide:
    gate: str
    digest: str
    go: bool
    note: str = ""
    choice: str | None = None
    answers: tuple[str, ...] = ()
    by: str = field(default_factory=getpass.getuser)


@dataclass(frozen=True, slots=True)
class SetBudget:
    budget_usd: Decimal


@dataclass(frozen=True, slots=True)
class WriteOff:
    calls: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class SetPaused:
    paused: bool


@dataclass(frozen=True, slots=True)
class Cancel:
    pass


@dataclass(frozen=True, slots=True)
class Tell:
    task: str
    text: str


@dataclass(frozen=True, slots=True)
class CancelTask:
    task: str


@dataclass(frozen=True, slots=True)
class SkipTask:
    task: str


@dataclass(frozen=True, slots=True)
class RetryTask:
    task: str


Command = (
    Decide | SetBudget | WriteOff | SetPaused | Cancel | Tell | CancelTask | SkipTask | RetryTask
)


def obstacle(state: RunState, command: Command) -> str | None:
    """Why a command cannot apply now. Views show it for a disabled key."""
    match command:
        case Decide():
            return _decision_obstacle(state, command)
        case SetBudget(budget_usd):
            committed_usd = state.spent_usd + state.reserved_usd
            if budget_usd < committed_usd:
                return f"{dollars(committed_usd)} is spent or reserved; the budget cannot be less"
        case WriteOff(calls) if not calls or not state.unconfirmed.keys() >= set(calls):
            return "there is no such unconfirmed charge"
        case SetPaused() | Cancel() if state.has_ended:
            return f"the run has ended ({state.status})"
        case Tell(name) | CancelTask(name) | SkipTask(name) | RetryTask(name):
            if name not in state.tasks:
                return f'there is no task "{name}"'
            return _task_obstacle(state.tasks[name], command)
    return None


def _decision_obstacle(state: RunState, command: Decide) -> str | None:
    gate = state.gates.get(command.gate)
    if gate is None:
        return f'there is no gate "{command.gate}"'
    if gate.status != "pending":
        by = f" by {gate.decision.by}" if gate.decision else ""
        return f"gate {command.gate} was already {gate.status}{by}"
    if command.digest != gate.opened.digest:
        return f"gate {command.gate} shows something else now"
    offered = [choice.id for choice in gate.opened.choices if choice.go == command.go]
    if command.choice and command.choice not in offered:
        return f'gate {command.gate} does not offer "{command.choice}" with that answer'
    return None


def _task_obstacle(task: TaskState, command: Command) -> str | None:
    match command:
        case Tell() if task.spec.kind != "agent" or task.spec.for_each:
            return f"{task.id} is not an agent"
        case Tell() | CancelTask() if task.has_ended:
            return f"{task.id} has ended"
        case SkipTask() if task.spec.kind == "gate":
            return "a gate is answered, never skipped"
        case SkipTask() if task.status in ("succeeded", "skipped"):
            return f"{task.id} has ended"
        case RetryTask() if task.status not in ("failed", "cancelled"):
            return "only a failed or cancelled task can be retried"
        case RetryTask() if task.is_delegate:
            return "a delegate is retried through the task that called it"
    return None


def consequences(state: RunState, command: Command) -> list[ev.Event]:
    """The events of a command that has no obstacle."""
    match command:
        case Decide(gate, _, go, note, choice, answers, by):
            return [ev.GateDecided(gate, go, by, note, choice, answers)]
        case SetBudget(budget_usd):
            moot = [g.opened for g in state.pending_gates if g.opened.kind == "budget"]
            withdrawn = [ev.GateWithdrawn(gate.gate, "the budget changed") for gate in moot]
            return [ev.BudgetSet(budget_usd), *withdrawn]
        case WriteOff(calls):
            return [ev.WrittenOff(calls)]
        case SetPaused(paused):
            return [ev.PauseChanged(paused)]
        case Cancel():
            return cancellation(state, "cancelled by a person")
        case Tell(task, text):
            return [ev.MessageQueued(task, text)]
        case CancelTask(task):
            return ending(state, [task], "cancelled", "cancelled by a person")
        case SkipTask(task):
            blocked = _blocked_by(state, task)
            return [*ending(state, [task], "skipped", "skipped by a person"), *reopening(blocked)]
        case RetryTask(task):
            return reopening([task, *_blocked_by(state, task)])


def cancellation(state: RunState, reason: str) -> list[ev.Event]:
    unfinished = [t.id for t in state.tasks.values() if not t.has_ended and not t.parent]
    ended = ending(state, unfinished, "cancelled", reason)
    closed = {event.gate for event in ended if isinstance(event, ev.GateWithdrawn)}
    rest = [gate.opened.gate for gate in state.pending_gates if gate.opened.gate not in closed]
    withdrawn = [ev.GateWithdrawn(gate, reason) for gate in rest]
    return [*ended, *withdrawn, ev.StatusChanged("cancelled", reason)]


def ending(state: RunState, names: list[str], status: ev.Ending, reason: str) -> list[ev.Event]:
    """End tasks from outside, with what they started and the gates that they opened."""
    doomed = list(names)
    for name in doomed:
        doomed += [
            child for child in state.tasks[name].children if not state.tasks[child].has_ended
        ]
    members = set(doomed)
    gates = [gate.opened for gate in state.pending_gates if gate.opened.task in members]
    withdrawn: list[ev.Event] = [ev.GateWithdrawn(gate.gate, reason) for gate in gates]
    return withdrawn + [ev.TaskEnded(name, status, reason) for name in reversed(doomed)]


def reopening(names: list[str]) -> list[ev.Event]:
    return [ev.TasksReopened(tuple(names))] if names else []


def _blocked_by(state: RunState, name: str) -> list[str]:
    """The ended tasks that can move again once this one is settled."""
    task = state.tasks[name]
    needs = {t.id: t.spec.needs for t in state.tasks.values() if t.parent == task.parent}
    after = downstream(needs, name)
    stopped = [n for n in needs if n in after and state.tasks[n].status == "cancelled"]
    if task.parent and not task.is_delegate and state.tasks[task.parent].status == "failed":
        return [*stopped, task.parent, *_blocked_by(state, task.parent)]
    return stopped
