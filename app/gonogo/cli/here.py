"""The project that the command was typed in, and the run that it names."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from gonogo.journal.store import Journal
from gonogo.spec.places import Places


def here() -> Places:
    return Places.of(Path.cwd())


@asynccontextmanager
async def named_run(name: str) -> AsyncIterator[tuple[Journal, str]]:
    places = here()
    async with Journal.open(places.data) as journal:
        yield journal, await journal.find(name, places.project)
