"""The run's branch: which tasks see it, their checkouts, and its way into the project."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gonogo.guard.policy import WRITERS, parsed
from gonogo.insight.results import left_in_place
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import RunState, TaskState
from gonogo.spec.agent.contract import Agent
from gonogo.spec.config.settings import WorktreeSettings
from gonogo.spec.mission.graph import upstream
from gonogo.spec.mission.roster import own_denials
from gonogo.spec.places import BUILTIN, Places
from gonogo.spec.text import some
from gonogo.workspace.files import task_folder
from gonogo.workspace.protected import Protected
from gonogo.workspace.threads import discard, finish_discarding, in_thread
from gonogo.workspace.workspace import Workspace

# A run whose agents only read never loads git's side.
if TYPE_CHECKING:
    from gonogo.workspace.git.merging import Conflict
    from gonogo.workspace.run_files import RunFiles

WARM = "warm"
TRIAL = "gonogo-trial-"
"""Starts the name of a checkout that never holds work."""
SPARE = "spare"
DIFFERS_ON_BRANCH = (
    "it differs between the project and the run's branch, "
    'so only a task with isolation = "worktree" can change it'
)


class RunBranch:
    def __init__(self, recorder: Recorder, places: Places) -> None:
        self._recorder, self._state = recorder, recorder.state
        spec = self._state.spec
        self.protected = Protected(places, spec.settings, spec.secret_env, self._written)
        self._scratch = places.scratch(self._state.id)
        self._starting = asyncio.Lock()
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By name, for what the run's tasks do once between them."""

    def _written(self) -> list[str | None]:
        return [each.after for each in self._state.written]

    @cached_property
    def files(self) -> "RunFiles":
        from gonogo.workspace.run_files import RunFiles

        return RunFiles(self._scratch, self.protected)

    def sees_branch(self, task: TaskState) -> bool:
        state, inherited = self._state, self._state.spec.inherited
        if task.spec.prove or task.is_race:
            return False
        if task.spec.kind == "gate" or task.is_delegate:
            return bool(task.starts_from)
        if task.spec.isolation or state.change:
            return True
        if inherited and inherited.head_commit and not state.applied_commit:
            return True
        # Work that will be built on another branch must be planned on it too.
        if state.spec.settings.worktree.base and any(
            each.apply for each in state.spec.mission.tasks
        ):
            return not state.applied_commit
        if not state.has_undecided_changes:
            return False
        top = state.top_of(task)
        before = upstream(state.mission_needs, top.id)
        return bool(top.feedback) or any(state.tasks[name].spec.isolation for name in before)

    async def start(self) -> None:
        async with self._starting:
            if self._state.base_commit is None:
                inherited = self._state.spec.inherited
                if inherited and inherited.head_commit and inherited.base_commit:
                    base, head = inherited.base_commit, inherited.head_commit
                else:
                    named = self._state.spec.settings.worktree.base
                    base = head = await in_thread(partial(self.files.first_commit, named))
                self._recorder.emit(ev.BranchStarted(base, head))
                await self._recorder.commit()

    @asynccontextmanager
    async def workspace(self, task: TaskState) -> AsyncIterator[Workspace]:
        state, name, commit = self._state, _name(task), None
        settings = state.spec.settings
        if empty := None if task.spec.uses_files else await in_thread(lambda: self._empty_commit):
            settings = settings.model_copy(update={"worktree": WorktreeSettings()})
        elif task.on_branch:
            from gonogo.engine.files import upgrade

            await self.start()
            commit = task.starts_from or upgrade.start_of(self._scratch, name) or state.head_commit
        follows = not commit and not only_reads(state, task)
        protected, start = self._protected_from(task), commit or empty
        workspace = Workspace(protected, settings, lambda: self.files, name, start, follows)
        try:
            if commit or task_folder(self._scratch, name).exists():
                checkout = await workspace.open()
            if commit:
                await in_thread(partial(upgrade.adopt, checkout, name, state.written_by(task)))
            if commit and state.change and not task.has_begun:
                await in_thread(checkout.ignore_diff_attributes)
            if commit and not task.has_begun:
                # Notes and reports that tasks left in the project: those on the branch see them.
                inherited = state.spec.inherited
                paths = left_in_place(state, inherited.files if inherited else ())
                prefix = checkout.store.layout.prefix
                await in_thread(partial(checkout.copy_in, [prefix + path for path in paths]))
            yield workspace
        finally:
            await workspace.close()

    @cached_property
    def _empty_commit(self) -> str | None:
        """None where gonogo's own scripts are among the project's files."""
        store = self.files.store
        if BUILTIN.is_relative_to(store.layout.top):
            return None
        return store.commit_files(None, {}, "No files\n")

    @cached_property
    def trial_slots(self) -> asyncio.Semaphore:
        """One at a time, where two runs of the tests could meet in a database or at a port."""
        from gonogo.workspace.sandbox.confine import can_mount

        grants = self._state.spec.settings.sandbox
        is_shared = grants.ports or grants.sockets or grants.caches or not can_mount()
        return asyncio.Semaphore(1 if is_shared else min(os.cpu_count() or 1, 4))

    @asynccontextmanager
    async def throwaway(
        self, name: str, commit: str, layers: Sequence[Path], warms: bool
    ) -> AsyncIterator[Workspace]:
        """What the one that `warms` has compiled, each later one starts with."""
        from gonogo.workspace.sandbox.caches import keep_warm, start_warm

        folder = task_folder(self._scratch, name := f"{TRIAL}{name}")
        discard(folder)
        settings, files = self._state.spec.settings, self.files
        workspace = Workspace(self.protected, settings, lambda: files, name, commit)
        try:
            checkout = await workspace.open(layers)
            await in_thread(partial(start_warm, checkout, self._scratch / WARM))
            yield workspace
            if warms:
                await workspace.close()
                await in_thread(partial(keep_warm, checkout, self._scratch / WARM))
        finally:
            await workspace.close()
            discard(folder)

    def _protected_from(self, task: TaskState) -> Protected:
        """The guard judges a command's words; only the checkout keeps a file from `grep -r`."""
        spec = self._state.spec
        if not (denials := own_denials(task.spec.agent, spec.agents)):
            return self.protected
        rules = spec.settings.permissions
        rules = rules.model_copy(update={"deny": (*rules.deny, *denials)})
        settings = spec.settings.model_copy(update={"permissions": rules})
        return Protected(self.protected.places, settings, spec.secret_env, self._written)

    async def commit(self, task: TaskState, workspace: Workspace) -> str:
        """Of a finished task's changes."""
        checkout = await workspace.open()
        assert task.handoff
        summary = task.handoff.summary.strip()
        message = f"{task.id}: {' '.join(summary.split()):.60}\n\n{summary}"
        commit = await in_thread(partial(checkout.candidate, message))
        if task.is_candidate and task.starts_from:
            await in_thread(partial(checkout.store.pin, task.starts_from, commit))
        return commit

    async def in_place_of(self, merged: str, other: str) -> str:
        """A commit whose merge takes out what `merged` brought, and brings what `other` does."""
        store, message = self.files.store, "Take another attempt\n"
        tree = f"{other}^{{tree}}"
        return await in_thread(lambda: store.commit(tree, store.modes(other), message, merged))

    async def merge(
        self, task: TaskState, commit: str, *, prefer_task: bool = False
    ) -> "Conflict | None":
        from gonogo.workspace.git.merging import merge_candidate

        store, base, head = self.files.store, self._state.base_commit, self._state.head_commit
        assert base and head
        merged = await in_thread(
            partial(merge_candidate, store, head, commit, task.id, prefer_task)
        )
        if not isinstance(merged, str):
            return merged
        if merged != head:
            await in_thread(partial(store.pin, base, merged))
        self._recorder.emit(ev.Merged(task.id, merged))
        return None

    def spare_installs(self, candidate: TaskState) -> Path:
        """Where what it installed waits, unless it is the chosen one."""
        return self._scratch / SPARE / task_folder(self._scratch, _name(candidate)).name

    async def share_installs(self, chosen: TaskState, candidates: list[TaskState]) -> None:
        from gonogo.workspace.checkout.spare_installs import share, take_back

        for each in candidates:
            move = share if each is chosen else take_back
            await in_thread(partial(move, self.spare_installs(each), self.files.layers))

    async def release(self, task: TaskState) -> None:
        """Removes an ended task's checkout, unless it holds work that is nowhere else.

        What a candidate left unfinished waits for the end of its race, and goes if another won.
        """
        made_trials = task.spec.prove or task.is_race
        if made_trials and not any(turn.locked() for turn in self.turns.values()):
            for left_by_a_kill in [*self._scratch.glob(f"tasks/{TRIAL}*")]:
                discard(left_by_a_kill)
        if task.left_commit or not task.is_candidate:
            for each in (*self._state.candidates(task), task):
                await self._release(each, has_lost=each.is_candidate and bool(task.chosen))

    async def _release(self, task: TaskState, *, has_lost: bool) -> None:
        folder = task_folder(self._scratch, _name(task))
        if not folder.exists():
            return None
        await self._recorder.commit()
        is_spent = has_lost or task.left_commit or task.events(ev.Merged)
        if task.spec.isolation and not is_spent and not only_reads(self._state, task):
            checkout = await in_thread(partial(self.files.checkout, _name(task)))
            if paths := await in_thread(checkout.unmerged):
                note = f"{task.id} left work unmerged, in {checkout.root}: {some(paths, 5)}"
                return self._recorder.emit(ev.Noted(note, task.id))
        return discard(folder)

    async def unapplied(self) -> tuple[str, str]:
        """The branch's head, and the diff of what it has yet to bring into the project."""
        inherited = self._state.spec.inherited
        base, head = self._state.unapplied_since, self._state.head_commit
        if not head and inherited and inherited.head_commit:
            await self.start()
            return await self.unapplied()
        if not base or not head:
            return "", ""
        return head, await self.diff(base, head)

    async def examined_text(self, path: str) -> str | None:
        """A file of the change that the run examines, as an agent would see it."""
        taken = self._state.change
        assert taken
        content = await in_thread(lambda: self.files.store.content(taken.commit, path))
        return None if content is None else self._recorder.scrub(content.decode(errors="replace"))

    async def diff(
        self, base: str, head: str, context: int = 3, paths: Collection[str] = ()
    ) -> str:
        def of_paths() -> str:
            store = self.files.store
            return store.diff(base, head, [store.layout.prefix + path for path in paths], context)

        return await in_thread(of_paths)


def is_reader(agent: Agent | None) -> bool:
    return agent is not None and agent.writes_nothing and not agent.on_failure.escalate_to


def drop_spent_installs(recorder: Recorder) -> None:
    """What its tasks installed is large, and of use only while work may go on from the run."""
    state = recorder.state
    scratch = recorder.journal.data / "work" / state.id
    for folder in (scratch, scratch / "tasks"):
        finish_discarding(folder)
    discard(scratch / WARM)
    races = (each for each in state.tasks.values() if state.candidates(each))
    if state.is_done_with or (state.has_ended and all(each.chosen for each in races)):
        discard(scratch / SPARE)
    if state.is_done_with:
        discard(scratch / "installed")
        discard(scratch / "harnesses")


def only_reads(state: RunState, task: TaskState) -> bool:
    """Whether nothing that the task changes could ever leave its checkout."""
    spec = state.spec
    if not task.spec.uses_files or (task.writes is not None and not task.writes):
        return True
    if agent := spec.agents.get(task.spec.agent or ""):
        delegates = (spec.agents.get(each.agent, agent) for each in agent.delegates_to)
        return all(map(is_reader, (agent, *delegates)))
    rules = parsed(state.allow_rules)
    return task.writes is None and not any(rule.tool in WRITERS for rule in rules)


def _name(task: TaskState) -> str:
    return f"{task.id}-{len(task.attempts)}"
