"""Changes several of the user's files, all or none.

Each old file is kept in a staging folder until the journal has its content. A transaction that a
kill cut short is found by its record, and rolled back.
"""

import json
import os
import secrets
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gonogo.workspace.checkout.layout import STAGING, read_if_there
from gonogo.workspace.files import (
    Change,
    Stamp,
    are_same,
    bytes_of,
    copy_file,
    file_in,
    remove_tree,
    replace_file,
    stamp_at,
)


def obstructed(project: Path, changes: Sequence[Change]) -> list[str]:
    """The new files that have another file, a link or a folder of files in their way."""
    deleted = {project / change.path for change in changes if change.content is None}

    def is_blocked(file: Path) -> bool:
        above = (each for each in file.parents if each not in (project, *project.parents))
        blockers = [each for each in above if each.is_symlink() or each.is_file()]
        if not blockers and not file.is_symlink():
            blockers = [each for each in file.rglob("*") if each.is_symlink() or not each.is_dir()]
        return not deleted.issuperset(blockers)

    new = (change.path for change in changes if change.content is not None)
    return [path for path in new if is_blocked(project / path)]


class Transaction:
    def __init__(self, project: Path, records: Path, name: str = "") -> None:
        self.name = name or secrets.token_hex(6)
        self._project, self._record = project, records / self.name
        self._staging = project / f"{STAGING}{self.name}"

    def old(self, number: int) -> Path | None:
        """What a change, by its position, has replaced."""
        return file_in(self._staging, f"old-{number}")

    def new(self, number: int) -> Path | None:
        return file_in(self._staging, f"new-{number}")

    def write(self, changes: Sequence[Change], expected: Mapping[str, Stamp | None]) -> None:
        """Raises OSError if a file cannot be written or is not as expected. Then roll it back."""
        replace_file(self._record, json.dumps([change.path for change in changes]).encode())
        self._staging.mkdir(mode=0o700)
        (self._staging / ".gitignore").write_text("*")
        numbered = list(enumerate(changes))
        for number, change in numbered:
            self._prepare(self._staging / f"new-{number}", change)
        # Deletions go first, since a deleted file may stand where a folder is to be.
        for number, change in sorted(numbered, key=lambda pair: pair[1].content is not None):
            self._swap(number, change.path, expected.get(change.path))

    def _prepare(self, new: Path, change: Change) -> None:
        content, mode = change.content, change.mode
        if content is None:
            return
        if mode == stat.S_IFLNK:
            os.symlink(content if isinstance(content, bytes) else bytes_of(content), new)
            return
        if isinstance(content, Path):
            copy_file(content, new)
        else:
            new.write_bytes(content)
            if mode is None and (old := file_in(self._project, change.path)):
                mode = old.stat().st_mode
        if mode is not None:
            new.chmod(stat.S_IMODE(mode))

    def _swap(self, number: int, path: str, expected: Stamp | None) -> None:
        target, old, new = self._project / path, file_in(self._project, path), self.new(number)
        # Not the time of change, which keeping another name of the same file moves.
        if ((old and stamp_at(old)) or ())[:-1] != (expected or ())[:-1]:
            raise FileExistsError(f"{path} changed while it was being written")
        if os.path.realpath(target.parent) != str(target.parent):
            raise FileExistsError(f"a link stands where a folder of {path} should be")
        if old:
            _link_or_copy(old, self._staging / f"old-{number}")
        # A roll-back touches only the paths that have this mark.
        (self._staging / f"begun-{number}").touch()
        if new:
            _place(new, target, self._staging / "draft")
        elif old:
            self._remove(old)

    def _remove(self, file: Path) -> None:
        file.unlink()
        with suppress(OSError):
            while (file := file.parent) != self._project:
                file.rmdir()

    def roll_back(self) -> None:
        """A file that someone has changed since is left, and the old one is put beside it."""
        paths = list(enumerate(json.loads(read_if_there(self._record) or "[]")))
        paths = [(n, path) for n, path in paths if (self._staging / f"begun-{n}").exists()]
        for number, path in paths:
            new, now = self.new(number), file_in(self._project, path)
            if now and not self.old(number) and new and are_same(now, new):
                self._remove(now)
        for number, path in paths:
            old, new, now = self.old(number), self.new(number), file_in(self._project, path)
            if old and not (now and are_same(now, old)):
                is_free = not now or (new and are_same(now, new))
                name = path if is_free else f"{path}.before-gonogo"
                _place(old, self._project / name, self._staging / "draft")
        self.close()

    def close(self) -> None:
        # One rename, so that no kill leaves a staging folder that has lost some of its files.
        with suppress(FileNotFoundError):
            self._staging.rename(f"{self._staging}-done")
        remove_tree(f"{self._staging}-done")
        self._record.unlink(missing_ok=True)


def _link_or_copy(source: Path, target: Path) -> None:
    draft = target.with_name("copy")
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, draft, follow_symlinks=False)
        draft.rename(target)


def _place(source: Path, target: Path, draft: Path) -> None:
    """The target gets a copy, so that what is staged stays as it was."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        for folder, _, _ in os.walk(target, topdown=False):
            os.rmdir(folder)
    draft.unlink(missing_ok=True)
    shutil.copy2(source, draft, follow_symlinks=False)
    if not draft.is_symlink():
        with draft.open("rb") as file:
            os.fsync(file.fileno())
    shutil.move(draft, target)
