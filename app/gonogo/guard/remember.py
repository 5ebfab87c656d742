"""Stores an "always allow" in the user's personal settings for the project."""

import fcntl
import os
from collections.abc import Sequence
from pathlib import Path

from gonogo.spec.config.settings import Settings
from gonogo.spec.config.trust import remember, settings_powers
from gonogo.spec.parse.source import Source, read_toml
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from gonogo.workspace.files import replace_file
from gonogo.workspace.toml_edit import Table, edit_toml


def allow_always(places: Places, rules: Sequence[str]) -> None:
    """Raises BadInput, and changes nothing, if the file is damaged or cannot be written."""
    path = places.local_settings
    try:
        path.parent.mkdir(exist_ok=True)
        # Two runs in one project may add rules at the same moment.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            _ignore_in_git(path)
            _add(path, rules)
        finally:
            os.close(folder)
        # Only these: whatever else the file holds may have come with the project.
        remember(places, settings_powers(Source(path, {"permissions": {"allow": list(rules)}})))
    except OSError as error:
        raise BadInput(f"cannot be written: {error.strerror}.", path) from None


def _ignore_in_git(path: Path) -> None:
    ignore = path.with_name(".gitignore")
    if not ignore.exists():
        replace_file(ignore, f"{path.name}\n.gitignore\n".encode())
    elif path.name.encode() not in (old := ignore.read_bytes()).splitlines():
        gap = b"\n" if old and not old.endswith(b"\n") else b""
        replace_file(ignore, old + gap + f"{path.name}\n".encode())


def _add(path: Path, rules: Sequence[str]) -> None:
    source = read_toml(path) if path.exists() else Source(path, {})
    present = source.validate(Settings).permissions.allow
    new = [rule for rule in dict.fromkeys(rules) if rule not in present]
    if not new:
        return

    def add(settings: Table) -> None:
        permissions = settings.setdefault("permissions", {})
        if not isinstance(permissions.get("allow"), list):
            permissions["allow"] = list(present)
        for rule in reversed(new):
            permissions["allow"].insert(0, rule)

    edit_toml(path, add)
