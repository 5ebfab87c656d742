"""A commit of the user's files as they are, made without touching their index, HEAD or stash."""

import os
import shutil
import tempfile
from pathlib import Path

from gonogo.workspace.git import Git, Repository, null_separated
from gonogo.workspace.layout import DEPENDENCIES, LARGE_FILE_BYTES
from gonogo.workspace.protected import Location, Protected

_NEVER_WORK = [f"--exclude={name}" for name in (*DEPENDENCIES, "__pycache__")]


def is_secret(path: str, repository: Repository, protected: Protected) -> bool:
    """For a path from the top of the repository."""
    is_in_project = path.startswith(repository.prefix)
    relative = path.removeprefix(repository.prefix) if is_in_project else None
    return protected.is_secret(Location(repository.top / path, relative))


def snapshot_files(git: Git, repository: Repository, protected: Protected) -> str:
    """HEAD itself, if there is no uncommitted work."""
    head = git.commit_of("HEAD")
    with tempfile.TemporaryDirectory() as folder:
        if (repository.git_dir / "index").exists():
            shutil.copy2(repository.git_dir / "index", folder)
        git = git.using(GIT_INDEX_FILE=Path(folder, "index"))
        edited = git.fields("diff-files", "-z", "--name-only")
        untracked = git.fields("ls-files", "-zo", "--exclude-standard", *_NEVER_WORK)
        paths = dict.fromkeys([*edited, *_work_among(untracked, repository.top)])
        stage(git, [path for path in paths if not is_secret(path, repository, protected)])
        tree = git.text("write-tree")
    if head and tree == git.text("rev-parse", f"{head}^{{tree}}"):
        return head
    return git.commit(tree, "Snapshot uncommitted work\n", *filter(None, [head]))


def stage(git: Git, paths: list[str]) -> None:
    """Makes the index agree with these files, ignored or not."""

    def is_gone(path: str) -> bool:
        real = git.folder / path
        is_plain_folder = real.is_dir() and not real.is_symlink() and not (real / ".git").exists()
        return is_plain_folder or not os.path.lexists(real)

    gone = set(filter(is_gone, paths))
    git.output("update-index", "--force-remove", "-z", "--stdin", stdin=null_separated(gone))
    present = null_separated(path for path in paths if path not in gone)
    git.output("update-index", "--add", "-z", "--stdin", stdin=present)


def _work_among(untracked: list[str], top: Path) -> list[str]:
    """Leaves out virtualenvs, nested repositories and large files."""
    venvs = tuple(p.removesuffix("pyvenv.cfg") for p in untracked if p.endswith("/pyvenv.cfg"))
    return [
        path
        for path in untracked
        if not path.endswith("/")
        and not path.startswith(venvs)
        and not (os.path.isfile(top / path) and os.path.getsize(top / path) > LARGE_FILE_BYTES)
    ]
