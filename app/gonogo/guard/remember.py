"""Stores an "always allow" in the user's personal settings for the project."""

import fcntl
import os
import re
import tomllib
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import tomli_w

from gonogo.spec.base import Json
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from gonogo.spec.settings import Settings
from gonogo.spec.source import Source, read_toml
from gonogo.spec.trust import remember, settings_powers
from gonogo.workspace.files import replace_file

_ALLOW = r"""\ballow["']?[ \t]*=[ \t]*"""
_STRING = r"""(?:"(?:\\.|[^"\\])*"|'[^']*')"""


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
    permissions = source.data.get("permissions", {}) | {"allow": [*new, *present]}
    wanted: Json = source.data | {"permissions": permissions}
    old = path.read_bytes() if path.exists() else b""
    mark = BOM_UTF8 if old.startswith(BOM_UTF8) else b""
    for text in _insertions(old.decode("utf-8-sig"), new):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(text) == wanted:
                replace_file(path.resolve(), mark + text.encode())
                return
    raise BadInput(f"has a form that gonogo cannot add to. Add {new} to permissions.allow.", path)


def _insertions(text: str, rules: list[str]) -> Iterator[str]:
    """The text with the rules put in at each likely place. Rewriting it would drop comments."""
    newline = "\r\n" if "\r\n" in text else "\n"
    setting = tomli_w.dumps({"allow": rules}).replace("\n", newline)
    items = setting.removeprefix("allow = [").rstrip().removesuffix("]").rstrip()
    for found in re.finditer(_ALLOW + r"\[", text):
        yield text[: found.end()] + items + text[found.end() :]
    for found in re.finditer(f"{_ALLOW}({_STRING})", text):
        yield f"{text[: found.start(1)]}[{items} {found[1]}]{text[found.end() :]}"
    ended = text if not text or text.endswith("\n") else text + newline
    for found in re.finditer(r"permissions\W*\].*\n", ended):
        yield ended[: found.end()] + setting + ended[found.end() :]
    for found in re.finditer(r"permissions\W*=\s*\{", text):
        for comma in (",", ""):
            yield f"{text[: found.end()]} {setting.rstrip()}{comma}{text[found.end() :]}"
    yield f"{ended}{newline if text else ''}[permissions]{newline}{setting}"
    yield f"permissions.{setting}{text}"
