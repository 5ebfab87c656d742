"""The repository that holds a run's commits.

It borrows the user's objects and adds nothing to them, so no push of theirs can publish it. It has
none of their configuration, and holds each file byte for byte: no filter or line ending changes it
on the way in or out.
"""

import json
import os
import re
import stat
import zlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from gonogo.workspace.checkout.layout import Layout, read_if_there
from gonogo.workspace.files import UMASK, bytes_of, file_in, mode_of, replace_file, stamp_at
from gonogo.workspace.git.command import (
    Git,
    GitFailed,
    RecallingGit,
    line_separated,
    null_separated,
)

Entry = tuple[str, str]
"""A path's mode and object id in a commit."""
ABSENT, LINK, SUBMODULE = "000000", "120000", "160000"
GONE: Entry = (ABSENT, "")
UNCONVERTED = "* -text -filter -ident !working-tree-encoding\n"
_CONFIG = """\
[core]
repositoryformatversion = 1
bigFileThreshold = 8m
compression = 1
protectNTFS = false
[extensions]
objectformat = {}
[pack]
# Large files go straight into a pack, each time that they are hashed.
compression = 0
[checkout]
workers = 0
[merge]
directoryRenames = false
"""
USUAL_MODES = {0o666 & ~UMASK: "100644", 0o777 & ~UMASK: "100755", stat.S_IFLNK: LINK}


def git_mode(mode: int) -> str:
    """The nearest that a commit can hold, for a mode as `mode_of` gives it."""
    return USUAL_MODES.get(mode, "100755" if mode & 0o100 else "100644")


def is_large_index(index: Path) -> bool:
    """Of over about 100 files, which take longer to read or write than a process does to start."""
    return (stamp_at(index) or (0, 0))[1] > 8_000


def make_git_folder(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name in ("refs", "objects/pack"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if read_if_there(folder / name) != os.fsencode(content):
            replace_file(folder / name, os.fsencode(content))


class Store:
    """Nothing here moves or is deleted: the journal names the commits that count."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        self.folder, self.layout, self._noting_modes = folder, layout, Lock()
        self.object_format = layout.git.answer("rev-parse", "--show-object-format") or "sha1"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        files: dict[str, str | bytes] = {
            "HEAD": "ref: refs/heads/none\n",
            "config": _CONFIG.format(self.object_format),
            "info/attributes": UNCONVERTED,
            "info/exclude": layout.excludes(),
        }
        # Where a shallow clone's history ends, or once did. Git would look for what came before.
        if ends := {*layout.history_ends(), *read_if_there(folder / "shallow").decode().split()}:
            files["shallow"] = "".join(f"{commit}\n" for commit in sorted(ends))
        make_git_folder(folder, files)
        self._pinned: set[str] = set()

    @cached_property
    def git(self) -> Git:
        env = {k: v for k, v in self.layout.git.env.items() if not k.startswith("GIT_CONFIG_")}
        # Quoted, since a colon would end the path. No file names it, so the project may move.
        lent = "".join(
            json.dumps(str(path), ensure_ascii=False) for path in self.layout.object_stores()[:1]
        )
        alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return Git(self.folder, env | alone).using(
            GIT_DIR=self.folder, GIT_ALTERNATE_OBJECT_DIRECTORIES=lent
        )

    @cached_property
    def recalling_git(self) -> RecallingGit:
        return RecallingGit(self.folder, self.git.env)

    def git_in(self, folder: Path) -> Git:
        return Git(folder, self.git.env).using(GIT_WORK_TREE=folder)

    def modes(self, commit: str | None) -> dict[str, int]:
        """The permissions that a commit cannot hold: all but the usual two."""
        found = json.loads((commit and read_if_there(self.folder / "modes" / commit)) or "{}")
        return dict(found)

    def commit(self, tree: str, modes: Mapping[str, int], message: str, *parents: str) -> str:
        commit = self.git.commit(tree, message, *parents)
        if modes:
            # Two threads that commit the same in one second get one id, and so one draft file.
            with self._noting_modes:
                replace_file(self.folder / "modes" / commit, json.dumps(modes).encode())
        return commit

    def commit_files(
        self,
        parent: str | None,
        files: Mapping[str, Path | None],
        message: str,
        modes: Mapping[str, int] | None = None,
    ) -> str:
        """`parent` with these files in it; itself, if that changes nothing. None deletes."""
        known = self.modes(parent) if modes is None else modes
        unusual = {path: mode for path, mode in known.items() if path not in files}
        present = {path: file for path, file in files.items() if file}
        entries = dict.fromkeys(files, GONE)
        for (path, file), blob in zip(present.items(), self._hashed(present.values()), strict=True):
            mode = mode_of(file) or 0
            entries[path] = git_mode(mode), blob
            if mode not in USUAL_MODES:
                unusual[path] = mode
        before = parent and self.tree_of(parent)
        tree = before if before and not entries else self.tree_with(parent, entries)
        if parent and tree == before and unusual == self.modes(parent):
            return parent
        return self.commit(tree, unusual, message, *filter(None, [parent]))

    def _hashed(self, files: Collection[Path]) -> list[str]:
        with TemporaryDirectory() as folder:
            lines = []
            for number, file in enumerate(files):
                # Git would follow a link, and reads one name from each line.
                stand_in = Path(folder, str(number))
                if file.is_symlink():
                    stand_in.write_bytes(bytes_of(file))
                else:
                    stand_in.symlink_to(file)
                lines.append(bytes(stand_in) + b"\n")
            flags = ("-w", "--no-filters", "--stdin-paths")
            return (
                self.git.text("hash-object", *flags, stdin=b"".join(lines)).split() if lines else []
            )

    def tree_with(self, base: str | None, entries: Mapping[str, Entry]) -> str:
        none = "0" * (64 if self.object_format == "sha256" else 40)
        lines = sorted(f"{mode} {blob or none}\t{path}" for path, (mode, blob) in entries.items())
        with TemporaryDirectory() as folder:
            git = self.git.using(GIT_INDEX_FILE=Path(folder, "index"))
            if base:
                git.output("read-tree", base)
            if lines:
                git.output("update-index", "-z", "--index-info", stdin=null_separated(lines))
            return git.text("write-tree", "--missing-ok")

    def differences(self, old: str, new: str) -> dict[str, tuple[Entry, Entry]]:
        if old == new:
            return {}
        fields = self.recalling_git.fields("diff-tree", "-r", "-z", "--no-renames", old, new)
        found = {}
        for record, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = record.removeprefix(":").split()
            found[path] = (old_mode, old_id), (new_mode, new_id)
        before, after = self.modes(old), self.modes(new)
        chmodded = {path for path, _ in before.items() ^ after.items()} - found.keys()
        return found | {path: (same, same) for path, same in self.entries(new, chmodded).items()}

    def moves(self, old: str, new: str) -> dict[str, str]:
        """The new path of each file that git takes for renamed."""
        fields = self.recalling_git.fields(
            "diff-tree", "-r", "-z", "-M", "--diff-filter=R", old, new
        )
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def entries(self, commit: str, paths: Collection[str]) -> dict[str, Entry]:
        """Those of the paths that are files in the commit."""
        named = ["--", *paths] if len(paths) < 500 else []
        listing = ("--literal-pathspecs", "ls-tree", "-rz", commit, *named)
        lines = (
            line.split("\t", 1) for line in (self.recalling_git.fields(*listing) if paths else ())
        )
        return {path: (head[:6], head.split()[2]) for head, path in lines if path in paths}

    def export(self, commit: str, folder: Path, entries: Mapping[str, Entry]) -> dict[str, Path]:
        """Writes some of a commit's files."""
        files = {
            path: entry for path, entry in entries.items() if entry[0] not in (ABSENT, SUBMODULE)
        }
        if files:
            lines = null_separated(f"{mode} {blob}\t{path}" for path, (mode, blob) in files.items())
            with TemporaryDirectory() as temporary:
                index = Path(temporary, "index")
                self.git.using(GIT_INDEX_FILE=index).output(
                    "update-index", "-z", "--index-info", stdin=lines
                )
                self._write(
                    folder, index, {p: m for p, m in self.modes(commit).items() if p in files}
                )
        return {path: folder / path for path in files}

    def check_out(self, commit: str, folder: Path, index: Path) -> None:
        self.git.using(GIT_INDEX_FILE=index).output("read-tree", commit)
        self._write(folder, index, self.modes(commit))

    def _write(self, folder: Path, index: Path, modes: Mapping[str, int]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        git = self.git_in(folder).using(GIT_INDEX_FILE=index)
        replace(git, is_tethered=is_large_index(index)).output("checkout-index", "-afu")
        for path, mode in modes.items():
            # After a merge, the commit has the last word on whether a file is a program.
            if (file := file_in(folder, path)) and not file.is_symlink():
                is_program = file.stat().st_mode & 0o100
                if bool(is_program) != bool(mode & 0o100):
                    mode = mode | (mode & 0o444) >> 2 if is_program else mode & ~0o111
                file.chmod(mode)

    def diff(self, base: str, head: str, paths: Collection[str] = (), context: int = 3) -> str:
        """With paths from the project."""
        prefix = self.layout.prefix
        flags = (f"-U{context}", "-M", f"--relative={prefix}", base, head, "--", *paths)
        listing = self.recalling_git.output("--literal-pathspecs", "diff-tree", *flags)
        patch = listing.decode(errors="replace")
        before, after = self.modes(base), self.modes(head)
        usual = {kind: mode for mode, kind in USUAL_MODES.items()}
        for path, (old, new) in self.differences(base, head).items() if before != after else ():
            was, now = before.get(path, usual.get(old[0])), after.get(path, usual.get(new[0]))
            is_unusual = path in before or path in after
            if (
                is_unusual
                and now
                and now not in (was, stat.S_IFLNK)
                and (not paths or path in paths)
            ):
                name, was = path.removeprefix(prefix), (was or usual[new[0]]) & 0o777
                patch += (
                    f"diff --git a/{name} b/{name}\nold mode 100{was:03o}\nnew mode 100{now:03o}\n"
                )
        return patch

    def content(self, commit: str, path: str) -> bytes | None:
        """For a path from the project."""
        try:
            return self.recalling_git.read_blob(f"{commit}:{self.layout.prefix}{path}")
        except GitFailed:
            return None

    def blobs(self, names: Collection[str], most_bytes: int) -> dict[str, bytes]:
        """Those that are files here, and no larger."""
        sizes = self.recalling_git.blob_sizes(names)
        small = [name for name, size in sizes.items() if size <= most_bytes]
        return dict(zip(small, self.recalling_git.read_blobs(small), strict=True))

    def tree_of(self, commit: str) -> str:
        own = re.search(r"\0tree (\w+)\n", self._own_header(commit))
        return own[1] if own else self.recalling_git.text("rev-parse", f"{commit}^{{tree}}")

    def parents_of(self, commit: str) -> list[str] | None:
        """None for a commit of the user's."""
        header = self._own_header(commit)
        return re.findall(r"(?m)^parent (\w+)$", header) if header else None

    def _own_header(self, commit: str) -> str:
        """A run has many commits of its own, so git is not started to read one."""
        loose = read_if_there(self.folder / "objects" / commit[:2] / commit[2:])
        return (
            zlib.decompress(loose).partition(b"\n\n")[0].decode(errors="replace") if loose else ""
        )

    def merge_base(self, ours: str, theirs: str) -> str:
        if self.parents_of(theirs) == [ours]:
            return ours
        return self.recalling_git.text("merge-base", ours, theirs)

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.git.answer("merge-base", "--is-ancestor", ancestor, commit) is not None

    def pin(self, base: str, head: str) -> None:
        """Copies every folder and the changed files, since the user's `git gc` may drop them."""
        sides = (side for both in self.differences(base, head).values() for side in both)
        names = {blob for mode, blob in sides if mode not in (ABSENT, SUBMODULE)}
        folders = ("--objects", "--no-object-names", "--filter=blob:none", "--no-walk")
        # To find where two commits meet, git reads one further. A partial clone lacks its folders.
        ends = ("--missing=allow-any", base, f"{base}^@", head)
        names.update(self.git.text("rev-list", *folders, *ends).split())
        # Those that are here already would only be stored twice.
        objects = self.folder / "objects"
        lent = (
            name for name in names - self._pinned if not (objects / name[:2] / name[2:]).exists()
        )
        if wanted := line_separated(sorted(lent)):
            self.git.output("pack-objects", "-q", "--window=0", "objects/pack/pin", stdin=wanted)
        self._pinned |= names
