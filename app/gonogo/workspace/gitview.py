"""A stand-in git directory for a private copy.

It has the task's HEAD, index and refs, and reads the real objects. It has none of the real
configuration, which can hold tokens and name programs, and writing to it changes nothing real.
"""

import json
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from gonogo.workspace.files import remove_tree
from gonogo.workspace.git import Git, Repository, null_separated

_KEPT_SETTINGS = (
    r"^(core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|sparsecheckout(cone)?)"
    r"|extensions\.objectformat|user\.(name|email))$"
)
# Copies have other inodes and change times than the index recorded, but the same size and mtime.
# A submodule's own git directory is absent, and git would stop at the first that it looks into.
_CONFIG = """\
[core]
repositoryformatversion = 1
checkstat = minimal
trustctime = false
[diff]
ignoreSubmodules = all
"""


class GitView:
    def __init__(self, git: Git, repository: Repository, copy: Path) -> None:
        self._git, self._repository, self._copy = git, repository, copy
        self.folder = copy / ".git"
        self._config = _CONFIG
        settings = git.answer("config", "-z", "--get-regexp", _KEPT_SETTINGS) or ""
        for setting in settings.split("\0")[:-1]:
            key, _, value = setting.partition("\n")
            section, name = key.split(".")
            text = " ".join(value.replace("\\", "").replace('"', "").split()) or "true"
            self._config += f'[{section}]\n{name} = "{text}"\n'
        # What .gitmodules says of a submodule wins over the general setting.
        listing = ("-f", str(repository.top / ".gitmodules"), "--name-only")
        for key in (
            git.answer("config", *listing, "--get-regexp", r"\.ignore$") or ""
        ).splitlines():
            name = json.dumps(key.partition(".")[2].removesuffix(".ignore"), ensure_ascii=False)
            self._config += f"[submodule {name}]\nignore = all\n"
        own = git.answer("config", "--type=path", "core.excludesFile")
        user_config = Path(git.env.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self._excludes = (
            repository.common_dir / "info/exclude",
            Path(own) if own else user_config / "git/ignore",
        )

    def object_stores(self) -> list[Path]:
        objects = self._repository.common_dir / "objects"
        alternates = os.fsdecode(_read(objects / "info/alternates")).splitlines()
        return [objects, *((objects / line).resolve() for line in alternates if line)]

    def refresh(self, secrets: Collection[str], *, mounts: bool) -> None:
        """With `mounts`, the caller mounts the first object store on `objects`."""
        git, real = self._git, self._repository
        branch = git.answer("symbolic-ref", "-q", "HEAD")
        refs = git.answer("show-ref")
        files = {
            "HEAD": f"ref: {branch}\n" if branch else f"{git.commit_of('HEAD')}\n",
            "packed-refs": f"{refs}\n" if refs else "",
            "config": self._config,
            "info/exclude": os.fsdecode(b"\n".join(map(_read, self._excludes))),
            "objects/info/alternates": "" if mounts else f"{self.object_stores()[0]}\n",
        }
        remove_tree(self.folder)
        for folder in ("refs", "info", "objects/info"):
            (self.folder / folder).mkdir(parents=True)
        for name, text in files.items():
            (self.folder / name).write_bytes(os.fsencode(text))
        kept = [real.git_dir / "index", real.common_dir / "shallow"]
        for path in filter(Path.exists, [*kept, *real.git_dir.glob("sharedindex.*")]):
            shutil.copy2(path, self.folder)
        if secrets:
            self._hide(secrets)

    def _hide(self, secrets: Collection[str]) -> None:
        """A tracked secret is not in the copy, and `git diff` would print it as a deletion."""
        objects = self.object_stores()[0]
        git = Git(self._copy.parent, self._git.env).using(
            GIT_WORK_TREE=self._copy,
            GIT_DIR=self.folder,
            GIT_OBJECT_DIRECTORY=objects,
            GIT_LITERAL_PATHSPECS="1",
        )
        if tracked := git.fields("ls-files", "-z", "--", *secrets):
            flags = ("--skip-worktree", "-z", "--stdin")
            git.attempt("update-index", *flags, stdin=null_separated(tracked))


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
