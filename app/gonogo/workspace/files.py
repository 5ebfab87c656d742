"""Hashing, replacing and removing files."""

import hashlib
import os
import shutil
import stat
from pathlib import Path


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def replace_file(path: Path, content: bytes | None, mode: int | None = None) -> None:
    """Write atomically, keeping the old mode unless one is given. None deletes."""
    if content is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() and not path.is_symlink():
        # A file may take the place of a folder whose files were just deleted, and of no other.
        for folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(folder)
    if mode is None and path.exists():
        mode = path.stat().st_mode
    # The name is fixed, so repeating a write that a crash cut short clears its leftover.
    draft = path.with_name(f".gonogo-{digest(os.fsencode(path.name))[:16]}.tmp")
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
    except PermissionError:
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name))
        os.rmdir(path)
