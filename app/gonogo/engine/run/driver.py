"""Holds a run's lock and works it until it ends, is interrupted, or can only wait for a person."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from typing import Any

from gonogo.engine.activity import stop
from gonogo.engine.files.run_branch import drop_spent_installs
from gonogo.engine.files.writing import settle_cut_writes, settle_other_runs
from gonogo.engine.gates.gates import HALT, OVERRUN
from gonogo.engine.hooks import announce_end
from gonogo.engine.run.assembly import Engine, NewLedger
from gonogo.engine.run.discussions import Discussions
from gonogo.engine.run.mission import run_mission
from gonogo.engine.spend.ledger import Ledger
from gonogo.journal import events as ev
from gonogo.journal.recorder import OnCommit, Recorder, lost_calls, recording
from gonogo.journal.state import RunState
from gonogo.journal.store import Journal
from gonogo.journal.transitions import retries
from gonogo.models.catalog.keys import require_keys
from gonogo.models.connect import Wires
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput

TICK_S = 0.05


@dataclass(frozen=True)
class Driver:
    journal: Journal
    places: Places
    wires: Wires = field(default_factory=Wires)
    linger_s: float = 0
    """How long to stay when only a person can move the run, so that a go acts at once."""
    on_commit: OnCommit | None = None
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)
    new_ledger: NewLedger = Ledger
    mission: Callable[[Engine], Coroutine[Any, Any, ev.StatusChanged]] = run_mission
    """An eval adds its scoring to this."""
    only_answers: bool = False
    """Answer the questions that a person has asked, and leave the run where it stands."""

    async def drive(self, run_id: str, *, retry: bool = False) -> RunState:
        """With `retry`, the user has said to go on: failed tasks, a pause and an outage too."""
        async with self.wires.in_use():
            while True:
                async with recording(self.journal, run_id, self.on_commit) as recorder:
                    await self._drive(recorder, retry)
                # A view that saw the lock held may have sent a command after the last look.
                owes_answer = recorder.state.has_ended and recorder.state.open_discussions
                if self.interrupted.is_set() or not (
                    owes_answer or await self.journal.waiting_commands(run_id)
                ):
                    return recorder.state
                retry = False

    async def _drive(self, recorder: Recorder, retry: bool) -> None:
        state, had_ended = recorder.state, recorder.state.has_ended
        settle_cut_writes(recorder)
        await settle_other_runs(recorder)
        recorder.emit(*lost_calls(state))
        await recorder.take_commands()
        if retry:
            recorder.emit(*_going_on(state))
        if state.open_discussions and (self.only_answers or _is_over(state)):
            await self._answer(self._engine(recorder))
        if self.only_answers or (_is_over(state) and not (retry and state.spec.routes)):
            if state.has_ended and not had_ended:
                await announce_end(recorder)
            return await recorder.commit()
        try:
            _check_can_run(state)
            recorder.emit(ev.StatusChanged("running"))
            await recorder.commit()
            await self._work(self._engine(recorder))
        except BadInput as problem:
            recorder.emit(ev.StatusChanged("interrupted", str(problem)))
            raise
        finally:
            await recorder.commit()
            settle_cut_writes(recorder)
            drop_spent_installs(recorder)

    def _engine(self, recorder: Recorder) -> Engine:
        places = replace(self.places, project=recorder.state.project)
        return Engine(recorder, places, self.wires, self.new_ledger)

    async def _answer(self, engine: Engine) -> None:
        """No task starts, and the run's status stays as it is."""
        recorder, discussions = engine.recorder, Discussions(engine)
        try:
            while recorder.state.open_discussions and not self.interrupted.is_set():
                discussions.review()
                await asyncio.sleep(TICK_S)
                await recorder.take_commands()
                engine.streams.flush()
                await recorder.commit()
        finally:
            await discussions.stop()

    async def _work(self, engine: Engine) -> None:
        recorder, state = engine.recorder, engine.recorder.state
        discussions = Discussions(engine)

        async def to_the_end() -> ev.StatusChanged:
            discussions.review()
            ending = await self.mission(engine)
            await discussions.finish()
            return ending

        mission = engine.activity.spawn(to_the_end())
        try:
            status = await self._watch(engine, mission, discussions)
        finally:
            await stop([mission])
            await discussions.stop()
        if status and status.status != state.status:
            recorder.emit(status)
        for gate in state.pending_gates if state.has_ended else ():
            recorder.emit(ev.GateWithdrawn(gate.opened.gate, "the run ended"))
        await engine.hooks.close()

    async def _watch(
        self, engine: Engine, mission: asyncio.Task[ev.StatusChanged], discussions: Discussions
    ) -> ev.StatusChanged | None:
        """Carries commands in and streamed text out. Returns the status to leave the run in."""
        recorder, state = engine.recorder, engine.recorder.state
        quiet_ticks, waiting_since = 0, 0.0
        while not (await asyncio.wait([mission], timeout=TICK_S))[0]:
            if self.interrupted.is_set():
                return ev.StatusChanged("interrupted", "stopped by a signal")
            seq = state.seq
            if events := await recorder.take_commands():
                if state.status in ("cancelled", "interrupted"):
                    mission.cancel()
                    engine.scheduler.review(events)
                    return None
                engine.scheduler.review(events)
                discussions.review()
                engine.gates.changed.send()
                engine.ledger.changed.send()
            engine.streams.flush()
            # The second quiet look is the one that decides, so only it is a long one.
            activity = engine.activity
            is_quiet = await activity.stays_at_most(0) if quiet_ticks == 1 else not activity.working
            quiet_ticks = quiet_ticks + 1 if is_quiet and state.seq == seq else 0
            if quiet_ticks == 2:
                recorder.emit(ev.StatusChanged("waiting", _waits_for(state)))
                waiting_since = time.monotonic()
            elif quiet_ticks == 0 and state.status == "waiting":
                recorder.emit(ev.StatusChanged("running"))
            await recorder.commit()
            if quiet_ticks >= 2 and not state.paused:
                if time.monotonic() - waiting_since >= self.linger_s:
                    return None
        return mission.result()


def _is_over(state: RunState) -> bool:
    return state.has_ended and all(task.has_ended for task in state.tasks.values())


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
