"""The run's branch, the worktrees cut from it, and the way back to the user's files."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from gonogo.spec.config.settings import WorktreeSettings
from gonogo.spec.globs import matches
from gonogo.spec.problems import BadInput
from gonogo.workspace.files import digest, replace_file
from gonogo.workspace.git import Git, GitFailed, Repository
from gonogo.workspace.merging import merge_commits, merge_onto_files, tree_with
from gonogo.workspace.processes import Change, run_process, shell
from gonogo.workspace.protected import Protected, looks_like_credential
from gonogo.workspace.snapshot import is_secret, snapshot_files
from gonogo.workspace.threads import in_thread
from gonogo.workspace.worktree import Worktree

__all__ = ["Branch", "Conflict", "GitFailed", "check_repository"]

_OLDEST_GIT = (2, 30)
_SETUP_TIMEOUT_S = 1800


@dataclass(frozen=True)
class Conflict:
    paths: tuple[str, ...]
    diff: str
    branch: str
    """Holds the side that was not taken."""


async def check_repository(project: Path, settings: WorktreeSettings) -> None:
    await in_thread(partial(_check_repository, project, settings))


def _check_repository(project: Path, settings: WorktreeSettings) -> None:
    git = Git.at(project, {k: v for k, v in os.environ.items() if not looks_like_credential(k, v)})
    version = tuple(map(int, re.findall(r"\d+", git.answer("version") or "")[:2]))
    if version < _OLDEST_GIT:
        found = f"git {version[0]}.{version[1]} is too old" if version else "git is not installed"
        raise BadInput(f"This mission uses git worktrees, but {found}. Install git 2.30 or later.")
    try:
        Repository.around(git)
    except GitFailed as failure:
        is_absent = not any((folder / ".git").exists() for folder in (project, *project.parents))
        advice = "Run `git init` here; no commit is needed." if is_absent else "git says why:"
        raise BadInput(
            "This mission uses git worktrees, and this folder is not in a git repository that it "
            f"can use. {advice}\n{failure}",
            project,
        ) from failure
    if settings.base and not _is_current(git, settings.base) and not git.commit_of(settings.base):
        raise BadInput(
            f'[worktree] base is "{settings.base}", which is not a branch or commit here. '
            "Create it, or change the setting.",
            project,
        )
    if git.commit_of("refs/heads/gonogo"):
        raise BadInput(
            'A branch named "gonogo" stops git from making gonogo/<run> branches. '
            "Rename it with `git branch -m gonogo NEW_NAME`.",
            project,
        )


def _is_current(git: Git, branch: str) -> bool:
    return branch == "HEAD" or git.answer("symbolic-ref", "-q", "HEAD") == f"refs/heads/{branch}"


class Branch:
    """Every operation can be repeated after a crash at any point in it."""

    def __init__(
        self,
        project: Path,
        run_id: str,
        scratch: Path,
        protected: Protected,
        settings: WorktreeSettings,
    ) -> None:
        self.name = f"gonogo/{run_id}"
        self._project, self._run_id, self._scratch = project, run_id, scratch
        self._protected, self._settings = protected, settings
        self._shared = asyncio.Lock()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._is_swept = False

    @cached_property
    def _repository(self) -> Repository:
        return Repository.around(Git.at(self._project, self._protected.environment()))

    @cached_property
    def _git(self) -> Git:
        return Git.at(self._repository.top, self._protected.environment())

    def _head(self) -> str:
        return self._git.text("rev-parse", "--verify", f"refs/heads/{self.name}")

    def _move(self, branch: str, commit: str | None) -> None:
        # A run has one engine, so a lock on its refs is one that a crash left.
        (self._repository.common_dir / f"refs/heads/{branch}.lock").unlink(missing_ok=True)
        ref = f"refs/heads/{branch}"
        self._git.output("update-ref", *((ref, commit) if commit else ("-d", ref)))

    def _worktree(self, name: str) -> Worktree:
        words = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:40]
        folder = f"{self._run_id}-{words}-{digest(name.encode(errors='replace'))[:8]}"
        return Worktree(self._scratch.resolve() / "trees" / folder, self._repository, self._git)

    def _worktrees(self) -> list[Worktree]:
        trees = self._scratch.resolve() / "trees"
        names = {re.sub(r"\.(json|released)$", "", path.name) for path in trees.glob("[!.]*")}
        return [Worktree(trees / name, self._repository, self._git) for name in sorted(names)]

    def _sweep(self) -> None:
        """One half-made registration is enough to break every `git worktree` command."""
        if not self._is_swept:
            for worktree in self._worktrees():
                if worktree.folder.is_dir() and not worktree.is_ready:
                    worktree.remove()
            self._is_swept = True

    async def start(self, inherited_head: str | None = None) -> str:
        """Returns the branch's first commit."""

        def work() -> str:
            git, base, record = self._git, self._settings.base, self._scratch / "first-commit"
            existing = git.commit_of(f"refs/heads/{self.name}")
            if not record.exists():
                chosen = git.commit_of(base) if base and not _is_current(git, base) else None
                first = existing or inherited_head or chosen
                first = first or snapshot_files(git, self._repository, self._protected)
                replace_file(record, first.encode())
            if not existing:
                self._move(self.name, record.read_text())
            return record.read_text()

        async with self._shared:
            return await in_thread(work)

    async def checkout(self, name: str, commit: str | None = None) -> tuple[Path, bool]:
        """A task's worktree, as the `root` of its workspace, and whether it is new."""
        async with self._turns[name]:
            async with self._shared:
                await in_thread(self._sweep)
                worktree = self._worktree(name)
                if worktree.is_ready:
                    # The project may have moved since.
                    folder = str(worktree.folder)
                    await in_thread(partial(self._git.attempt, "worktree", "repair", folder))
                    return worktree.root, False
                await in_thread(lambda: worktree.register(commit or self._head()))
            try:
                await in_thread(lambda: worktree.fill(self._project, self._seeds()))
                await self._set_up(worktree.root)
                await in_thread(worktree.mark_ready)
            finally:
                if not worktree.is_ready:
                    async with self._shared:
                        await in_thread(worktree.remove)
            return worktree.root, True

    def _seeds(self) -> list[str]:
        if not self._settings.copied:
            return []
        untracked = Git(self._project, self._git.env).fields("ls-files", "-zo")
        named = (self._project / p for p in untracked if matches(p, self._settings.copied))
        return [
            str(path.relative_to(self._project))
            for path in named
            if path.is_file() and not any(map(path.is_relative_to, self._protected.own_paths))
        ]

    async def _set_up(self, root: Path) -> None:
        if command := self._settings.setup:
            env = self._protected.environment()
            result = await run_process(
                shell(command), cwd=root, env=env, timeout_s=_SETUP_TIMEOUT_S
            )
            if result.exit_code != 0:
                end = "timed out" if result.exit_code is None else f"exited {result.exit_code}"
                raise GitFailed(f"[worktree] setup `{command}` {end}:\n{result.output[-4000:]}")

    async def merge(
        self, name: str, message: str, paths: Collection[str], prefer: Literal["task"] | None = None
    ) -> str | Conflict:
        """Commits `paths` in the task's worktree, merges that, and returns the new head."""
        async with self._turns[name], self._shared:
            return await in_thread(partial(self._merge, name, message, paths, prefer == "task"))

    def _merge(
        self, name: str, message: str, paths: Collection[str], prefer_task: bool
    ) -> str | Conflict:
        git, repository, worktree = self._git, self._repository, self._worktree(name)
        head, side = self._head(), _side_branch(worktree)
        kept = git.commit_of(f"refs/heads/{side}")
        if worktree.is_ready:
            full = (repository.prefix + path for path in paths)
            public = [path for path in full if not is_secret(path, repository, self._protected)]
            tip = worktree.commit(public, message)
        elif worktree.was_released:
            tip = kept or head
        else:
            raise GitFailed(f'The worktree of "{name}" is missing from {worktree.folder}.')
        if git.contains(tip, head):
            head = tip
        elif not git.contains(head, tip):
            tree = merge_commits(git, head, tip, prefer_theirs=prefer_task)
            if isinstance(tree, list):
                self._move(side, tip)
                conflicts = tuple(path.removeprefix(repository.prefix) for path in tree)
                base = git.text("merge-base", head, tip)
                ours, theirs = (self._diff(base, end, conflicts) for end in (head, tip))
                return Conflict(conflicts, f"# On {self.name}\n{ours}# On {side}\n{theirs}", side)
            head = git.commit(tree, f"Merge {name}\n", head, tip)
        self._move(self.name, head)
        if kept:
            with suppress(GitFailed):
                self._move(side, None)
        return head

    async def release(self, name: str, disposable: Collection[str] = ()) -> Path | None:
        """Removes a worktree, or returns its path if anything in it is unaccounted for."""
        async with self._turns[name], self._shared:
            return await in_thread(lambda: self._release(self._worktree(name), disposable))

    def _release(self, worktree: Worktree, disposable: Collection[str]) -> Path | None:
        branches = [f"refs/heads/{branch}" for branch in (self.name, _side_branch(worktree))]
        with suppress(GitFailed, OSError, ValueError):
            if not worktree.is_ready or worktree.holds_nothing_else(branches, disposable):
                worktree.remove()
                return None
        return worktree.folder

    async def delete(self) -> list[Path]:
        """Removes the worktrees that are safe to remove, and returns the rest. Branches stay."""

        def work() -> list[Path]:
            folders = [path for path in self._scratch.glob("trees/*") if path.is_dir()]
            try:
                worktrees = self._worktrees() if folders else []
            except GitFailed:
                return folders
            return [path for each in worktrees if (path := self._release(each, ()))]

        async with self._shared:
            return await in_thread(work)

    async def snapshot(self, changes: Sequence[Change], onto: str | None = None) -> str:
        """A commit of `onto`, or of the branch's head, plus these changes. No branch moves."""

        def work() -> str:
            git, head, entries = self._git, onto or self._head(), {}
            for change in changes:
                path = self._repository.prefix + change.path
                if change.content is None:
                    entries[path] = "000000", "0" * len(head)
                    continue
                flags = ("-w", "--stdin", f"--path={path}")
                listed = git.text("--literal-pathspecs", "ls-tree", head, "--", path)
                mode = int(listed[:6] or "644", 8) if change.mode is None else change.mode
                blob = git.text("hash-object", *flags, stdin=change.content)
                entries[path] = "100755" if mode & 0o100 else "100644", blob
            return git.commit(tree_with(git, head, entries), "Snapshot a task's work\n", head)

        return await in_thread(work)

    async def contains(self, commit: str, ancestor: str) -> bool:
        return await in_thread(partial(self._git.contains, commit, ancestor))

    async def file_at(self, commit: str, path: str) -> bytes | None:
        with suppress(GitFailed):
            name = f"{commit}:{self._repository.prefix}{path}"
            return await in_thread(partial(self._git.output, "cat-file", "--filters", name))
        return None

    async def diff(self, base: str, head: str) -> str:
        return await in_thread(partial(self._diff, base, head, ()))

    def _diff(self, base: str, head: str, paths: Collection[str]) -> str:
        git = Git(self._project, self._git.env).using(GIT_LITERAL_PATHSPECS="1")
        patch = git.output("diff-tree", "-p", "-M", "--relative", base, head, "--", *paths)
        return patch.decode(errors="replace")

    async def to_apply(self, base: str, head: str) -> tuple[Change, ...] | Conflict:
        """What brings the run's changes, and only those, into the user's files as they are now."""

        def work() -> tuple[Change, ...] | Conflict:
            changes, conflicts = merge_onto_files(self._git, self._repository.prefix, base, head)
            if conflicts:
                return Conflict(tuple(conflicts), self._diff(base, head, conflicts), self.name)
            return tuple(changes)

        return await in_thread(work)


def _side_branch(worktree: Worktree) -> str:
    return f"gonogo/{worktree.folder.name}"
