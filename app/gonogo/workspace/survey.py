"""Decides what a private copy holds, what it borrows read-only and what it leaves out."""

import os
import stat
from collections import deque
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from gonogo.workspace.layout import (
    ANY_NAME,
    BUILD_OUTPUT,
    CACHES,
    DEPENDENCIES,
    LARGE_FILE_BYTES,
    Layout,
    holds_dependencies,
)
from gonogo.workspace.protected import Protected, is_secret_name

MAX_FILES = 500_000
MAX_BYTES = 8 * 1024**3
MAX_BORROWED = 1_000
_HUGE_FOLDER_FILES = 2_000
_SECRET_SEARCH_ENTRIES = 50_000
_MAX_HIDDEN = 500
_HUGE_FOLDER_BYTES = 100 * 1024 * 1024

Stamp = tuple[int, int, int, int]
"""A file's mode, size and times of modification and change. Any write alters it."""


class TooLarge(Exception):
    def __init__(self) -> None:
        super().__init__(
            f"the project has over {MAX_FILES:,} files, {MAX_BYTES >> 30} GB, or "
            f"{MAX_BORROWED:,} large files and dependency folders. "
            "List its data folders in .gitignore, or run gonogo in a smaller folder"
        )


def stamp(status: os.stat_result) -> Stamp:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamp_at(path: str | Path) -> Stamp | None:
    try:
        return stamp(os.lstat(path))
    except OSError:
        return None


def stamps_in(folder: str, names: Iterable[str]) -> dict[str, Stamp]:
    """Through a descriptor, since resolving each whole path is much of the cost of a scan."""
    found = {}
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in names:
            try:
                found[name] = stamp(os.lstat(name, dir_fd=descriptor))
            except (FileNotFoundError, PermissionError):
                continue
    finally:
        os.close(descriptor)
    return found


def entries_of(folder: str | Path) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


def entries_below(folder: str | Path, closed: Container[str] = ()) -> Iterator[os.DirEntry[str]]:
    """Shallowest first, so that a caller who stops early has seen what matters most.

    The caller may add to `closed` as it goes, to keep out of a folder.
    """
    queue = deque([str(folder)])
    while queue:
        for entry in entries_of(queue.popleft()).values():
            yield entry
            is_open = entry.name not in DEPENDENCIES and entry.path not in closed
            if is_open and entry.is_dir(follow_symlinks=False):
                queue.append(entry.path)


def _is_huge(folder: str) -> bool:
    entries = list(islice(entries_below(folder), _HUGE_FOLDER_FILES))
    stamps = (stamp_at(entry.path) for entry in entries)
    return (
        len(entries) == _HUGE_FOLDER_FILES
        or sum(each[1] for each in stamps if each) > _HUGE_FOLDER_BYTES
    )


@dataclass
class Survey:
    files: dict[str, Stamp] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set)
    borrowed: dict[str, Path] = field(default_factory=dict)
    """Dependencies, huge ignored folders and large files, and where they really are."""
    secrets_in_borrowed: list[Path] = field(default_factory=list)
    inherited: set[str] = field(default_factory=set)
    """Ignored files that a worktree lacks, such as generated code, taken from the user's folder."""


class Surveyor:
    def __init__(self, layout: Layout, protected: Protected) -> None:
        self._layout, self._protected = layout, protected
        self._fenced = {
            path.relative_to(layout.top).as_posix() for path in protected.project_secrets
        }
        self._huge: set[str] = set()
        self._secrets_in: dict[Path, list[Path]] = {}
        self._beside = layout.tracked_beside_project()
        self._extras = None if layout.source == layout.top else self._walk(layout.top, extras=True)

    def survey(self) -> Survey:
        survey = self._walk(self._layout.source, extras=False)
        self._add_surroundings(survey)
        if self._extras:
            self._inherit(survey, self._extras)
        for path, real in list(survey.borrowed.items()):
            if real not in self._secrets_in:
                self._secrets_in[real] = self._search(path, real)
            # Hiding one takes a mount, and there can be only so many.
            if len(self._secrets_in[real]) > _MAX_HIDDEN:
                del survey.borrowed[path]
                survey.secrets.add(path)
            else:
                survey.secrets_in_borrowed += self._secrets_in[real]
        sizes = (size for _, size, _, _ in survey.files.values())
        if sum(sizes) > MAX_BYTES or len(survey.borrowed) > MAX_BORROWED:
            raise TooLarge
        return survey

    def _search(self, path: str, real: Path) -> list[Path]:
        """Deny rules do not reach into dependencies, since the tests need all of them."""
        names = entries_of(real)
        if holds_dependencies(real.name, names):
            return [real / name for name in names if is_secret_name(name)]
        found: set[str] = set()
        start, is_denied = path.removeprefix(self._layout.prefix), self._protected.is_denied
        for entry in islice(entries_below(real, found), _SECRET_SEARCH_ENTRIES):
            relative = start + entry.path.removeprefix(str(real))
            if (
                is_secret_name(entry.name)
                or relative.endswith("/.git/config")
                or is_denied(f"{relative}/{ANY_NAME}" if entry.is_dir() else relative)
            ):
                found.add(entry.path)
        return [*map(Path, found)]

    def _is_secret(self, path: str, name: str) -> bool:
        relative = path.removeprefix(self._layout.prefix)
        if path in self._fenced or self._protected.is_denied(relative):
            return True
        return is_secret_name(name) and not self._protected.is_seeded(relative)

    def _walk(self, top: Path, *, extras: bool) -> Survey:
        """With `extras`, only what a worktree of this folder would lack."""
        survey, ignored = Survey(), self._layout.ignored_in(top)
        pending = [(self._layout.prefix, entries_of(top / self._layout.prefix), False)]
        while pending:
            folder, entries, all_ignored = pending.pop()
            files = []
            for name, entry in entries.items():
                path = folder + name
                is_ignored = all_ignored or path in ignored
                if name == ".git":
                    continue
                if entry.is_dir(follow_symlinks=name in DEPENDENCIES):
                    inner = entries_of(entry.path)
                    if self._enters(survey, path, entry, inner, is_ignored, extras):
                        survey.folders.add(path)
                        pending.append((f"{path}/", inner, is_ignored))
                elif is_ignored or not extras:
                    files.append(name)
            with suppress(FileNotFoundError, PermissionError):
                for name, found in stamps_in(f"{top}/{folder}", files).items():
                    path = folder + name
                    self._add_file(survey, top, path, found, all_ignored or path in ignored)
            if len(survey.files) > MAX_FILES:
                raise TooLarge
        return survey

    def _enters(
        self,
        survey: Survey,
        path: str,
        entry: os.DirEntry[str],
        inner: dict[str, os.DirEntry[str]],
        is_ignored: bool,
        extras: bool,
    ) -> bool:
        name = entry.name
        if holds_dependencies(name, inner):
            survey.borrowed[path] = Path(entry.path).resolve()
            return False
        if self._is_secret(path, name):
            survey.secrets.add(path)
            return False
        if name == "__pycache__" or "CACHEDIR.TAG" in inner or (is_ignored and name in CACHES):
            return False
        # What was built from the user's files must not pass for what the worktree's would build.
        if extras and is_ignored and name in BUILD_OUTPUT:
            return False
        is_submodule = extras and ".git" in inner and not is_ignored
        if is_submodule or (is_ignored and (entry.path in self._huge or _is_huge(entry.path))):
            self._huge.add(entry.path)
            # A build must be able to write its output, so that folder starts empty.
            if name not in BUILD_OUTPUT:
                survey.borrowed[path] = Path(entry.path)
            return False
        return True

    def _add_file(
        self, survey: Survey, top: Path, path: str, found: Stamp, is_ignored: bool
    ) -> None:
        if self._is_secret(path, path.rpartition("/")[2]):
            survey.secrets.add(path)
        elif found[1] > LARGE_FILE_BYTES:
            survey.borrowed[path] = top / path
        elif stat.S_ISREG(found[0]) or stat.S_ISLNK(found[0]):
            survey.files[path] = found
            if is_ignored:
                survey.ignored.add(path)

    def _add_surroundings(self, survey: Survey) -> None:
        """A project in a subfolder may build on the rest of its repository."""
        layout = self._layout
        for path in self._beside:
            if found := stamp_at(f"{layout.source}/{path}"):
                self._add_file(survey, layout.source, path, found, is_ignored=False)
            if path in survey.files or path in survey.borrowed:
                _add_parents(survey, path)
        _add_parents(survey, layout.prefix)
        for parent in PurePosixPath(layout.prefix).parents:
            for name in DEPENDENCIES:
                with suppress(OSError):
                    real = (layout.top / parent / name).resolve(strict=True)
                    survey.borrowed[str(parent / name)] = real

    def _inherit(self, survey: Survey, extras: Survey) -> None:
        def is_lacking(path: str) -> bool:
            parents = map(str, PurePosixPath(path).parents)
            return not any(p in survey.files or p in survey.borrowed for p in (path, *parents))

        for path in filter(is_lacking, extras.files):
            if found := stamp_at(self._layout.top / path):
                survey.files[path] = found
                survey.ignored.add(path)
                survey.inherited.add(path)
                _add_parents(survey, path)
        for path in filter(is_lacking, extras.borrowed):
            if not entries_of(self._layout.source / path):
                survey.borrowed[path] = extras.borrowed[path]
                survey.folders.discard(path)
                _add_parents(survey, path)


def _add_parents(survey: Survey, path: str) -> None:
    while (path := path.rpartition("/")[0]) and path not in survey.folders:
        survey.folders.add(path)
