"""Where a task's files are, which of them git ignores, and which are only by-products."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from gonogo.workspace.git import Git, GitFailed, Repository, null_separated

CACHES = frozenset(
    """
    __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .cache .vite .next
    .nuxt .svelte-kit .turbo .parcel-cache .angular .gradle .nyc_output .eslintcache .coverage
    .DS_Store
    """.split()  # noqa: SIM905
)
DEPENDENCIES = frozenset({"node_modules", ".venv"})
BUILD_OUTPUT = frozenset({"build", "dist", "out", "target", "_build", "coverage", "htmlcov"})
LARGE_FILE_BYTES = 32 * 1024 * 1024
ANY_NAME = "\x01"
"""A name in a folder that only a pattern for all of that folder matches."""


def holds_dependencies(name: str, contents: Collection[str]) -> bool:
    return name in DEPENDENCIES or "pyvenv.cfg" in contents or "conda-meta" in contents


@dataclass(frozen=True)
class Layout:
    """A project may be one folder of a repository, so paths here start at the repository's top."""

    top: Path
    """The top of the user's own files."""
    source: Path
    """The top of the task's files: the same folder, or a worktree."""
    prefix: str
    repository: Repository | None
    git: Git

    @classmethod
    def find(cls, project: Path, root: Path, git: Git, scratch: Path) -> "Layout":
        try:
            repository = Repository.around(git)
        except GitFailed:
            # An empty repository elsewhere lets git read the folder's .gitignore files for us.
            git = git.using(GIT_DIR=scratch / "ignores", GIT_WORK_TREE=root)
            git.attempt("init", "-q", "--template=")
            return cls(project, root, "", None, git)
        depth = repository.prefix.count("/")
        top = project.parents[depth - 1] if depth else project
        return cls(top, repository.top, repository.prefix, repository, git)

    def ignored_in(self, top: Path) -> set[str]:
        """Ignored files and folders, without what is inside those folders."""
        git = Git(top / self.prefix, self.git.env)
        done = git.attempt("ls-files", "-zoi", "--exclude-standard", "--directory", "--full-name")
        return {path.rstrip("/") for path in os.fsdecode(done.stdout).split("\0")[:-1]}

    def would_ignore(self, paths: Collection[str]) -> set[str]:
        """Which of these new files are by-products."""
        if not paths:
            return set()
        listed = null_separated(f"./{path}" for path in paths)
        git = Git(self.source, self.git.env)
        done = git.attempt("check-ignore", "-z", "--no-index", "--stdin", stdin=listed)
        ignored = {path[2:] for path in os.fsdecode(done.stdout).split("\0")[:-1]}
        if self.repository is None:
            ignored.update(filter(_is_build_output, paths))
        return ignored

    def tracked_beside_project(self) -> list[str]:
        if not self.prefix:
            return []
        tracked = Git(self.source, self.git.env).fields("ls-files", "-z")
        return [path for path in tracked if not path.startswith(self.prefix)]


def _is_build_output(path: str) -> bool:
    return any(name in BUILD_OUTPUT or name.endswith(".egg-info") for name in path.split("/")[:-1])
