"""One task's files, which its tools and its commands share until it ends.

It starts from one of the run's commits or, for a task in place, from the user's files. A record
beside it is written last, so a folder without one holds no work, wherever a crash left it. All
methods block, and belong in a thread.
"""

import json
import os
import re
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gonogo.workspace.checkout.inventory import Inventory
from gonogo.workspace.checkout.layout import CACHES, holds_dependencies, is_build_output, is_cache
from gonogo.workspace.checkout.own_git import make_own_git
from gonogo.workspace.files import (
    Stamp,
    are_same,
    copy_as_it_is,
    copy_file,
    entries_of,
    file_in,
    make_way,
    remove_tree,
    stamp,
    stamp_at,
    stamps_in,
)
from gonogo.workspace.git.command import null_separated
from gonogo.workspace.git.store import Store

# Where a file's last agreed version is: in one of these, or the user's file with this stamp.
COMMIT, KEPT = "commit", "kept"
Origin = str | Stamp


@dataclass(frozen=True)
class Difference:
    path: str
    """From the project."""
    old: Path | None
    new: Path | None
    is_ignored: bool = False
    problem: str = ""
    """Why it cannot leave the checkout, whatever the rules say."""
    changed_ns: int = 0


class Checkout:
    def __init__(self, folder: Path, store: Store) -> None:
        self.folder, self.store, self._layout = folder, store, store.layout
        self.tree = folder / "tree" / (store.layout.top.name or "project")
        self._record = folder / "record.jsonl"
        self.commit: str | None = None
        self.lent: dict[str, Path] = {}
        self._stamps: dict[str, Stamp] = {}
        self._origins: dict[str, Origin] = {}
        self._extras: set[str] = set()
        # A line that a kill cut short has no end, and is passed over.
        for line in self._record.read_text().split("\n")[:-1] if self.is_ready else ():
            with suppress(ValueError):
                self._take_note(**json.loads(line))

    @property
    def root(self) -> Path:
        return self.tree / self._layout.prefix

    @property
    def is_ready(self) -> bool:
        return self._record.exists()

    def _take_note(
        self,
        stamps: dict[str, Stamp | None],
        origins: dict[str, Origin],
        extras: Collection[str] = (),
        start: tuple[str | None, str, list[str]] | None = None,
    ) -> None:
        for path, found in stamps.items():
            if found:
                self._stamps[path] = tuple(found)
            else:
                self._stamps.pop(path, None)
        self._origins |= {p: o if isinstance(o, str) else tuple(o) for p, o in origins.items()}
        self._extras.update(extras)
        if start:
            # The project may have moved, or been renamed, since.
            self.commit, self.tree = start[0], self.tree.with_name(start[1])
            self.lent = {path: self._layout.top / path for path in start[2]}

    def _note(
        self, paths: Iterable[str], origins: dict[str, Origin], extras: Collection[str] = ()
    ) -> None:
        stamps = stamps_in(self.tree, paths)
        self._take_note(stamps, origins, extras)
        if stamps and self.is_ready:
            with self._record.open("a") as record:
                record.write(
                    f"\n{json.dumps({'stamps': stamps, 'origins': origins, 'extras': [*extras]})}\n"
                )

    def fill(self, commit: str | None, inventory: Inventory) -> None:
        remove_tree(self.folder)
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.mkdir(parents=True)
        self.commit, wanted = commit, inventory.extras | ({} if commit else inventory.files)
        if commit:
            (self.tree / ".git").mkdir()
            self.store.check_out(commit, self.tree, self.tree / ".git/index")
            for path in inventory.secrets:
                if os.path.realpath((self.tree / path).parent) == str((self.tree / path).parent):
                    remove_tree(self.tree / path)
            # What was built from the user's files must not pass for what these would build.
            wanted = {path: found for path, found in wanted.items() if not is_build_output(path)}
        made: dict[str, bool] = {}
        for path in (*inventory.empty_folders, *inventory.lent, *wanted):
            folder, target = path.rpartition("/")[0], f"{self.tree}/{path}"
            if folder not in made:
                made[folder] = _make_folder(self.tree / folder)
            # The commit may have put a file or a link in its way, and the user may have removed it.
            if not made[folder] or (commit and file_in(self.tree, path)):
                continue
            if path in inventory.lent:
                self.lent[path] = inventory.lent[path]
            elif path not in wanted:
                os.makedirs(target, exist_ok=True)
            else:
                with suppress(FileNotFoundError, PermissionError, FileExistsError):
                    self._origins[path] = copy_as_it_is(f"{self._layout.top}/{path}", target)
        self._extras = inventory.extras.keys() & self._origins.keys()
        make_own_git(self.tree, self.store, commit, inventory.secrets)
        with suppress(FileNotFoundError):
            shutil.copy2(self.tree / ".git/index", self.folder)

    def git_variables(self, top: Path) -> dict[str, str]:
        """For git to look at files that commands can write, without obeying what they wrote."""
        git = self.store.git_in(top)
        git = git.using(GIT_INDEX_FILE=self.folder / "index") if top == self.tree else git
        return {name: value for name, value in git.env.items() if name.startswith("GIT_")}

    def mark_ready(self) -> None:
        """What is here now is where the task starts."""
        self._stamps = self._scan(self._tracked_folders())
        start = (self.commit, self.tree.name, [*self.lent])
        note = {"stamps": self._stamps, "origins": self._origins, "extras": [*self._extras]}
        draft = self._record.with_suffix(".new")
        draft.write_text(json.dumps(note | {"start": start}) + "\n")
        draft.replace(self._record)

    def _tracked_folders(self) -> set[str]:
        listing = ("ls-tree", "-rdz", "--name-only", self.commit or "")
        return _folders_of(self._origins) | set(
            self.store.git.fields(*listing) if self.commit else ()
        )

    def follow(self, inventory: Inventory) -> None:
        """Takes in what has changed in the user's files, unless a command has changed it too."""
        wanted = inventory.files | inventory.extras
        known = {path: origin for path, origin in self._origins.items() if path in self._stamps}

        def is_free(path: str) -> bool:
            file = file_in(self.tree, path)
            return path in inventory.extras or (file and stamp_at(file)) == self._stamps.get(path)

        stale = set(filter(is_free, {path for path, _ in known.items() ^ wanted.items()}))
        self.copy_in(stale, inventory.extras.keys() & stale, gone=stale - wanted.keys())

    def copy_in(
        self, paths: Collection[str], extras: Collection[str] = (), gone: Collection[str] = ()
    ) -> None:
        """Makes these paths as the user has them."""
        origins: dict[str, Origin] = {}
        for file in filter(None, (file_in(self.tree, path) for path in paths)):
            file.unlink()
        for path in paths:
            if path not in gone and (source := file_in(self._layout.top, path)):
                origins[path] = stamp_at(source) or ()
                copy_file(source, make_way(self.tree, path))
        self._note(paths, origins, extras)

    def _scan(self, tracked_folders: Collection[str]) -> dict[str, Stamp]:
        found: dict[str, Stamp] = {}
        pending = [("", _opened(str(self.tree)))]
        while pending:
            folder, entries = pending.pop()
            for name, entry in entries.items():
                path = folder + name
                if name == ".git" or path in self.lent:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    inner = _opened(entry.path)
                    is_apart = is_cache(name, inner) or holds_dependencies(name, inner)
                    if not is_apart or path in tracked_folders:
                        pending.append((f"{path}/", inner))
                elif entry.is_file(follow_symlinks=False) or entry.is_symlink():
                    with suppress(FileNotFoundError):
                        found[path] = stamp(entry.stat(follow_symlinks=False))
        return found

    def differences(self) -> list[Difference]:
        """From the last agreed versions. The `old` files last until the next call."""
        now, top = self._scan(_folders_of(self._stamps)), self._layout.top
        paths = {path for path, _ in now.items() ^ self._stamps.items()}
        new = {path for path in paths if path not in self._stamps}
        paths -= {path for path in new if self._is_by_product(path)}
        ignored = self.ignored(new & paths) | (self._extras & paths)
        olds, found, same = self._originals(paths), [], {}
        for path in sorted(paths):
            origin, file, problem = self._origins.get(path), self.tree / path, ""
            old, users = olds.get(path), file_in(top, path)
            if path in new and (path in ignored or not self.commit):
                old, origin = users, None if path in ignored else ()
            if isinstance(origin, tuple) and origin != ((users and stamp_at(users)) or ()):
                problem = "it has also changed outside the task, in the meantime"
            elif re.search("[\ud800-\udfff]", path):
                problem = "its name is not valid UTF-8"
            if path in now and not now[path][0] & stat.S_IRUSR:
                file.chmod(now[path][0] | stat.S_IRUSR)
            if not are_same(old, newer := file if path in now else None):
                # A deletion is as late as the last change to its folder.
                stamps = (stamp_at(each) for each in (file, *file.parents))
                changed_ns = next(filter(None, stamps))[-1]
                found.append(
                    Difference(
                        self._layout.in_project(path),
                        old,
                        newer,
                        path in ignored,
                        problem,
                        changed_ns,
                    )
                )
            else:
                same[path] = old
        self._note_as(same, ignored & same.keys())
        return found + [
            Difference(self._layout.in_project(path), real, None, problem="it is too large to move")
            for path, real in self.lent.items()
            if real.is_file()
            and not os.path.lexists(self.tree / path)
            and (self.folder / "lent").exists()
        ]

    def _is_by_product(self, path: str) -> bool:
        file = self.tree / path
        return file.name in CACHES or (file.is_symlink() and file.readlink() in self.lent.values())

    def ignored(self, paths: Collection[str]) -> set[str]:
        if not paths:
            return set()
        listed = null_separated(f"./{path}" for path in paths)
        done = self.store.git_in(self.tree).attempt(
            "check-ignore", "-z", "--no-index", "--stdin", stdin=listed
        )
        ignored = {path[2:] for path in os.fsdecode(done.stdout).split("\0")[:-1]}
        return ignored | {
            path for path in paths if not self._layout.repository and is_build_output(path)
        }

    def _originals(self, paths: Collection[str]) -> dict[str, Path | None]:
        origins = {path: self._origins.get(path, COMMIT) for path in paths if path in self._stamps}
        found = {
            path: file_in(self.folder / KEPT if origin == KEPT else self._layout.top, path)
            for path, origin in origins.items()
            if origin != COMMIT
        }
        remove_tree(self.folder / "old")
        if self.commit:
            entries = self.store.entries(self.commit, origins.keys() - found.keys())
            found |= self.store.export(self.commit, self.folder / "old", entries)
        return found

    def agree(self, paths: Collection[str], *, is_with_user: bool) -> None:
        """These paths from the project are now as the user has them, or else are kept here."""
        origins: dict[str, Origin] = {}
        for path in (self._layout.prefix + each for each in paths):
            if is_with_user:
                origins[path] = stamp_at(self._layout.top / path) or ()
                continue
            origins[path] = KEPT
            (self.folder / KEPT).mkdir(exist_ok=True)
            if file := file_in(self.tree, path):
                copy_file(file, self.folder / "draft")
                (self.folder / "draft").rename(make_way(self.folder / KEPT, path))
        self._note(origins, origins)

    def revert(self, differences: Collection[Difference]) -> None:
        paths = {os.path.normpath(self._layout.prefix + each.path): each for each in differences}
        for path, each in sorted(paths.items(), key=lambda pair: pair[1].old is not None):
            if each.new:
                each.new.unlink(missing_ok=True)
            if each.old and path not in self.lent:
                copy_file(each.old, make_way(self.tree, path))
        restored = {p: each.old for p, each in paths.items() if p not in self.lent}
        self._note_as(restored, [p for p in restored if paths[p].is_ignored])

    def _note_as(self, olds: dict[str, Path | None], extras: Collection[str]) -> None:
        """These paths now hold what their old files do."""
        users = {path: old for path, old in olds.items() if old == self._layout.top / path}
        self._note(olds, {path: stamp_at(old) or () for path, old in users.items() if old}, extras)

    def _kept(self) -> dict[str, Path | None]:
        paths = (path for path, origin in self._origins.items() if origin == KEPT)
        return {path: self.folder / KEPT / path if path in self._stamps else None for path in paths}

    def candidate(self, message: str) -> str:
        """A commit of the changes that have passed."""
        return self.store.commit_files(self.commit, self._kept(), message)

    def unmerged(self) -> list[str]:
        changed = (
            [each.path for each in self.differences() if not each.is_ignored]
            if self.is_ready
            else []
        )
        return sorted({*changed, *map(self._layout.in_project, self._kept())})


def _make_folder(folder: Path) -> bool:
    with suppress(FileExistsError, NotADirectoryError):
        if folder.resolve() == folder:
            folder.mkdir(parents=True, exist_ok=True)
            return True
    return False


def _folders_of(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def _opened(folder: str) -> dict[str, os.DirEntry[str]]:
    """A folder that a command locked must not read as one whose files were all deleted."""
    with suppress(OSError):
        if ~os.lstat(folder).st_mode & stat.S_IRWXU:
            os.chmod(folder, 0o755)
    return entries_of(folder)
