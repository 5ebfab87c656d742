"""`send_back`: objections become one round, and after too many rounds a person decides."""

from dataclasses import dataclass

from gonogo.engine.gates.gates import Decision
from gonogo.engine.gates.request import GateRequest
from gonogo.insight.results import findings_markdown
from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState
from gonogo.journal.transitions import ending, stopping_after
from gonogo.spec.mission.graph import downstream, in_order

AGAIN = "again"


@dataclass(frozen=True)
class Round:
    objectors: list[TaskState]
    tasks: list[str]
    """The targets and all that follows them, in order."""

    @classmethod
    def of(cls, state: RunState, objectors: list[TaskState]) -> "Round":
        needs = state.mission_needs
        targets = {task.spec.send_back for task in objectors if task.spec.send_back}
        held = targets.union(*(downstream(needs, target) for target in targets))
        return cls(objectors, [name for name in in_order(needs) if name in held])

    def exhausted(self, state: RunState) -> TaskState | None:
        """An objector that is out of rounds. A person at a gate never is."""
        machines = (each for each in self.objectors if each.spec.kind != "gate")
        return next((t for t in machines if state.top_of(t).rounds >= t.spec.max_rounds), None)

    def send_back(self, state: RunState) -> list[ev.Event]:
        tasks = [state.tasks[name] for name in self.tasks]
        unfinished = [task.id for task in tasks if task.started_at and not task.has_ended]
        by = tuple(dict.fromkeys(state.top_of(task).id for task in self.objectors))
        findings = tuple(finding for task in self.objectors for finding in task.objection)
        return [
            *ending(state, unfinished, "cancelled", f"sent back to {self.tasks[0]}"),
            ev.SentBack(self.tasks[0], by, tuple(self.tasks), findings),
        ]


def out_of_rounds(state: RunState, task: TaskState) -> GateRequest:
    rounds = state.top_of(task).rounds
    return GateRequest(
        task.id,
        "task",
        f"{task.id} still objects after {rounds} new version(s) of {task.spec.send_back}. "
        "Go on over its objection?",
        (ev.Exhibit("markdown", "The objection", findings_markdown(task.objection)),),
        "Go on anyway",
        "Stop here",
        (ev.Choice(AGAIN, "a", "Send it back once more", go=False),),
    )


def last_word(state: RunState, task: TaskState, decision: Decision) -> list[ev.Event]:
    if decision.go:
        return [ev.ObjectionOverruled(task.id)]
    stopped = f"stopped by {decision.by}"
    reason = f"still objects after {state.top_of(task).rounds} round(s); {stopped}"
    return [ev.TaskEnded(task.id, "failed", reason), *stopping_after(state, task, stopped)]
