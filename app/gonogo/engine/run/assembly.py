"""What all the tasks of one live run share."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gonogo.engine.activity import Activity
from gonogo.engine.spend.calls import Caller
from gonogo.engine.gates.gates import Gates
from gonogo.engine.spend.ledger import Ledger
from gonogo.engine.spend.streaming import Streams
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import TaskState
from gonogo.spec.base import Json
from gonogo.spec.config.settings import HookEvent
from gonogo.spec.places import Places
from gonogo.tools.base import Tool
from gonogo.tools.catalog import standard_tool
from gonogo.workspace.protected import Protected
from gonogo.workspace.workspace import Workspace

if TYPE_CHECKING:
    from gonogo.guard.hooks import Hooks


class TaskFailed(Exception):
    """A task cannot go on. The message is its reason."""


class Run:
    def __init__(self, recorder: Recorder, places: Places) -> None:
        self.recorder, self.state, self.places = recorder, recorder.state, places
        self.emit, self.commit = recorder.emit, recorder.commit
        spec = self.state.spec
        self.activity = Activity()
        self.gates = Gates(recorder, self.activity)
        self.ledger = Ledger(recorder, self.gates, self.activity)
        self.streams = Streams(recorder)
        self.caller = Caller(self.ledger, self.gates, self.streams, spec.settings.retries)
        self.protected = Protected(places, spec.settings, spec.secret_env)
        self.agent_seats = asyncio.Semaphore(spec.launch.jobs)
        self.command_seats = asyncio.Semaphore(os.cpu_count() or 1)
        self.locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.tools: dict[str, Tool[Any]] = {}
        self.start_delegate: Callable[[TaskState, Workspace], asyncio.Task[None]]
        """The scheduler sets this: it starts every worker, so that it can stop every one."""
        self.background: set[asyncio.Task[None]] = set()

    @cached_property
    def hooks(self) -> "Hooks":
        from gonogo.guard.hooks import Hooks

        return Hooks(self.state.spec.settings.hooks, self.places.project, self.protected)

    @cached_property
    def reader(self) -> Tool[Any]:
        return standard_tool("read_file", self.state.spec)

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = self.activity.spawn(work)
        self.background.add(task)
        task.add_done_callback(self.background.discard)

    def has_hooks(self, event: HookEvent) -> bool:
        return any(hook.event == event for hook in self.state.spec.settings.hooks)

    async def notify(self, event: HookEvent, payload: Json) -> None:
        """Fire hooks that cannot stop anything. They see only what is already on record."""
        if self.has_hooks(event):
            await self.commit()
            if problem := await self.hooks.fire(event, {"run": self.state.id, **payload}):
                self.emit(ev.Noted(f"A {event} hook failed: {problem}", payload.get("task")))
