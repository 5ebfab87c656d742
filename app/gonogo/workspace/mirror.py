"""A private copy of a task's files, which commands change in place of the real ones."""

import os
import re
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gonogo.workspace.files import remove_tree
from gonogo.workspace.layout import CACHES, LARGE_FILE_BYTES, Layout, holds_dependencies
from gonogo.workspace.processes import Change
from gonogo.workspace.protected import Protected
from gonogo.workspace.survey import Stamp, Survey, Surveyor, entries_of, stamp, stamp_at, stamps_in

MAX_CHANGED_BYTES = 256 * 1024 * 1024
# Clocks that stamp files tick slowly: a file this young can change again and keep its stamp.
_YOUNG_NS = 50_000_000

Wanted = Callable[[str], bool]
Skipped = tuple[str, str]


class Mirror:
    def __init__(self, layout: Layout, protected: Protected, folder: Path, *, mounts: bool) -> None:
        """Without `mounts`, what is borrowed appears in the copy as links."""
        self.layout, self.folder, self.survey = layout, folder, Survey()
        self._surveyor, self._mounts = Surveyor(layout, protected), mounts
        self._copied: dict[str, Stamp] = {}
        self._real_folders: set[str] = set()
        self._stale: set[str] = set()
        self._is_accounted_for = True

    def refresh(self) -> None:
        """Bring the copy up to date, and undo whatever a command did that was not applied."""
        if not self._is_accounted_for:
            self._take_stock(None)
        young_since_ns = time.time_ns() - _YOUNG_NS
        old, new = self.survey, self._surveyor.survey()
        is_first = not self.folder.exists()
        self.folder.mkdir(exist_ok=True)
        for path in sorted(old.folders - new.folders | old.borrowed.keys() - new.borrowed.keys()):
            self._remove(path)
        for path in (old.files.keys() | self._stale) - new.files.keys() - new.folders:
            self._remove(path)
            self._remove_emptied_parents(path, new)
        for path in sorted(new.folders - self._real_folders):
            self._make_folder(path)
        for path, real in new.borrowed.items():
            self._place_borrowed(path, real)
        stale, self._stale = self._stale, set()
        for path, found in list(new.files.items()):
            if old.files.get(path) != found or path in stale:
                self._copy(path, new, is_first=is_first)
            if found[3] > young_since_ns:
                self._stale.add(path)
        self.survey, self._real_folders = new, set(new.folders)
        self._is_accounted_for = False

    def _source_of(self, path: str, survey: Survey) -> str:
        return f"{self.layout.top if path in survey.inherited else self.layout.source}/{path}"

    def _remove(self, path: str) -> None:
        # A command may have put a link in place of a folder, and we must not reach through it.
        parent = path.rpartition("/")[0]
        if not parent or parent in self._real_folders:
            remove_tree(f"{self.folder}/{path}")
            self._forget_bytecode(path)
        self._real_folders.discard(path)
        self._copied.pop(path, None)

    def _remove_emptied_parents(self, path: str, survey: Survey) -> None:
        with suppress(OSError):
            while (path := os.path.dirname(path)) in self._real_folders:
                if path in survey.folders:
                    return
                os.rmdir(f"{self.folder}/{path}")

    def _forget_bytecode(self, path: str) -> None:
        """Python trusts bytecode whose source has the same size and the same second of change."""
        folder, name = os.path.split(f"{self.folder}/{path}")
        if name.endswith(".py") and not os.path.islink(f"{folder}/__pycache__"):
            for cached, entry in entries_of(f"{folder}/__pycache__").items():
                if cached.startswith(name.removesuffix("py")):
                    remove_tree(entry.path)

    def _make_folder(self, path: str) -> None:
        target = f"{self.folder}/{path}"
        if not stat.S_ISDIR((stamp_at(target) or (0,))[0]):
            remove_tree(target)
            os.mkdir(target)

    def _place_borrowed(self, path: str, real: Path) -> None:
        target = self.folder / path
        remove_tree(target)
        if not self._mounts:
            target.symlink_to(real)
        elif real.is_dir():
            target.mkdir()
        else:
            target.touch()

    def _copy(self, path: str, survey: Survey, *, is_first: bool) -> None:
        source, target = self._source_of(path, survey), f"{self.folder}/{path}"
        mode, size, modified_ns, _ = survey.files[path]
        if not is_first:
            remove_tree(target)
            self._forget_bytecode(path)
        try:
            if stat.S_ISLNK(mode):
                os.symlink(self._link_within_copy(os.readlink(source), path), target)
                self._copied[path] = stamp(os.lstat(target))
            else:
                # Git goes by the old time to skip reading a file; build tools need a later copy
                # to look newer than what they built from the earlier one.
                time_ns = modified_ns if is_first else None
                self._copied[path] = _copy_file(source, target, mode, size, time_ns)
        except (FileNotFoundError, PermissionError):
            del survey.files[path]
            self._copied.pop(path, None)

    def _link_within_copy(self, link: str, path: str) -> str:
        if Path(link).is_relative_to(self.layout.top):
            return os.path.relpath(link, (self.layout.top / path).parent)
        return link

    def changes(self, wanted: Wanted | None) -> tuple[tuple[Change, ...], tuple[Skipped, ...]]:
        """What the last command changed, by paths from the project."""
        changes, skipped, room_bytes = [], [], MAX_CHANGED_BYTES
        for path, now in self._take_stock(wanted).items():
            relative = os.path.relpath(f"/{path}", f"/{self.layout.prefix}")
            if reason := self._obstacle(path, now, room_bytes):
                skipped.append((relative, reason))
                continue
            content = (self.folder / path).read_bytes() if now else None
            source, before = self._source_of(path, self.survey), self.survey.files.get(path)
            current = stamp_at(source)
            if _already_holds(source, current, content, now):
                continue
            # A folder that a file replaces is emptied by this same command's deletions.
            if current != before and not (path in self.survey.folders and before is None):
                skipped.append((relative, "it also changed outside the command, in the meantime"))
                continue
            room_bytes -= len(content or b"")
            keeps_mode = before and before[0] == (now or before)[0]
            is_inherited = path in self.survey.inherited
            mode = now[0] & 0o777 if now and (is_inherited or not keeps_mode) else None
            changes.append(Change(relative, content, mode))
        changes.sort(key=lambda change: (change.content is not None, change.path))
        return tuple(changes), tuple(sorted(skipped))

    def _obstacle(self, path: str, now: Stamp | None, room_bytes: int) -> str | None:
        before = self.survey.files.get(path)
        if not path.startswith(self.layout.prefix):
            return "it is outside the project"
        if path in self.survey.secrets:
            return "it holds secrets"
        if re.search("[\ud800-\udfff]", path):
            return "its name is not valid UTF-8"
        if any(each and not stat.S_ISREG(each[0]) for each in (before, now)):
            return "it is a symlink or a special file"
        if now and now[1] > LARGE_FILE_BYTES:
            return f"it is larger than {LARGE_FILE_BYTES >> 20} MB"
        if now and now[1] > room_bytes:
            return f"the command changed more than {MAX_CHANGED_BYTES >> 20} MB"
        if now and not now[0] & stat.S_IRUSR:
            return "it is not readable"
        return None

    def _take_stock(self, wanted: Wanted | None) -> dict[str, Stamp | None]:
        """The changes that are more than by-products. The next refresh undoes these."""
        found = self._scan()
        changed: dict[str, Stamp | None] = dict.fromkeys(self._copied.keys() - found.keys())
        changed |= {path: now for path, now in found.items() if self._copied.get(path) != now}
        new = {path for path in changed if path not in self.survey.files}
        ignored = self.layout.would_ignore(new) | (self.survey.ignored & changed.keys())
        prefix = self.layout.prefix
        for path, now in list(changed.items()):
            is_cache = os.path.basename(path) in CACHES and (path in new or path in ignored)
            is_wanted = wanted and path.startswith(prefix) and wanted(path.removeprefix(prefix))
            if is_cache or (path in ignored and not is_wanted):
                del changed[path]
                if now is None:
                    self._stale.add(path)
                else:
                    self._copied[path] = now
        # What is gone and never was in the task's files is nobody's concern.
        changed = {path: now for path, now in changed.items() if now or path not in new}
        self._stale.update(changed)
        self._is_accounted_for = True
        return changed

    def _scan(self) -> dict[str, Stamp]:
        found: dict[str, Stamp] = {}
        survey = self.survey
        self._real_folders = set()
        pending = [("", _open_folder(str(self.folder)))]
        while pending:
            folder, entries = pending.pop()
            files = []
            for name, entry in entries.items():
                path = folder + name
                if path in survey.borrowed or path == ".git":
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    files.append(name)
                    continue
                inner = _open_folder(entry.path)
                is_cache = name in CACHES or name == ".git" or "CACHEDIR.TAG" in inner
                is_apart = is_cache or path in survey.secrets or holds_dependencies(name, inner)
                if path in survey.folders or not is_apart:
                    self._real_folders.add(path)
                    pending.append((f"{path}/", inner))
            for name, now in stamps_in(f"{self.folder}/{folder}", files).items():
                found[folder + name] = now
        return found


def _open_folder(folder: str) -> dict[str, os.DirEntry[str]]:
    """A folder that a command locked must not read as one whose files were all deleted."""
    if ~os.lstat(folder).st_mode & stat.S_IRWXU:
        os.chmod(folder, 0o755)
    return entries_of(folder)


def _already_holds(
    source: str, current: Stamp | None, content: bytes | None, now: Stamp | None
) -> bool:
    if current is None or now is None:
        return current is now
    return current[:2] == now[:2] and Path(source).read_bytes() == content


def _copy_file(source: str, target: str, mode: int, size: int, time_ns: int | None) -> Stamp:
    """Bare descriptors: over many small files this takes half the time of shutil.copy2."""
    reader = os.open(source, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
        try:
            content = memoryview(os.read(reader, size))
            while content:
                content = content[os.write(writer, content) :]
            os.fchmod(writer, stat.S_IMODE(mode))
            if time_ns is not None:
                os.utime(writer, ns=(time_ns, time_ns))
            return stamp(os.fstat(writer))
        finally:
            os.close(writer)
    finally:
        os.close(reader)
