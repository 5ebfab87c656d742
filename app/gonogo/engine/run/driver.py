"""Holds a run's lock and works it until it ends, is interrupted, or can only wait for a person."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from gonogo.engine.activity import stop
from gonogo.engine.spend.calls import OVERRUN, Connect
from gonogo.engine.run.mission import fly
from gonogo.engine.gates.gates import HALT
from gonogo.journal.redaction import scrubber
from gonogo.engine.run import Run
from gonogo.engine.schedule.scheduler import Scheduler
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder, lost_calls, recording
from gonogo.journal.state import RunState
from gonogo.journal.store import Journal
from gonogo.journal.transitions import retries
from gonogo.models.catalog.resolve import require_keys
from gonogo.models.connect import connect
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput

TICK_S = 0.05


@dataclass(frozen=True)
class Driver:
    journal: Journal
    places: Places
    connect: Connect = connect
    linger_s: float = 0
    """How long to stay when only a person can move the run, so that a go acts at once."""
    on_commit: Callable[[RunState, list[ev.Record]], None] = lambda state, records: None
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)

    async def drive(self, run_id: str, *, retry: bool = False) -> RunState:
        """With `retry`, the user has said to go on: failed tasks, a pause and an outage too."""
        while True:
            async with recording(self.journal, run_id) as recorder:
                await self._drive(recorder, retry)
            # A command may have come after the last look, from a view that saw the lock held.
            if self.interrupted.is_set() or not await self.journal.waiting_commands(run_id):
                return recorder.state
            retry = False

    async def _drive(self, recorder: Recorder, retry: bool) -> None:
        state = recorder.state
        recorder.scrub = scrubber(state.spec.secret_env)
        recorder.on_commit = lambda records: self.on_commit(state, records)
        recorder.emit(*lost_calls(state))
        await recorder.take_commands()
        if retry:
            recorder.emit(*_going_on(state))
        is_over = state.has_ended and all(task.has_ended for task in state.tasks.values())
        if is_over and not (retry and state.spec.routes):
            return await recorder.commit()
        try:
            _check_can_run(state)
            recorder.emit(ev.StatusChanged("running"))
            await recorder.commit()
            await self._work(Run(recorder, replace(self.places, project=state.project)))
        except BadInput as problem:
            recorder.emit(ev.StatusChanged("interrupted", str(problem)))
            raise
        finally:
            await recorder.commit()

    async def _work(self, live: Run) -> None:
        scheduler = Scheduler(live)

        def gate_opened(gate: ev.GateOpened) -> None:
            scheduler.wake()
            if live.has_hooks("gate_opened"):
                payload = {
                    "task": gate.task,
                    "gate": gate.gate,
                    "kind": gate.kind,
                    "prompt": gate.prompt,
                }
                live.in_background(live.notify("gate_opened", payload))

        live.gates.on_open = gate_opened
        flight = live.activity.spawn(fly(live, scheduler, self.connect))
        try:
            status = await self._watch(live, scheduler, flight)
        finally:
            await stop([flight])
            await live.caller.close()
        if status and status.status != live.state.status:
            live.emit(status)
        if live.state.has_ended:
            for gate in live.state.pending_gates:
                live.gates.withdraw(gate, "the run ended")
        if live.background:
            await asyncio.wait(live.background)
        if live.state.has_ended:
            await live.notify("run_end", {"status": live.state.status})

    async def _watch(
        self, live: Run, scheduler: Scheduler, flight: asyncio.Task[ev.StatusChanged]
    ) -> ev.StatusChanged | None:
        """Carries commands in and streamed text out. Returns the status to leave the run in."""
        state, quiet_ticks, waiting_since = live.state, 0, 0.0
        while not (await asyncio.wait([flight], timeout=TICK_S))[0]:
            if self.interrupted.is_set():
                return ev.StatusChanged("interrupted", "stopped by a signal")
            seq = state.seq
            if events := await live.recorder.take_commands():
                if state.status in ("cancelled", "interrupted"):
                    flight.cancel()
                    scheduler.review(events)
                    return None
                scheduler.review(events)
                live.gates.changed.beat()
                live.ledger.changed.beat()
            live.streams.flush()
            # A coroutine that was just woken does not count as working yet, so look twice.
            quiet_ticks = 0 if live.activity.working or state.seq != seq else quiet_ticks + 1
            if quiet_ticks == 2:
                live.emit(ev.StatusChanged("waiting", _waits_for(state)))
                waiting_since = time.monotonic()
            elif quiet_ticks == 0 and state.status == "waiting":
                live.emit(ev.StatusChanged("running"))
            await live.commit()
            if quiet_ticks >= 2 and not state.paused:
                if time.monotonic() - waiting_since >= self.linger_s:
                    return None
        return flight.result()


def _waits_for(state: RunState) -> str:
    gates = state.pending_gates
    return "paused" if state.paused or not gates else gates[0].opened.prompt


def _going_on(state: RunState) -> list[ev.Event]:
    # Whether to trust a provider that billed too much is a decision, and resuming is not one.
    outages = [
        ev.GateWithdrawn(gate.opened.gate, "the run was resumed")
        for gate in state.pending_gates
        if gate.opened.subject.startswith(HALT) and gate.opened.subject != HALT + OVERRUN
    ]
    return [
        *retries(state, only_closing=state.wrapping_up),
        *outages,
        *([ev.PauseChanged(False)] if state.paused else []),
    ]


def _check_can_run(state: RunState) -> None:
    if not state.project.is_dir():
        raise BadInput(
            f"The project of run {state.id} is no longer at {state.project}. "
            f"If it moved, run `gonogo resume {state.id} --project NEW_PLACE`."
        )
    require_keys(state.spec.all_models)
