import asyncio
import time
from functools import partial
from types import SimpleNamespace

import pytest

from gonogo.journal.store import Journal
from gonogo.spec.places import Places
from tests.tui.stage import PAIR, Actions, Stage, sitting, spec_of


@pytest.fixture(autouse=True)
def colour(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def places(tmp_path):
    (tmp_path / "project").mkdir()
    return Places.of(tmp_path / "project")


@pytest.fixture
async def journal(places):
    async with Journal.open(places.data) as opened:
        yield opened


@pytest.fixture
def actions():
    return Actions()


@pytest.fixture
async def staged(journal, places):
    """Makes a run whose events are committed, and whose commands are taken, as they come."""
    serving = {}

    def stage(tasks=PAIR, run_id="r1", **options):
        made = Stage(journal, spec_of(places.project, tasks, **options), run_id)
        serving[made] = asyncio.create_task(made.serve())
        return made

    yield stage
    for made, task in serving.items():
        made.die()
        await task


@pytest.fixture
def screen(places, actions):
    return partial(sitting, places, actions)


@pytest.fixture
def clock(monkeypatch):
    """The time of day stands still at `now`. Textual's timers use another clock."""
    stopped = SimpleNamespace(now=1_800_000_000.0)
    monkeypatch.setattr(time, "time", lambda: stopped.now)
    return stopped
