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
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gonogo.workspace.checkout.copying import copy_files, make_folder
from gonogo.workspace.checkout.inventory import Inventory, is_secret_by_content
from gonogo.workspace.checkout.layout import is_build_output
from gonogo.workspace.checkout.own_git import make_own_git, pass_over
from gonogo.workspace.checkout.scanning import folders_of, renamed_files, rescan, scan
from gonogo.workspace.checkout.watching import Watch
from gonogo.workspace.files import (
    Stamp,
    are_same,
    copy_file,
    file_in,
    forget_bytecode,
    is_direct,
    is_untouched,
    make_way,
    prune_folders,
    remove_tree,
    stamp_at,
    stamps_in,
)
from gonogo.workspace.git.command import null_separated
from gonogo.workspace.git.snapshot import unfiltered_head
from gonogo.workspace.git.store import UNCONVERTED, Store

# Where a file's last agreed version is: in one of these, or the user's file with this stamp.
COMMIT, KEPT = "commit", "kept"
Origin = str | Stamp
_TOO_LARGE = "it is too large to move or delete"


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
    seen: Stamp | None = None
    """The user's file, when it was compared."""


class Checkout:
    def __init__(self, folder: Path, store: Store) -> None:
        self.folder, self.store, self._layout = folder, store, store.layout
        self.tree = folder / "tree" / (store.layout.top.name or "project")
        self.logs = folder / "output"
        self._record = folder / "record.jsonl"
        self.commit: str | None = None
        self.lent: dict[str, Path] = {}
        self.scratch: dict[str, int] = {}
        """The new files that stayed behind at the last judging, with their times of change."""
        self._stamps: dict[str, Stamp] = {}
        self._origins: dict[str, Origin] = {}
        self._extras: set[str] = set()
        self._tracked_folders: set[str] = set()
        """All that have held a known file."""
        self._empty_folders: set[str] = set()
        """The user's, which no file's path tells of."""
        # A line that a kill cut short has no end, and is passed over.
        for line in self._record.read_text().split("\n")[:-1] if self.is_ready else ():
            with suppress(ValueError):
                self._take_note(**json.loads(line))
        self.own_watch = Watch(self.tree, self._tracked_folders)
        self.users_watch = Watch(self._layout.top, self._tracked_folders)
        self._is_behind = False
        self._unsettled: set[str] | None = None
        """The paths that differed at the last look. With None, any may."""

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
        scratch: dict[str, int] | None = None,
    ) -> None:
        self.scratch = self.scratch if scratch is None else scratch
        for path, found in stamps.items():
            if found:
                self._stamps[path] = tuple(found)
            else:
                self._stamps.pop(path, None)
        self._origins |= {p: o if isinstance(o, str) else tuple(o) for p, o in origins.items()}
        self._extras.update(extras)
        filled = folders_of(path for path, found in stamps.items() if found)
        self._tracked_folders |= filled
        self._empty_folders -= filled
        if start:
            # The project may have moved, or been renamed, since.
            self.commit, self.tree = start[0], self.tree.with_name(start[1])
            self.lent = {path: self._layout.top / path for path in start[2]}

    def _note(
        self, paths: Iterable[str], origins: dict[str, Origin], extras: Collection[str] = ()
    ) -> None:
        if stamps := stamps_in(self.tree, paths):
            self._add_to_record(stamps=stamps, origins=origins, extras=[*extras])
            # A folder may have been made for them.
            self.own_watch.catch_up()
            self.users_watch.catch_up()

    def note_scratch(self, files: dict[str, int]) -> None:
        if files != self.scratch:
            self._add_to_record(stamps={}, origins={}, scratch=files)

    def _add_to_record(self, **note: Any) -> None:
        self._take_note(**note)
        if self.is_ready:
            with self._record.open("a") as record:
                record.write(f"\n{json.dumps(note)}\n")

    def fill(self, commit: str | None, inventory: Inventory) -> None:
        remove_tree(self.folder)
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.mkdir(parents=True)
        self.commit, index = commit, self.tree / ".git/index"
        plain = None if commit else unfiltered_head(self.store, inventory)
        if commit or plain:
            index.parent.mkdir()
        # In a large repository, each of these takes seconds.
        with ThreadPoolExecutor(1) as beside:
            own_git = beside.submit(make_own_git, self.tree, self.store, commit or plain, inventory)
            self._write_files(commit, inventory)
            own_git.result()
        if plain:
            self.store.git.using(GIT_INDEX_FILE=index).output("read-tree", plain)
            (self.tree / ".git/info/attributes").write_text("* -filter\n")
        pass_over(inventory.secrets, self.tree, self.store)
        with suppress(FileNotFoundError):
            shutil.copy2(index, self.folder)

    def _write_files(self, commit: str | None, inventory: Inventory) -> None:
        wanted = inventory.extras | ({} if commit else inventory.files)
        if commit:
            self.store.check_out(commit, self.tree, self.tree / ".git/index")
            for path in inventory.secrets:
                if is_direct(self.tree / path):
                    remove_tree(self.tree / path)
            # What was built from the user's files must not pass for what these would build.
            wanted = {path: found for path, found in wanted.items() if not is_build_output(path)}
        # The commit may have put a file or a link in the way of any of these.
        self._empty_folders = {p for p in inventory.empty_folders if make_folder(self.tree, p)}
        for path, real in inventory.lent.items():
            if make_folder(self.tree, path.rpartition("/")[0]) and not file_in(self.tree, path):
                self.lent[path] = real
        for path, (users, own) in copy_files(self._layout.top, self.tree, [*wanted]).items():
            # The inventory may be as old as the run.
            is_newer = users != wanted[path]
            if is_newer and is_secret_by_content(path, self._layout, inventory.protected):
                (self.tree / path).unlink()
            else:
                self._origins[path], self._stamps[path] = users, own
        self._extras = inventory.extras.keys() & self._origins.keys()

    def ignore_diff_attributes(self) -> None:
        """So that no .gitattributes can make `git diff` pass a file off as binary."""
        make_way(self.tree, ".git/info/attributes").write_text(f"{UNCONVERTED}* !diff\n")

    def git_variables(self, top: Path) -> dict[str, str]:
        """For git to look at files that commands can write, without obeying what they wrote."""
        git = self.store.git_in(top)
        git = git.using(GIT_INDEX_FILE=self.folder / "index") if top == self.tree else git
        return {name: value for name, value in git.env.items() if name.startswith("GIT_")}

    def mark_ready(self) -> None:
        """What is here now is where the task starts."""
        if self.commit:
            folders = self.store.recalling_git.fields("ls-tree", "-rdz", "--name-only", self.commit)
            self._stamps = scan(self.tree, self.lent, folders_of(self._origins) | {*folders})
        self._tracked_folders |= folders_of(self._stamps)
        start = (self.commit, self.tree.name, [*self.lent])
        note = {"stamps": self._stamps, "origins": self._origins, "extras": [*self._extras]}
        draft = self._record.with_suffix(".new")
        draft.write_text(json.dumps(note | {"start": start}) + "\n")
        draft.replace(self._record)

    def start_watching(self) -> None:
        """While nothing differs, so that not even the first command costs a scan."""
        self.own_watch.take_changed()
        self._unsettled = set()

    def stop_watching(self) -> None:
        self.own_watch.close()
        self.users_watch.close()

    def is_behind(self) -> bool:
        """Whether the user's files may have changed, other than by this task's writes.

        It stays so until `follow` succeeds.
        """
        self._is_behind |= (paths := self.users_watch.take_changed()) is None or any(
            stamp_at(self._layout.top / path)
            != (self._origins.get(path) if path in self._stamps else None)
            for path in paths
        )
        return self._is_behind

    def follow(self, inventory: Inventory) -> None:
        """Takes in what has changed in the user's files, unless a command has changed it too."""
        wanted = inventory.files | inventory.extras
        known = {path: origin for path, origin in self._origins.items() if path in self._stamps}

        def is_free(path: str) -> bool:
            file = file_in(self.tree, path)
            return path in inventory.extras or (file and stamp_at(file)) == self._stamps.get(path)

        stale = set(filter(is_free, {path for path, _ in known.items() ^ wanted.items()}))
        # A file that a command moved among the caches is in no inventory, and is not gone.
        stale -= {
            path
            for path in stale - wanted.keys() - inventory.secrets
            if isinstance(origin := known[path], tuple)
            and is_untouched(stamp_at(self._layout.top / path), origin)
        }
        gone = stale - wanted.keys()
        self.copy_in(stale, inventory.extras.keys() & stale, gone)
        emptied = self._empty_folders | folders_of(gone | self._empty_folders)
        for folder in sorted(emptied, reverse=True):
            if not (self._layout.top / folder).is_dir() and is_direct(self.tree / folder):
                with suppress(OSError):
                    (self.tree / folder).rmdir()
        self._empty_folders, self._is_behind = {*inventory.empty_folders}, False

    def copy_in(
        self, paths: Collection[str], extras: Collection[str] = (), gone: Collection[str] = ()
    ) -> None:
        """Makes these paths as the user has them."""
        origins: dict[str, Origin] = {}
        sources = {p: None if p in gone else file_in(self._layout.top, p) for p in paths}
        for path, source in sorted(sources.items(), key=lambda pair: pair[1] is not None):
            if source:
                origins[path] = stamp_at(source) or ()
                self._put(source, self.tree, path)
            elif file := file_in(self.tree, path):
                file.unlink()
        self._note(paths, origins, extras)

    def _put(self, source: Path, folder: Path, path: str) -> None:
        """A copy that a kill or a full disk cut short must not pass for a command's work."""
        copy_file(source, draft := make_way(self.folder, "draft"))
        draft.replace(file_in(folder, path) or make_way(folder, path))
        forget_bytecode(folder / path)

    def differences(self, *, only_heard: bool = False) -> list[Difference]:
        """From the last agreed versions. The `old` files last until the next call."""
        heard, top = self.own_watch.take_changed() if only_heard else None, self._layout.top
        earlier, self._unsettled = self._unsettled, None
        only = None if heard is None or earlier is None else heard | earlier
        before, now, doubtful = rescan(self.tree, self.lent, self._stamps, only)
        self._unsettled = paths = {path for path, _ in now.items() ^ before.items()}
        new = paths - before.keys()
        sources = {path: self._stamps[path] for path in paths - new - self._extras}
        made = new - renamed_files(sources, now, new)
        ignored = self.ignored(made) | (self._extras & paths) | (doubtful & made)
        olds, missing, found, same = self._originals(paths), self._missing_lent(), [], {}
        for path in sorted(paths):
            origin, file, problem = self._origins.get(path), self.tree / path, ""
            old, users = olds.get(path), file_in(top, path)
            seen, newer = stamp_at(users) if users else None, file if path in now else None
            if path in new and (path in ignored or not self.commit):
                old, origin = users, None if path in ignored else ()
            if users and path in new and not users.is_symlink() and not os.access(users, os.R_OK):
                old, problem = None, "the project has a file of that name, which cannot be read"
            elif isinstance(origin, tuple) and not is_untouched(seen, origin):
                problem = "it has also changed outside the task, in the meantime"
            elif re.search("[\ud800-\udfff]", path):
                problem = "its name is not valid UTF-8"
            elif path in new and self._stands_for_lent(file, missing):
                problem = _TOO_LARGE
            if newer and not now[path][0] & stat.S_IRUSR:
                file.chmod(now[path][0] | stat.S_IRUSR)
            if are_same(old, newer):
                same[path] = old
                continue
            # A deletion is as late as the last change to its folder.
            changed_ns = next(filter(None, map(stamp_at, (file, *file.parents))))[-1]
            name = self._layout.in_project(path)
            found.append(Difference(name, old, newer, path in ignored, problem, changed_ns, seen))
        self._note_as(same, ignored & same.keys())
        return found + [
            Difference(self._layout.in_project(path), top / path, None, problem=_TOO_LARGE)
            for path in missing - self.ignored(missing)
        ]

    def _missing_lent(self) -> set[str]:
        lent = self.lent.items() if (self.folder / "lent").exists() else ()
        return {p for p, real in lent if real.is_file() and not os.path.lexists(self.tree / p)}

    def _stands_for_lent(self, file: Path, missing: Collection[str]) -> bool:
        """A lent file is a link here, or an empty file to mount on, and only that has moved."""
        if file.is_symlink():
            return file.readlink() in self.lent.values()
        return any(Path(path).name == file.name for path in missing) and not file.stat().st_size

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
                self._put(file, self.folder / KEPT, path)
        self._note(origins, origins)

    def revert(self, differences: Collection[Difference]) -> None:
        paths = {os.path.normpath(self._layout.prefix + each.path): each for each in differences}
        # Deleted files come back first, so that wherever this stops, their content has a place.
        for path in sorted(paths, key=lambda path: (bool(paths[path].new), not paths[path].old)):
            if (old := paths[path].old) and path not in self.lent:
                self._put(old, self.tree, path)
            elif file := file_in(self.tree, path):
                file.unlink()
                prune_folders(self.root, paths[path].path)
        for path in self._missing_lent():
            make_way(self.tree, path).symlink_to(self.lent[path])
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
