"""Paths as a model writes and reads them."""

import os
from pathlib import Path

from gonogo.tools.base import Access, Context
from gonogo.tools.files.lookalikes import differences, plain
from gonogo.workspace.protected import Location

MAX_WHOLE_BYTES = 20_000_000
"""A larger file is read page by page, and no file tool changes it."""


def shown(location: Location) -> str:
    return location.relative or str(location.real)


async def to_read(path: str, context: Context) -> Location:
    """Where a path that the guard has passed is read."""
    workspace = context.workspace
    location = workspace.locate(path)
    found = workspace.where_read(location)
    is_judged = found.relative == location.relative
    return found if is_judged or context.permits(Access("read", shown(found))) else location


def lookalike_path(missing: Path, context: Context) -> str:
    """A sentence about a file or folder whose name only looks like one in this path, or ""."""
    absent = next(each for each in (missing, *missing.parents) if os.path.exists(each.parent))
    folder, typed = absent.parent, absent.name
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    for name in (name for name in names if not (name + typed).isascii()):
        is_twin = name != typed and plain(name) == plain(typed)
        if is_twin and context.permits(Access("read", str(folder / name))):
            return f'There is "{name}", which has {differences(typed, name)}. Use that name.'
    return ""
