"""Paths and patterns as a model writes and reads them."""

import re

from gonogo.workspace.workspace import Location

MAX_WHOLE_BYTES = 20_000_000
"""A larger file is read page by page, and no file tool changes it."""
_MAGIC = re.compile(r"[*?{]")


def shown(location: Location) -> str:
    return location.relative or str(location.real)


def split_pattern(pattern: str) -> tuple[str, str]:
    """The path before the first wildcard, and the pattern below it: ("src", "**/*.py")."""
    magic = _MAGIC.search(pattern)
    if not magic:
        return pattern or "/", ""
    cut = pattern.rfind("/", 0, magic.start()) + 1
    return pattern[:cut] or ".", pattern[cut:]
