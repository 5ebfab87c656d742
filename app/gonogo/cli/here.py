"""The project that the command was typed in, and the run that it names."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gonogo.journal.store import Journal
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput

if TYPE_CHECKING:
    from gonogo.journal.state import RunState


def here() -> Places:
    return Places.of(Path.cwd())


@asynccontextmanager
async def named_run(name: str) -> AsyncIterator[tuple[Journal, str]]:
    places = here()
    async with Journal.open(places.data) as journal:
        yield journal, await journal.find(name, places.project)


def require_own_last(name: str, run_id: str, project: Path) -> None:
    """For a command that changes or removes something."""
    if name == "last" and not here().project.is_relative_to(project):
        raise BadInput(
            f"This folder has no runs. The last one is {run_id}, in {project}. "
            "If you mean that one, give its id."
        )


async def state_now(journal: Journal, run_id: str) -> "RunState":
    """For showing: its status is "interrupted" if its engine died."""
    state = await journal.state(run_id)
    return replace(state, status=journal.status_now(run_id, state.status))
