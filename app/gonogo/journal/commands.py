"""What a view can ask of a run, and the events that follow from it."""

import getpass
from dataclasses import dataclass, field
from decimal import Decimal

from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState
from gonogo.spec.base import dollars
from gonogo.spec.graph import downstream, upstream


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
            decision = ev.GateDecided(gate, go, by, note, choice, answers)
            return [decision, *_effects(state, state.gates[gate].opened, decision)]
        case SetBudget(budget_usd):
            return [ev.BudgetSet(budget_usd), *_outdated_budget_gates(state)]
        case WriteOff(calls):
            return [ev.WrittenOff(calls), *_outdated_budget_gates(state)]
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
            return reopening([*_with_stopped_items(state, task), *_blocked_by(state, task)])


def _outdated_budget_gates(state: RunState) -> list[ev.Event]:
    gates = (gate.opened for gate in state.pending_gates if gate.opened.kind == "budget")
    return [ev.GateWithdrawn(gate.gate, "the amounts that it showed changed") for gate in gates]


def _effects(state: RunState, gate: ev.GateOpened, decision: ev.GateDecided) -> list[ev.Event]:
    """A decision about the whole run takes effect with it, whether or not an engine is there."""
    is_budget = gate.kind == "budget"
    if decision.go and gate.offer_usd is not None:
        if gate.subject == ev.CEILING and state.ceiling:
            return [ev.CeilingSet(state.ceiling.task, gate.offer_usd)]
        return [ev.BudgetSet(gate.offer_usd)]
    if not decision.go and (gate.no_go_cancels or (is_budget and decision.choice == ev.STOP)):
        events = cancellation(state, f"stopped at gate {gate.gate}")
        return [e for e in events if not (isinstance(e, ev.GateWithdrawn) and e.gate == gate.gate)]
    return [ev.WrapUpOrdered()] if is_budget and not decision.go else []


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
    return [ev.TasksReopened(tuple(dict.fromkeys(names)))] if names else []


def retries(state: RunState) -> list[ev.Event]:
    """What `resume` tries again: each failure, unless the run has gone on without it."""
    tasks = [task for task in state.tasks.values() if not task.parent]
    begun = [t for t in tasks if t.started_at and not t.spec.closing]
    built_on = {need for task in begun for need in task.spec.needs}
    stopped = [t for t in tasks if _is_stopped(t) and not t.objection and t.id not in built_on]
    stopped = [task for task in stopped if task.spec.closing or not state.wrapping_up]
    names = [name for task in stopped for name in _with_stopped_items(state, task.id)]
    # A report that was written around the gaps is written again once they are filled.
    needs = state.mission_needs
    closing = [t.id for t in tasks if t.spec.closing and t.has_ended]
    names += [name for name in closing if not upstream(needs, name).isdisjoint(names)]
    open_fans = [t for t in tasks if t.spec.for_each and t.is_expanded and not t.has_ended]
    names += [name for task in open_fans for name in _with_stopped_items(state, task.id)[1:]]
    return reopening(names)


def _is_stopped(task: TaskState) -> bool:
    return task.status in ("failed", "cancelled")


def _with_stopped_items(state: RunState, name: str) -> list[str]:
    task = state.tasks[name]
    items = [state.tasks[child] for child in task.children] if task.is_expanded else []
    return [name, *(item.id for item in items if _is_stopped(item) and not item.objection)]


def _blocked_by(state: RunState, name: str) -> list[str]:
    """The ended tasks that can move again once this one is settled."""
    task = state.tasks[name]
    needs = {t.id: t.spec.needs for t in state.tasks.values() if t.parent == task.parent}
    after = downstream(needs, name)
    stopped = [n for n in needs if n in after and state.tasks[n].status == "cancelled"]
    if task.parent and not task.is_delegate and state.tasks[task.parent].status == "failed":
        return [*stopped, task.parent, *_blocked_by(state, task.parent)]
    return stopped
