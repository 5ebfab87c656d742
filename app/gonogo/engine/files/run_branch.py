"""The run's branch: which tasks see it, their worktrees, and its way into the project."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from gonogo.engine.files.writing import content_of, write_files
from gonogo.insight.results import left_in_place
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import TaskState
from gonogo.spec.mission.graph import upstream
from gonogo.spec.places import Places
from gonogo.tools.files.diffs import unified
from gonogo.workspace.files import replace_file
from gonogo.workspace.protected import Protected
from gonogo.workspace.workspace import Change, Workspace

if TYPE_CHECKING:
    from gonogo.workspace.branch import Branch, Conflict


class RunBranch:
    def __init__(self, recorder: Recorder, places: Places) -> None:
        self._recorder, self._state = recorder, recorder.state
        spec = self._state.spec
        self.protected = Protected(places, spec.settings, spec.secret_env)
        self._scratch = places.scratch(self._state.id)
        self._starting = asyncio.Lock()

    @cached_property
    def git(self) -> "Branch":
        from gonogo.workspace.branch import Branch

        state, settings = self._state, self._state.spec.settings.worktree
        return Branch(state.project, state.id, self._scratch, self.protected, settings)

    def sees_branch(self, task: TaskState) -> bool:
        state, inherited = self._state, self._state.spec.inherited
        if task.spec.kind == "gate" or task.is_delegate:
            return False
        if task.spec.isolation:
            return True
        if inherited and inherited.head_commit and not state.applied_commit:
            return True
        # Work that will be built on another branch must be planned on it too.
        if state.spec.settings.worktree.base and any(
            each.apply for each in state.spec.mission.tasks
        ):
            return not state.applied_commit
        if not state.has_unapplied_changes:
            return False
        top = state.top_of(task)
        before = upstream(state.mission_needs, top.id)
        return bool(top.feedback) or any(state.tasks[name].spec.isolation for name in before)

    async def _start_branch(self) -> None:
        async with self._starting:
            if self._state.base_commit is None:
                inherited = self._state.spec.inherited
                head = await self.git.start(inherited.head_commit if inherited else None)
                base = inherited.base_commit if inherited and inherited.head_commit else None
                self._recorder.emit(ev.BranchStarted(base or head, head))

    @asynccontextmanager
    async def workspace(self, task: TaskState) -> AsyncIterator[Workspace]:
        state, root = self._state, None
        if task.on_branch:
            await self._start_branch()
            root, _ = await self.git.checkout(_name(task))
            for path in () if task.has_begun else self._written_in_place():
                replace_file(root / path, content_of(state.project / path))
        sandbox = state.spec.settings.sandbox
        workspace = Workspace(state.project, self._scratch, self.protected, sandbox, root)
        try:
            yield workspace
        finally:
            await workspace.close()

    def _written_in_place(self) -> set[str]:
        """Notes and reports that tasks left in the project; tasks on the branch see them too."""
        inherited = self._state.spec.inherited
        return left_in_place(self._state, inherited.files if inherited else ())

    async def merge(
        self, task: TaskState, prefer: Literal["task"] | None = None
    ) -> "Conflict | None":
        assert task.handoff
        summary = task.handoff.summary.strip()
        message = f"{task.id}: {' '.join(summary.split()):.60}\n\n{summary}"
        merged = await self.git.merge(_name(task), message, self._state.written_by(task), prefer)
        if not isinstance(merged, str):
            return merged
        self._recorder.emit(ev.Merged(task.id, merged))
        return None

    async def release(self, task: TaskState) -> None:
        if task.on_branch and self._state.base_commit:
            await self._recorder.commit()
            if kept := await self.git.release(_name(task), self._written_in_place()):
                note = f"{task.id} left work that is on no branch. Its worktree is kept: {kept}"
                self._recorder.emit(ev.Noted(note, task.id))

    async def unapplied(self) -> tuple[str, str]:
        """The branch's head, and the diff of what it has yet to bring into the project."""
        inherited = self._state.spec.inherited
        if inherited and inherited.head_commit:
            await self._start_branch()
        base, head = self._state.unapplied_since, self._state.head_commit
        return (head, await self.git.diff(base, head)) if base and head else ("", "")

    async def apply(self, task_id: str, commit: str) -> tuple[tuple[str, ...], str]:
        """Applies all up to `commit`, or nothing. Returns the paths in conflict, and their diff."""
        base, project = self._state.unapplied_since, self._state.project
        if base and commit and not await self.git.contains(base, commit):
            changes = await self.git.to_apply(await self._with_own_files(base), commit)
            if not isinstance(changes, tuple):
                yours = [
                    unified(path, await self.git.file_at(base, path), content_of(project / path))
                    for path in changes.paths
                ]
                return changes.paths, f"# Yours\n{''.join(yours)}# The run's\n{changes.diff}"
            await write_files(self._recorder, task_id, project, changes, in_place=True)
            self._recorder.emit(ev.BranchApplied(commit))
        return (), ""

    async def _with_own_files(self, base: str) -> str:
        """A file that the run wrote in place and then edited on the branch is no edit of yours."""
        in_place: dict[str, str | None] = {}
        forked: dict[str, str | None] = {}
        for write in self._state.written:
            if write.in_place:
                in_place[write.path] = write.after
            elif write.path in in_place and write.before == in_place[write.path]:
                forked.setdefault(write.path, write.before)
        if not forked or self._state.applied_commit:
            return base
        changes = [Change(path, await self._recorder.blob(name)) for path, name in forked.items()]
        return await self.git.snapshot(changes, onto=base)


def _name(task: TaskState) -> str:
    return f"{task.id}-{len(task.attempts)}"
