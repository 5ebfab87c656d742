"""Brings finished tasks' work onto the run's branch, one at a time."""

import asyncio

from gonogo.engine.activity import Activity, Slot
from gonogo.engine.failure import TaskFailed
from gonogo.engine.files.run_branch import RunBranch
from gonogo.engine.gates.gates import Gates
from gonogo.engine.gates.request import GateRequest
from gonogo.journal import events as ev
from gonogo.journal.state import TaskState
from gonogo.workspace.workspace import Workspace


class Merger:
    def __init__(self, branch: RunBranch, gates: Gates, activity: Activity) -> None:
        self._branch, self._gates, self._activity = branch, gates, activity
        self._turn = asyncio.Semaphore(1)

    async def merge(self, task: TaskState, workspace: Workspace) -> None:
        async def merge_or_ask() -> GateRequest | None:
            if not (conflict := await self._branch.merge(task, workspace)):
                return None
            return GateRequest(
                task.id,
                "recovery",
                f"{task.id} and an earlier task changed the same lines of "
                f"{', '.join(conflict.paths):.200}. Take {task.id}'s side?",
                tuple(ev.Exhibit("diff", *side) for side in conflict.sides.items()),
                f"Take {task.id}'s side",
                "Fail the task",
            )

        # Held from the re-check to the merge, so that no other conflict can arise between them.
        async with Slot(self._activity, self._turn) as turn:
            decision = await self._gates.decide(f"{task.attempt.id}:merge", merge_or_ask, turn)
            if decision and (
                not decision.go or await self._branch.merge(task, workspace, prefer_task=True)
            ):
                raise TaskFailed("its changes conflict with the run's")
