"""Knows when a run can only wait for a person, and bounds how much of it works at once."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Self, TypeVar

T = TypeVar("T")
_HANDOVER_TURNS = 10


class Activity:
    """Counts the coroutines that can move without help from another one or from a person."""

    def __init__(self) -> None:
        self.working = 0

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self.working += 1
        task = asyncio.create_task(work)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self.working -= 1

    async def stays_at_most(self, working: int) -> bool:
        """While one coroutine wakes another, neither counts for a few turns of the loop."""
        for _ in range(_HANDOVER_TURNS):
            if self.working > working:
                return False
            await asyncio.sleep(0)
        return True

    @contextmanager
    def idle(self) -> Iterator[None]:
        self.working -= 1
        try:
            yield
        finally:
            self.working += 1

    async def together(self, works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        tasks = [self.spawn(work) for work in works]
        try:
            with self.idle():
                return await asyncio.gather(*tasks)
        finally:
            await stop(tasks)


async def stop(tasks: list[asyncio.Task[Any]]) -> None:
    for task in tasks:
        # A second cancellation would interrupt the clean-up that the first began.
        if not task.cancelling():
            task.cancel()
    if tasks:
        await asyncio.wait(tasks)


class Both:
    """A place under two limits. It holds none of the second while it waits for the first."""

    def __init__(self, first: asyncio.Semaphore, second: asyncio.Semaphore) -> None:
        self._first, self._second = first, second

    def locked(self) -> bool:
        return self._first.locked() or self._second.locked()

    async def acquire(self) -> None:
        await self._first.acquire()
        try:
            await self._second.acquire()
        except BaseException:
            self._first.release()
            raise

    def release(self) -> None:
        self._second.release()
        self._first.release()


class Slot:
    """A task's place among those that may work at once. It gives the place up while it waits."""

    def __init__(
        self, activity: Activity, slots: asyncio.Semaphore | asyncio.Lock | Both | None
    ) -> None:
        self._activity, self._slots = activity, slots
        self._held = False
        self._waits = 0
        self.waited_s = 0.0
        """For people and for other tasks, which no time limit counts."""

    @property
    def is_contested(self) -> bool:
        return bool(self._slots and self._slots.locked())

    @property
    def is_vacated(self) -> bool:
        return not self._held

    async def __aenter__(self) -> Self:
        await self._take()
        return self

    async def __aexit__(self, *error: object) -> None:
        self._leave()

    async def _take(self) -> None:
        if self._slots and not self._held:
            with self._activity.idle():
                await self._slots.acquire()
            if self._held:
                self._slots.release()
            self._held = True

    def _leave(self) -> None:
        if self._slots and self._held:
            self._held = False
            self._slots.release()

    @asynccontextmanager
    async def vacated(self) -> AsyncIterator[None]:
        self._leave()
        self._waits += 1
        started = time.monotonic()
        try:
            yield
        finally:
            self._waits -= 1
        if not self._waits:
            await self._take()
            self.waited_s += time.monotonic() - started


class Broadcast:
    """Wakes all that wait for it, each time that it is sent."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def send(self) -> None:
        self._event.set()
        self._event.clear()

    async def wait(self) -> None:
        await self._event.wait()
