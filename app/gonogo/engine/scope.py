"""What a mission's expressions and placeholders can read."""

import re
import shlex
import sys
from typing import Any

from gonogo.insight.change import change_data
from gonogo.journal import events as ev
from gonogo.journal.state import RunState, TaskState
from gonogo.models.prices import worst_case
from gonogo.spec import expressions
from gonogo.spec.base import Json
from gonogo.spec.handoff import CLAIM_ID, CheckedClaim
from gonogo.spec.mission.graph import upstream
from gonogo.spec.places import BUILTIN
from gonogo.spec.run import RunSpec
from gonogo.spec.text import one_line

USUAL_CALL_TOKENS = (30_000, 16_000)
"""The input, and the output cap, of a call in the middle of a task."""


class Scope(dict[str, Any]):
    """A task's handoff is turned into plain data only when an expression reads it."""

    def __init__(self, state: RunState, task: TaskState | None = None) -> None:
        spec = state.spec
        super().__init__(
            request=spec.launch.request,
            params=spec.params,
            item=task.item if task else None,
            project={
                "path": str(state.project),
                "test_command": spec.test_command,
                "services": list(spec.settings.services),
            },
            gonogo={"python": sys.executable, "scripts": str(BUILTIN / "agents" / "scripts")},
        )
        self._state = state

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self and key == "run":
            self[key] = _run_data(self._state)
        elif key not in self and key in self._state.tasks:
            self[key] = as_data(self._state, self._state.tasks[key])
        return super().get(key, default)

    def text(self, template: str) -> str:
        return expressions.fill(template, self)

    def command(self, template: str) -> str:
        """Each value becomes one word, whatever it holds."""
        return expressions.fill(template, self, shlex.quote)

    def test_command(self, template: str) -> str:
        """A placeholder that stands alone is the whole command. Any other is one word of it."""
        is_whole = re.fullmatch(r"\s*\{\{((?!\}\}).)*\}\}\s*", template)
        return self.text(template) if is_whole else self.command(template)


def _run_data(state: RunState) -> Json:
    spec = state.spec
    calls = {
        agent: worst_case(chain[0], *USUAL_CALL_TOKENS) for agent, chain in spec.models.items()
    }
    return {
        "id": state.id,
        "after": spec.inherited and spec.inherited.run_id,
        "base": state.unapplied_since,
        "head": state.head_commit,
        "change": change_data(state),
        "allowed": list(state.allow_rules),
        "started_at": state.started_at,
        "models": sorted(state.spent_by_model),
        "spent_usd": round(float(state.spent_usd), 2),
        "left_usd": round(float(state.budget_usd - state.spent_usd), 2),
        "call_usd": {agent: round(float(usd), 3) for agent, usd in calls.items()},
    }


def wanted_grants(scope: Scope, spec: RunSpec) -> tuple[str, ...]:
    """A grant whose placeholder is empty, such as a folder that was not given, is not needed."""
    filled = [
        scope.text(rule)
        for rule in spec.mission.grants
        if all(expressions.holds(each, scope) for each in expressions.placeholders(rule))
    ]
    allowed = (*spec.settings.permissions.allow, *spec.launch.allow)
    return tuple(rule for rule in filled if rule not in allowed)


def as_data(state: RunState, task: TaskState) -> Json:
    handoff = task.handoff.model_dump(mode="json") if task.handoff else {}
    data = {"summary": "", "output": None, "findings": [], **handoff}
    data |= {"id": task.id, "status": task.status, "reason": task.reason, "version": task.version}
    data |= {"outdated": task.is_outdated}
    if proof := task.proof:
        data["proof"] = proof.model_dump(mode="json")
    if task.spec.for_each:
        items = [state.tasks[name] for name in task.children] if task.is_expanded else []
        data["output"] = [as_data(state, item) | {"item": item.item} for item in items]
    return data


def everything_upstream(state: RunState, task: TaskState) -> Json:
    """What a command that prints a handoff gets on its standard input."""
    before = upstream(state.mission_needs, task.parent or task.id)
    tasks = {name: as_data(state, each) for name, each in state.tasks.items() if name in before}
    for name, data in tasks.items():
        each = state.chosen(state.tasks[name])
        delegates = [] if each.spec.for_each else [state.tasks[child] for child in each.children]
        data["delegates"] = [as_data(state, delegate) for delegate in delegates]
        data["calls"] = _calls([each, *delegates])
    inherited = state.spec.inherited.claims if state.spec.inherited else ()
    claims = {each.id: each for each in inherited} | claims_of(state, state.counted_tasks)
    checked = [claim.model_dump(mode="json") for claim in claims.values()]
    return {**Scope(state, task), "run": _run_data(state), "tasks": tasks, "claims": checked}


def _calls(workers: list[TaskState]) -> Json:
    """By tool, how many calls worked, and how the others failed."""
    calls: Json = {}
    for event in (event for each in workers for event in each.events(ev.ToolFinished)):
        tally = calls.setdefault(event.tool, {"worked": 0, "failed": []})
        if event.result.is_error:
            tally["failed"].append(one_line(event.result.text[:300], 200))
        else:
            tally["worked"] += 1
    return calls


def claims_of(state: RunState, tasks: list[TaskState]) -> dict[str, CheckedClaim]:
    """Theirs, and those that they still cite from an earlier version or run."""
    claims = {claim.id: claim for task in tasks for claim in task.claims}
    lacks_some = len(claims) < len(state.claims)
    texts = [task.handoff.model_dump_json() for task in tasks if lacks_some and task.handoff]
    for text in texts:
        for name in CLAIM_ID.findall(text):
            if name in state.claims and name not in claims:
                claims[name] = state.claims[name]
                texts.append(claims[name].claim.model_dump_json())
    return claims


def tasks_before(state: RunState, task: TaskState) -> list[TaskState]:
    """All that are upstream, with their items and delegates."""
    before = upstream(state.mission_needs, state.top_of(task).id)
    return [each for each in state.counted_tasks if state.top_of(each).id in before]


def sources_of(state: RunState, task: TaskState) -> list[TaskState]:
    """The tasks whose handoffs a task gets. A gate or a skipped task passes on what it needed."""
    if task.is_delegate:
        return []
    task = state.stands_for(task)
    found: dict[str, TaskState] = {}
    visited: set[str] = set()

    def add(name: str) -> None:
        if name in visited:
            return
        visited.add(name)
        source = state.tasks[name]
        if source.spec.kind == "gate" or source.status == "skipped":
            for earlier in (*source.spec.needs, *(source.spec.show or ())):
                add(earlier)
        if source.spec.for_each and source.children and source.is_expanded:
            found.update((item, state.tasks[item]) for item in source.children)
        elif source.status != "skipped" or source.handoff:
            found[name] = source

    for need in (*(state.tasks[task.parent].spec.needs if task.parent else ()), *task.spec.needs):
        add(need)
    return list(found.values())
