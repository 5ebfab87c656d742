"""Calling git with no hooks, prompts or signing, and no need for the user's identity."""

import io
import os
import subprocess
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gonogo.workspace.process.run import tethered

OWN_ADDRESS = "gonogo@localhost"
"""Tells gonogo's commits from the user's."""
_CONFIG = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.quotePath=false",
    "submodule.recurse=false",
    "gc.auto=0",
)
_ENVIRONMENT = {
    "GIT_AUTHOR_NAME": "gonogo",
    "GIT_AUTHOR_EMAIL": OWN_ADDRESS,
    "GIT_COMMITTER_NAME": "gonogo",
    "GIT_COMMITTER_EMAIL": OWN_ADDRESS,
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# The rest, such as the GIT_DIR that a git hook inherits, would point us at the wrong repository.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES")
_BLOBS_AT_ONCE = 1000
_MOST_RECALLED_BYTES = 16 * 2**20


class GitFailed(Exception):
    pass


def line_separated(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def null_separated(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str]
    deadline: float | None = None
    """By the monotonic clock. After it, calls raise `subprocess.TimeoutExpired`."""
    is_tethered: bool = False
    """For a long call. A short one is better left to finish than killed while it holds a lock."""

    @classmethod
    def at(cls, folder: Path, env: Mapping[str, str]) -> "Git":
        kept = (name for name in env if not name.startswith("GIT_") or name.startswith(_INHERITED))
        return cls(folder, {name: env[name] for name in kept} | _ENVIRONMENT)

    def using(self, **variables: str | Path) -> "Git":
        return replace(self, env={**self.env, **{k: str(v) for k, v in variables.items()}})

    def attempt(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        argv = ["git", *(word for setting in _CONFIG for word in ("-c", setting)), *args]
        try:
            return subprocess.run(
                tethered(argv) if self.is_tethered else argv,
                cwd=self.folder,
                env=self.env,
                input=stdin,
                capture_output=True,
                start_new_session=True,
                timeout=self.deadline and self.deadline - time.monotonic(),
            )
        except OSError as error:
            return subprocess.CompletedProcess(argv, 127, b"", str(error).encode())

    def output(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip()
            raise GitFailed(f"git {args[0]} failed in {self.folder}: {reason}")
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.output(*args, stdin=stdin)).removesuffix("\n")

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The output of a command that was given -z."""
        return os.fsdecode(self.output(*args, stdin=stdin)).split("\0")[:-1]

    def answer(self, *args: str) -> str | None:
        """The output of a question to which failure means no."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def commit_of(self, revision: str) -> str | None:
        return self.answer(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )

    def files_of(self, trees: Iterable[str]) -> set[tuple[str, str]]:
        """Each object with its path."""
        lines = (line.split("\t", 1) for t in trees for line in self.fields("ls-tree", "-rz", t))
        return {(head.rpartition(" ")[2], path) for head, path in lines}

    def read_blob(self, blob: str) -> bytes:
        return self.output("cat-file", "blob", blob)

    def blob_sizes(self, names: Collection[str]) -> dict[str, int]:
        """Of those that are files here."""
        if not names:
            return {}
        listed = self.text("cat-file", "--batch-check", stdin=line_separated(sorted(names)))
        return {
            row[0]: int(row[2]) for row in map(str.split, listed.split("\n")) if row[1] == "blob"
        }

    def read_blobs(self, blobs: Sequence[str]) -> Iterator[bytes]:
        """In order. They come in batches, so that a long history is never in memory at once."""
        for start in range(0, len(blobs), _BLOBS_AT_ONCE):
            batch = blobs[start : start + _BLOBS_AT_ONCE]
            stream = io.BytesIO(self.output("cat-file", "--batch", stdin=line_separated(batch)))
            for _ in batch:
                size = int(stream.readline().split()[2])
                yield stream.read(size + 1)[:size]

    def write_blob(self, content: bytes) -> str:
        return self.text("hash-object", "-w", "--stdin", stdin=content)

    def commit(self, tree: str, message: str, *parents: str) -> str:
        flags = [word for parent in parents for word in ("-p", parent)]
        text = message.replace("\0", "").encode(errors="replace")
        return self.text("commit-tree", "--no-gpg-sign", *flags, tree, stdin=text)


@dataclass(frozen=True)
class RecallingGit(Git):
    """Only for questions about objects that are named by id, whose answers never change."""

    _answers: dict[tuple[tuple[str, ...], bytes], bytes] = field(default_factory=dict, init=False)

    def output(self, *args: str, stdin: bytes = b"") -> bytes:
        if (answer := self._answers.get((args, stdin))) is None:
            answer = super().output(*args, stdin=stdin)
            # An object that is missing now may be written later.
            if b" missing\n" not in answer:
                self._answers[args, stdin] = answer
            if sum(map(len, [*self._answers.values()])) > _MOST_RECALLED_BYTES:
                self._answers.clear()
        return answer


@dataclass(frozen=True)
class Repository:
    prefix: str
    """From the top to the folder that was asked about: empty, or ending in a slash."""
    git_dir: Path
    common_dir: Path
    """What all worktrees share: objects, branches and configuration."""

    @classmethod
    def around(cls, git: Git) -> "Repository":
        flags = ("--show-toplevel", "--show-prefix", "--absolute-git-dir", "--git-common-dir")
        top, prefix, git_dir, common_dir = git.text("rev-parse", *flags).rsplit("\n", 3)
        if prefix and Path.home().resolve().is_relative_to(top):
            raise GitFailed(f"the repository at {top} holds your whole home folder")
        if prefix and git.answer("check-ignore", "-q", str(git.folder)) is not None:
            raise GitFailed(f"the repository at {top} ignores this folder")
        return cls(prefix, Path(git_dir), (git.folder / common_dir).resolve())
