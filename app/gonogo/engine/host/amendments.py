"""One more path for a task, recorded as a new version of the plan that left it out."""

from gonogo.guard.verdict import Denied
from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState
from gonogo.spec.agent.contract import Agent
from gonogo.spec.globs import matches


def can_amend(task: TaskState, agent: Agent | None, verdict: Denied) -> bool:
    """An amendment widens the task's `writes`, and never the contract's."""
    path = verdict.outside_writes
    if not path or not task.spec.amends or task.writes is None or matches(path, task.writes):
        return False
    within_contract = not agent or agent.writes is None or matches(path, agent.writes)
    return within_contract and not any(char in path for char in "*?{\\")


def amendment(state: RunState, task: TaskState, path: str) -> ev.Amended:
    target = state.tasks[task.spec.amends or ""]
    assert target.handoff, "only a task that finished can be upstream of a running one"

    def widened(value: object) -> object:
        if isinstance(value, dict):
            if value == task.item and "writes" in value:
                return value | {"writes": [*(task.writes or ()), path]}
            return {key: widened(each) for key, each in value.items()}
        return [widened(each) for each in value] if isinstance(value, list) else value

    summary = f"{target.handoff.summary}\n\nAmended: {task.id} may also write {path}."
    update = {"summary": summary, "output": widened(target.handoff.output)}
    return ev.Amended(task.id, path, target.id, target.handoff.model_copy(update=update))
