"""Where each task's files are: the project, a view of the run's branch, or a worktree."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from gonogo.engine.gates.gates import Ask
from gonogo.engine.host.task_host import Job
from gonogo.engine.run import Run, TaskFailed
from gonogo.engine.files.writing import content_of, write_files
from gonogo.insight.results import left_in_place
from gonogo.journal import events as ev
from gonogo.journal.state import TaskState
from gonogo.spec.mission.graph import upstream
from gonogo.tools.files.diffs import unified
from gonogo.workspace.files import replace_file
from gonogo.workspace.workspace import Change, Workspace

if TYPE_CHECKING:
    from gonogo.workspace.branch import Branch, Conflict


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
        root, _ = await self.branch.checkout(_name(task))
        if not has_begun(task):
            for path in self._written_in_place():
                replace_file(root / path, content_of(self._state.project / path))
            payload = {"run": self._state.id, "task": task.id, "agent": task.agent}
            if problem := await self._live.hooks.fire(
                "worktree_created", payload | {"root": str(root)}
            ):
                raise TaskFailed(f"a worktree_created hook failed: {problem}")
        return root

    def _written_in_place(self) -> set[str]:
        """Notes and reports that tasks left in the project; tasks on the branch see them too."""
        inherited = self._state.spec.inherited
        return left_in_place(self._state, inherited.files if inherited else ())

    async def merge(self, job: Job) -> None:
        task = job.task
        if task.events(ev.Merged):
            return None
        assert task.handoff
        summary = task.handoff.summary.strip()
        message = f"{task.id}: {' '.join(summary.split()):.60}\n\n{summary}"
        merge = partial(self.branch.merge, _name(task), message, job.written())
        approved = None
        while True:
            async with self._live.activity.holding(self._live.locks["branch"]):
                merged = await merge()
                # A go covers the conflict that it showed, and not one that has arisen since.
                if is_approved := merged == approved:
                    merged = await merge(prefer="task")
                if isinstance(merged, str):
                    return self._live.emit(ev.Merged(task.id, merged))
            decision = None if is_approved else await job.ask(self._conflict_gate(task, merged))
            if not decision or not decision.go:
                raise TaskFailed(f"its changes conflict with the run's; {merged.branch} keeps them")
            approved = merged

    def _conflict_gate(self, task: TaskState, conflict: "Conflict") -> Ask:
        kept = f"{conflict.branch} and {self.branch.name} hold them."
        return Ask(
            task.id,
            "recovery",
            f"{task.id}:{task.attempt}:merge",
            f"{task.id} and an earlier task changed the same lines of "
            f"{', '.join(conflict.paths):.200}. Take {task.id}'s side?",
            (ev.Exhibit("diff", "Both sides", conflict.diff), ev.Exhibit("text", "Kept", kept)),
            f"Take {task.id}'s side",
            "Fail the task",
        )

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
        base, head = self._state.unapplied_since, self._state.head_commit
        return await self.branch.diff(base, head) if base and head else ""

    async def apply(self, task: TaskState) -> None:
        gates = self._live.gates
        for attempt in count(1):
            subject = f"{task.id}:{task.attempt}:apply:{attempt}"
            # After a restart, the answer to an earlier conflict comes before another try.
            if not (gate := gates.latest(subject)):
                paths, diff = await self.try_to_apply(task.id)
                if not paths:
                    return
                prompt = (
                    f"You and the run changed the same lines of {', '.join(paths):.200}. "
                    "Nothing was applied. Settle those lines in your files, then try again."
                )
                shown = (ev.Exhibit("diff", "Both sides", diff),)
                labels = ("Try again", "Leave it on the branch")
                gate = gates.open(Ask(task.id, "recovery", subject, prompt, shown, *labels))
            decision = await gates.decision(gate)
            if not decision or not decision.go:
                raise TaskFailed(f"the changes were not applied; they are on {self.branch.name}")

    async def try_to_apply(self, task_id: str) -> tuple[tuple[str, ...], str]:
        """Applies all of the branch or nothing. Returns the paths in conflict, and their diff."""
        base, head, recorder = (
            self._state.unapplied_since,
            self._state.head_commit,
            self._live.recorder,
        )
        project = self._state.project
        if base and head and base != head:
            changes = await self.branch.to_apply(await self._with_own_files(base), head)
            if not isinstance(changes, tuple):
                yours = [
                    unified(path, await self.branch.file_at(base, path), content_of(project / path))
                    for path in changes.paths
                ]
                return changes.paths, f"# Yours\n{''.join(yours)}# The run's\n{changes.diff}"
            await write_files(recorder, task_id, project, changes, in_place=True)
            self._live.emit(ev.BranchApplied(head))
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
        blob = partial(self._live.recorder.journal.blob, self._state.id)
        changes = [
            Change(path, await blob(name) if name else None) for path, name in forked.items()
        ]
        return await self.branch.snapshot(changes, onto=base)


def has_begun(task: TaskState) -> bool:
    """Until it has, a restart prepares the task again, and its hooks get their say."""
    return bool(task.conversation or task.handoff or task.events(ev.ToolStarted))


def _name(task: TaskState) -> str:
    return f"{task.id}-{task.attempt}"
