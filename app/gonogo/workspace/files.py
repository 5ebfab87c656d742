"""Hashing, comparing, replacing and removing files."""

import filecmp
import hashlib
import os
import re
import shutil
import stat
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

os.umask(UMASK := os.umask(0o022))
Stamp = tuple[int, ...]
"""A file's mode, size, inode, and times of modification and change. Any write alters it."""


@dataclass(frozen=True)
class FileUpdate:
    path: str
    content: bytes | Path | None
    """The bytes, or a file or link to copy. None deletes."""
    mode: int | None = None
    """In place of the mode that a copy has, or that the path has now."""


def stamp(status: os.stat_result) -> Stamp:
    return status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def stamp_at(path: str | Path) -> Stamp | None:
    try:
        return stamp(os.lstat(path))
    except OSError:
        return None


def entries_of(folder: str | Path) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


def is_untouched(now: Stamp | None, before: Stamp | None) -> bool:
    """Whatever its time of change, which also moves when a file gains or loses another name."""
    return (now or ())[:-1] == (before or ())[:-1]


def below(path: Path | str, folder: Path | str) -> str | None:
    """`relative_to` at a tenth of the cost: "." for the folder itself, and None outside it."""
    inner, outer = f"{str(path).rstrip('/')}/", f"{str(folder).rstrip('/')}/"
    return (inner[len(outer) : -1] or ".") if inner.startswith(outer) else None


def is_direct(file: Path) -> bool:
    """Whether the way to it leads through no link."""
    return os.path.realpath(file.parent) == os.path.normpath(file.parent)


def file_in(folder: Path, path: str) -> Path | None:
    """The file or link of exactly this name, unless the way to it leads through a link."""
    file, found = folder / path, stamp_at(folder / path)
    if not found or not (stat.S_ISREG(found[0]) or stat.S_ISLNK(found[0])) or not is_direct(file):
        return None
    # Where a disk ignores case, a rename from `a` to `A` must not find `A` there already.
    ignores_case = path != path.swapcase() and stamp_at(folder / path.swapcase()) == found
    return None if ignores_case and not _is_spelled_so(folder, path) else file


def _is_spelled_so(folder: Path, path: str) -> bool:
    for name in Path(path).parts:
        names = (unicodedata.normalize("NFC", each) for each in entries_of(folder))
        if name != ".." and unicodedata.normalize("NFC", name) not in names:
            return False
        folder /= name
    return True


def stamps_in(folder: Path, paths: Iterable[str]) -> dict[str, Stamp | None]:
    return {path: stamp_at(file) if (file := file_in(folder, path)) else None for path in paths}


def mode_of(file: Path | None) -> int | None:
    """The permissions of a file; `S_IFLNK` for a link."""
    if file is None:
        return None
    return stat.S_IFLNK if file.is_symlink() else file.stat().st_mode & 0o777


def bytes_of(file: Path) -> bytes:
    """A link holds its target's name."""
    return os.readlink(bytes(file)) if file.is_symlink() else file.read_bytes()


def are_same(one: Path | None, other: Path | None) -> bool:
    if not one or not other or mode_of(one) != mode_of(other):
        return one is other
    if one.is_symlink():
        return bytes_of(one) == bytes_of(other)
    filecmp.clear_cache()
    return filecmp.cmp(one, other, shallow=False)


def digest_at(file: Path | None) -> str | None:
    if file is None or file.is_symlink():
        return digest(bytes_of(file)) if file else None
    with file.open("rb") as reader:
        return hashlib.file_digest(reader, "sha256").hexdigest()


def make_way(folder: Path, path: str) -> Path:
    """Clears a path in a folder that commands write. Whatever they left, no link is followed."""
    *parents, name = path.split("/")
    for parent in parents:
        folder /= parent
        if not stat.S_ISDIR((stamp_at(folder) or (0,))[0]):
            remove_tree(folder)
            folder.mkdir()
    remove_tree(folder / name)
    forget_bytecode(folder / name)
    return folder / name


def forget_bytecode(source: Path) -> None:
    """Python trusts bytecode whose source has the same size and the same second of change."""
    if source.suffix == ".py" and not (cache := source.with_name("__pycache__")).is_symlink():
        for name, entry in entries_of(cache).items():
            if name.startswith(f"{source.stem}."):
                with suppress(OSError):
                    os.unlink(entry.path)


def copy_file(source: Path, target: Path) -> None:
    """A link stays a link. The copy is new, so that build tools see it as changed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target, follow_symlinks=False)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def task_folder(scratch: Path, name: str) -> Path:
    words = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:40]
    return scratch / "tasks" / f"{words}-{digest(name.encode(errors='replace'))[:8]}"


def draft_of(path: Path) -> Path:
    """The name is fixed, so repeating a write that a crash cut short clears its leftover."""
    return path.with_name(f".gonogo-{digest(os.fsencode(path.name))[:16]}.tmp")


def remove_empty_folders(path: Path) -> None:
    """A file may take the place of a folder whose files were just deleted, and of no other."""
    if path.is_dir() and not path.is_symlink():
        for folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(folder)


def prune_folders(top: Path, path: str) -> None:
    """Removes the folders above a deleted file that it leaves empty, as git does."""
    if path.startswith("../") or not is_direct(top / path):
        return
    with suppress(OSError):
        for folder in Path(path).parents[:-1]:
            with suppress(FileNotFoundError):
                (top / folder).rmdir()


def replace_file(path: Path, content: bytes | None, mode: int | None = None) -> None:
    """Write atomically, keeping the old mode unless one is given. None deletes."""
    if content is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_empty_folders(path)
    if mode is None and path.exists():
        mode = path.stat().st_mode
    draft = draft_of(path)
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_tree(path: str | Path) -> None:
    """Remove whatever is at a path, read-only folders included. Follows no link."""
    try:
        is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return
    if not is_folder:
        os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except FileNotFoundError:
        # Another process is removing it too.
        remove_tree(path)
    except PermissionError:
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name))
        os.rmdir(path)
