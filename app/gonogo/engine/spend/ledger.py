"""Spent plus reserved never exceeds the budget.

The amounts live in the run's state. The ledger decides when the next reservation may be made.
"""

import asyncio
from bisect import bisect_right
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

from gonogo.engine.activity import Activity, Broadcast, Slot
from gonogo.engine.gates.gates import HALT, OVERRUN, Gates
from gonogo.engine.gates.request import GateRequest
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import ZERO, GateState, TaskState
from gonogo.models.prices import worst_case
from gonogo.spec.base import dollars
from gonogo.spec.config.model import Model

_LOOK_AGAIN_S = 0.05


@dataclass(frozen=True)
class ReservationRequest:
    """The most that one attempt at a call could use."""

    task: TaskState
    model: Model
    input_tokens: int
    output_tokens: int
    floor_tokens: int
    """The smallest output cap with which the call is still worth making."""
    purpose: ev.Purpose = "turn"
    subject: str = ""

    def cost_usd(self, output_tokens: int) -> Decimal:
        return worst_case(self.model, self.input_tokens, output_tokens)


class Ledger:
    def __init__(self, recorder: Recorder, gates: Gates, activity: Activity) -> None:
        self._recorder, self._gates, self._activity = recorder, gates, activity
        self.state = recorder.state
        self._queue = asyncio.Lock()
        self.changed = Broadcast()
        """Sent when a call settles or a person acts: either may make room."""

    async def reserve(self, wanted: ReservationRequest) -> ev.CallReserved | None:
        """Commit a reservation, in order of arrival. None where the run goes on without it."""
        task, model = wanted.task, wanted.model
        if self._queue.locked() or wanted.cost_usd(wanted.output_tokens) > self.room_usd_for(task):
            self._recorder.emit(ev.TaskHeld(task.id, "waiting for room in the budget"))
        # The head of the queue may wait at the very gate that a question is about.
        async with Slot(self._activity, None if task.question else self._queue):
            cap = await self._affordable_cap(wanted)
            if cap is None:
                return None
            number, cost_usd = self.state.calls_made + 1, wanted.cost_usd(cap)
            reserved = ev.CallReserved(
                task.id,
                number,
                model.id,
                cost_usd,
                cap,
                wanted.purpose,
                wanted.subject,
                model.caches_long,
            )
            self._recorder.emit(reserved)
        try:
            await self._recorder.commit()
        except asyncio.CancelledError:
            self.settle(ev.CallFailed(task.id, number, "stopped before it was sent"))
            raise
        return reserved

    def settle(self, outcome: ev.Replied | ev.CallFailed) -> None:
        self._recorder.emit(outcome)
        self.changed.send()

    @property
    def why_refused(self) -> str:
        if self.state.wrapping_up:
            return "the run was wrapped up for lack of budget"
        return "the budget had no room for its next call"

    def may_halt(self, call: ev.CallReserved) -> bool:
        return not self.state.task(call.task).question

    async def _affordable_cap(self, wanted: ReservationRequest) -> int | None:
        top, was_alone = self.state.top_of(wanted.task).spec, False
        while True:
            if wanted.task.question:
                if any(gate.opened.subject == HALT + OVERRUN for gate in self._gates.halts):
                    return None
            else:
                await self._gates.wait_while_halted()
                if self.state.wrapping_up and not top.closing:
                    return None
            room_usd = self.room_usd_for(wanted.task)
            if wanted.cost_usd(wanted.output_tokens) <= room_usd:
                return wanted.output_tokens
            if self.state.in_flight:
                with self._activity.idle():
                    await self.changed.wait()
                continue
            caps = range(min(wanted.floor_tokens, wanted.output_tokens), wanted.output_tokens)
            if fitting := bisect_right(caps, room_usd, key=wanted.cost_usd):
                return caps[fitting - 1]
            if wanted.task.question or (self.state.wrapping_up and top.optional):
                return None
            if self._can_do_without(wanted.task):
                return None
            if self.state.owner_of(wanted.task).is_candidate and not was_alone:
                # Another candidate may be handing over, which would settle it with no question.
                if not (was_alone := await self._activity.stays_at_most(1)):
                    await asyncio.sleep(_LOOK_AGAIN_S)
            else:
                was_alone = False
                await self._ask_for_more(wanted)

    def _can_do_without(self, task: TaskState) -> bool:
        """A race needs no judge, and no other candidate once it has a sound one."""
        state = self.state
        race = state.stands_for(state.owner_of(task))
        return task.is_race or any(each.is_sound for each in state.candidates(race))

    def room_usd_for(self, task: TaskState) -> Decimal:
        state = self.state
        limit_usd = self._budget_limit_usd(task)
        if not task.question:
            limit_usd = min(limit_usd, self._ceiling_limit_usd())
        return max(ZERO, limit_usd - state.spent_usd - state.reserved_usd)

    def _share(self, task: TaskState) -> Decimal:
        is_closing = self.state.top_of(task).spec.closing or self.state.has_ended
        return Decimal(1) if is_closing else 1 - self.state.spec.mission.hold_back

    def _budget_limit_usd(self, task: TaskState) -> Decimal:
        return self.state.budget_usd * self._share(task)

    def _ceiling_limit_usd(self) -> Decimal:
        ceiling = self.state.ceiling
        return ceiling.spent_before_usd + ceiling.ceiling_usd if ceiling else Decimal("Infinity")

    async def _ask_for_more(self, wanted: ReservationRequest) -> None:
        # After a restart another task may be first in the queue; the gate stays the same.
        waiting = [gate for gate in self.state.pending_gates if gate.opened.kind == "budget"]
        gate = waiting[0] if waiting else self._open_budget_gate(wanted)
        await self._gates.closed(gate, is_moot=lambda: self._can_do_without(wanted.task))

    def _open_budget_gate(self, wanted: ReservationRequest) -> GateState:
        state, ceiling = self.state, self.state.ceiling
        next_usd = wanted.cost_usd(wanted.output_tokens)
        if ceiling and self._ceiling_limit_usd() < self._budget_limit_usd(wanted.task):
            subject, limit_usd = ev.CEILING, ceiling.ceiling_usd
            spent_usd = state.spent_usd - ceiling.spent_before_usd
            needed_usd = spent_usd + next_usd
        else:
            subject, limit_usd, spent_usd = "budget", state.budget_usd, state.spent_usd
            needed_usd = (spent_usd + next_usd) / self._share(wanted.task)
        offer_usd = max(limit_usd * 3 / 2, needed_usd).quantize(Decimal("0.01"), ROUND_CEILING)
        facts = [
            f"Spent: {dollars(spent_usd)} of the {dollars(limit_usd)} {subject}.",
            f"The next call, by {wanted.task.id}, may cost up to {dollars(next_usd)}.",
        ]
        if subject == "budget" and (held_usd := limit_usd - self._budget_limit_usd(wanted.task)):
            facts.append(f"{dollars(held_usd)} is held back for the closing tasks.")
        left = [task.id for task in state.tasks.values() if not task.has_ended and not task.parent]
        facts.append(f"Unfinished: {', '.join(left[:20])}{', …' if len(left) > 20 else ''}.")
        top = self.state.top_of(wanted.task).spec
        can_wrap_up = not state.wrapping_up and (top.optional or not top.closing)
        request = GateRequest(
            None,
            "budget",
            f"The next call does not fit the {dollars(limit_usd)} {subject}. "
            f"Raise it to {dollars(offer_usd)}?",
            (ev.Exhibit("text", "Where the run stands", "\n".join(facts)),),
            go_label=f"Raise to {dollars(offer_usd)}",
            no_go_label="Wrap up with what exists" if can_wrap_up else "Stop the run",
            choices=(ev.Choice(ev.STOP, "s", "Stop the run", go=False),) if can_wrap_up else (),
            offer_usd=offer_usd,
            no_go_cancels=not can_wrap_up,
        )
        return self._gates.open(subject, request)
