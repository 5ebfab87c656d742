"""One task's git worktree.

A record beside it is written last when it is made, and retired first when it is removed. So a
folder with no record holds no work, wherever a crash left it.
"""

import json
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from gonogo.workspace.files import remove_tree, replace_file
from gonogo.workspace.git import Git, Repository
from gonogo.workspace.layout import CACHES, DEPENDENCIES
from gonogo.workspace.snapshot import stage
from gonogo.workspace.survey import stamp_at

_REPLACEABLE = [f"--exclude={name}" for name in (*CACHES, *DEPENDENCIES)]


class Worktree:
    def __init__(self, folder: Path, repository: Repository, git: Git) -> None:
        self.folder, self.root = folder, folder / repository.prefix
        self._main = git
        # Named outright: with its .git file gone, git would look for a repository further up.
        self._registration = repository.common_dir / "worktrees" / folder.name
        self.git = Git(folder, git.env).using(GIT_DIR=self._registration, GIT_WORK_TREE=folder)
        self._prefix = repository.prefix
        self._record = folder.with_name(f"{folder.name}.json")
        self._retired = folder.with_name(f"{folder.name}.released")

    @property
    def is_ready(self) -> bool:
        return self._record.exists() and self.folder.is_dir()

    @property
    def was_released(self) -> bool:
        return self._retired.exists()

    def register(self, commit: str) -> None:
        self.remove()
        self._retired.unlink(missing_ok=True)
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        flags = ("--quiet", "--detach", "--no-checkout")
        self._main.output("worktree", "add", *flags, str(self.folder), commit)

    def fill(self, project: Path, seeds: Collection[str]) -> None:
        self.git.output("reset", "--quiet", "--hard")
        self.root.mkdir(parents=True, exist_ok=True)
        for path in seeds:
            if not os.path.lexists(self.root / path):
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(project / path, self.root / path)

    def mark_ready(self) -> None:
        """Notes what seeding and setup left, which can be made again."""
        made = {path: stamp_at(self.folder / path) for path in self._uncommitted()}
        replace_file(self._record, json.dumps({"start": self.tip(), "made": made}).encode())

    def tip(self) -> str:
        return self.git.text("rev-parse", "--verify", "HEAD")

    def commit(self, paths: list[str], message: str) -> str:
        for lock in self._registration.glob("*.lock"):
            lock.unlink()
        git, tip = self.git, self.tip()
        git.output("read-tree", "--reset", tip)
        stage(git, paths)
        tree = git.text("write-tree")
        if tree != git.text("rev-parse", f"{tip}^{{tree}}"):
            tip = git.commit(tree, message, tip)
            git.output("update-ref", "--no-deref", "HEAD", tip)
        return tip

    def _uncommitted(self) -> list[str]:
        changed = self.git.fields("status", "--porcelain", "-z", "-uno", "--no-renames")
        untracked = self.git.fields("ls-files", "-zo", *_REPLACEABLE)
        return [*(line[3:] for line in changed), *untracked, *self._filled_submodules()]

    def _filled_submodules(self) -> list[str]:
        """Git does not look inside a submodule that was never initialised."""
        if not (self.folder / ".gitmodules").exists():
            return []
        lines = (line for line in self.git.fields("ls-files", "-zs") if line.startswith("160000"))
        paths = (line.partition("\t")[2] for line in lines)
        return [path for path in paths if any((self.folder / path).glob("*"))]

    def holds_nothing_else(self, branches: Collection[str], disposable: Collection[str]) -> bool:
        """Whether all its commits are on these branches and all its files are accounted for."""
        record, tip = json.loads(self._record.read_bytes()), self.tip()
        if tip != record["start"] and not any(self._main.contains(b, tip) for b in branches):
            return False
        made = {path: found and tuple(found) for path, found in record["made"].items()}
        spare = {self._prefix + path for path in disposable}
        return all(
            path in spare or (path in made and made[path] == stamp_at(self.folder / path))
            for path in self._uncommitted()
        )

    def remove(self) -> None:
        if self._record.exists():
            self._record.replace(self._retired)
        # Not `git worktree prune`, which would also drop the user's worktrees on absent disks.
        remove_tree(self._registration)
        remove_tree(self.folder)
