"""Where each task's files are: the project, a view of the run's branch, or a worktree."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from gonogo.engine.gates import Ask
from gonogo.engine.job import Job
from gonogo.engine.run import Run, TaskFailed
from gonogo.engine.writing import content_of, write_files
from gonogo.journal import events as ev
from gonogo.journal.state import TaskState
from gonogo.spec.graph import upstream
from gonogo.workspace.files import replace_file
from gonogo.workspace.workspace import Workspace

if TYPE_CHECKING:
    from gonogo.workspace.branch import Branch


class Isolation:
    def __init__(self, live: Run) -> None:
        self._live, self._state = live, live.state
        self._scratch = live.places.scratch(live.state.id)

    @cached_property
    def branch(self) -> "Branch":
        from gonogo.workspace.branch import Branch

        state, protected = self._state, self._live.protected
        return Branch(
            state.project, state.id, self._scratch, protected, state.spec.settings.worktree
        )

    @property
    def _base_commit(self) -> str | None:
        return self._state.applied_commit or self._state.base_commit

    def sees_branch(self, task: TaskState) -> bool:
        state, inherited = self._state, self._state.spec.inherited
        if task.spec.kind == "gate" or task.is_delegate:
            return False
        if task.spec.isolation:
            return True
        if inherited and inherited.head_commit and not state.applied_commit:
            return True
        if not state.has_unapplied_changes:
            return False
        top = state.tasks[task.parent or task.id]
        before = upstream(state.mission_needs, top.id)
        return bool(top.feedback) or any(state.tasks[name].spec.isolation for name in before)

    async def _start_branch(self) -> None:
        async with self._live.activity.holding(self._live.locks["branch"]):
            if self._state.base_commit is None:
                inherited = self._state.spec.inherited
                head = await self.branch.start(inherited.head_commit if inherited else None)
                base = inherited.base_commit if inherited and inherited.head_commit else None
                self._live.emit(ev.BranchStarted(base or head, head))

    @asynccontextmanager
    async def workspace(self, task: TaskState) -> AsyncIterator[Workspace]:
        live = self._live
        root = await self._check_out(task) if task.on_branch else None
        sandbox = self._state.spec.settings.sandbox
        workspace = Workspace(self._state.project, self._scratch, live.protected, sandbox, root)
        try:
            yield workspace
        finally:
            await workspace.close()

    async def _check_out(self, task: TaskState) -> Path:
        await self._start_branch()
        root, is_new = await self.branch.checkout(_name(task))
        if is_new:
            for path in self._written_in_place():
                replace_file(root / path, content_of(self._state.project / path))
            payload = {
                "run": self._state.id,
                "task": task.id,
                "agent": task.agent,
                "root": str(root),
            }
            if problem := await self._live.hooks.fire("worktree_created", payload):
                raise TaskFailed(f"a worktree_created hook failed: {problem}")
        return root

    def _written_in_place(self) -> set[str]:
        """Notes and reports that tasks left in the project; tasks on the branch see them too."""
        writes = self._state.written
        return {w.path for w in writes if w.in_place} - {w.path for w in writes if not w.in_place}

    async def merge(self, job: Job) -> None:
        task = job.task
        if task.events(ev.Merged):
            return
        assert task.handoff
        summary = task.handoff.summary.strip()
        message = f"{task.id}: {' '.join(summary.split()):.60}\n\n{summary}"
        merged = await self.branch.merge(_name(task), message, job.written())
        if not isinstance(merged, str):
            ask = Ask(
                task.id,
                "recovery",
                f"{task.id}:{task.attempt}:merge",
                f"{task.id} and an earlier task changed the same lines of "
                f"{', '.join(merged.paths):.200}. Take {task.id}'s side?",
                (
                    ev.Exhibit("diff", "Both sides", merged.diff),
                    ev.Exhibit(
                        "text", "Kept", f"{merged.branch} and {self.branch.name} hold them."
                    ),
                ),
                f"Take {task.id}'s side",
                "Fail the task",
            )
            decision = await job.ask(ask)
            if decision and decision.go:
                merged = await self.branch.merge(_name(task), message, job.written(), prefer="task")
        if not isinstance(merged, str):
            raise TaskFailed(
                f"its changes conflict with the run's, and are kept on {merged.branch}"
            )
        self._live.emit(ev.Merged(task.id, merged))

    async def release(self, task: TaskState) -> None:
        if task.on_branch and self._state.base_commit:
            await self._live.commit()
            if kept := await self.branch.release(_name(task), self._written_in_place()):
                note = f"{task.id} left work that is on no branch. Its worktree is kept: {kept}"
                self._live.emit(ev.Noted(note, task.id))

    async def unapplied_diff(self) -> str:
        inherited = self._state.spec.inherited
        if inherited and inherited.head_commit:
            await self._start_branch()
        base, head = self._base_commit, self._state.head_commit
        return await self.branch.diff(base, head) if base and head else ""

    async def apply(self, task: TaskState) -> None:
        for attempt in count(1):
            paths, diff = await self.try_to_apply(task.id)
            if not paths:
                return
            ask = Ask(
                task.id,
                "recovery",
                f"{task.id}:{task.attempt}:apply:{attempt}",
                f"You and the run changed the same lines of {', '.join(paths):.200}. "
                "Nothing was applied. Settle those lines in your files, then try again.",
                (ev.Exhibit("diff", "Both sides", diff),),
                "Try again",
                "Leave it on the branch",
            )
            if not (await self._live.gates.ask(ask)).go:
                raise TaskFailed(f"the changes were not applied; they are on {self.branch.name}")

    async def try_to_apply(self, task_id: str) -> tuple[tuple[str, ...], str]:
        """Applies all of the branch or nothing. Returns the paths in conflict, and their diff."""
        base, head = self._base_commit, self._state.head_commit
        if base and head and base != head:
            changes = await self.branch.to_apply(base, head)
            if not isinstance(changes, tuple):
                return changes.paths, changes.diff
            await write_files(
                self._live.recorder, task_id, self._state.project, changes, in_place=True
            )
            self._live.emit(ev.BranchApplied(head))
        return (), ""


def _name(task: TaskState) -> str:
    return f"{task.id}-{task.attempt}"
