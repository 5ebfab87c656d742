"""Paths as a model writes and reads them."""

import asyncio

from gonogo.tools.base import Access, Context
from gonogo.workspace.workspace import Location

MAX_WHOLE_BYTES = 20_000_000
"""A larger file is read page by page, and no file tool changes it."""


def shown(location: Location) -> str:
    return location.relative or str(location.real)


async def to_read(path: str, context: Context) -> Location:
    """Where a path that the guard has passed is read."""
    workspace = context.workspace
    location = workspace.locate(path)
    if workspace.root == workspace.project:
        return location
    from gonogo.workspace.ignored import lent

    found = await asyncio.to_thread(lent, workspace, location)
    is_judged = found.relative == location.relative
    return found if is_judged or context.permits(Access("read", shown(found))) else location
