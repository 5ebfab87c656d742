"""Puts a question to a person, waits for as long as it takes, and binds a go to what was shown."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TypeVar

from gonogo.engine.activity import Activity, Broadcast, Slot
from gonogo.engine.gates.request import GateRequest, digest_of
from gonogo.engine.hooks import RunHooks
from gonogo.journal import events as ev
from gonogo.journal.controls import Decide, consequences
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import GateState

T = TypeVar("T")
HALT = "halt:"
"""Starts the subject of a gate that holds up the whole run."""
OVERRUN = "overrun"


@dataclass(frozen=True, slots=True)
class Decision:
    go: bool
    by: str
    note: str = ""
    choice: str | None = None
    answers: tuple[str, ...] = ()
    target: str = ""
    """What a go is for. Act on this, and never on a fresh look-up."""

    @classmethod
    def of(cls, gate: GateState, shown_target: str = "") -> "Decision":
        assert gate.decision
        said, target = gate.decision, gate.opened.target or shown_target
        return cls(said.go, said.by, said.note, said.choice, said.answers, target)


class Gates:
    def __init__(
        self, recorder: Recorder, activity: Activity, hooks: RunHooks, opened: asyncio.Event
    ) -> None:
        self._recorder, self._state = recorder, recorder.state
        self._activity, self._hooks, self._opened = activity, hooks, opened
        self._latest = {gate.opened.subject: gate for gate in self._state.gates.values()}
        self._halts = [g for g in self._state.pending_gates if g.opened.subject.startswith(HALT)]
        self.changed = Broadcast()
        """Sent when a person has acted on the run."""

    async def decide(
        self,
        subject: str,
        current: Callable[[], Awaitable[GateRequest | T]],
        slot: Slot | None = None,
        is_moot: Callable[[], bool] = lambda: False,
    ) -> Decision | T:
        """A no-go stands. A go counts only if `current`, asked again after it, shows the same.

        Where nothing is left to decide, `current` returns another value, and so does this.
        """
        while True:
            last = self._latest.get(subject)
            if last and last.status == "rejected":
                return Decision.of(last)
            request = await current()
            if not isinstance(request, GateRequest):
                self._withdraw(last, "it is no longer needed")
                return request
            if decision := self.poll(subject, request):
                return decision
            async with slot.vacated() if slot else nullcontext():
                await self.closed(self._latest[subject], is_moot)

    async def ask(self, subject: str, request: GateRequest, slot: Slot | None = None) -> Decision:
        """For a question that nothing can change while it waits."""

        async def unchanged() -> GateRequest:
            return request

        decision: Decision = await self.decide(subject, unchanged, slot)
        return decision

    def poll(self, subject: str, request: GateRequest) -> Decision | None:
        """The answer to this very question, if it has one. If not, a gate now waits for it."""
        gate = self._latest.get(subject)
        if not (gate and gate.decision and self._shows(gate, request)):
            # An agent's call that nobody can permit is on record as a refusal, and not as a gate.
            answer = request.answer_in_advance(self._state.spec.launch)
            if answer and request.kind == "tool" and request.task:
                return Decision(*answer)
            gate = self.open(subject, request)
        return Decision.of(gate, request.target) if gate.decision else None

    def open(self, subject: str, request: GateRequest) -> GateState:
        """The gate that waits with this very question, or else a new one."""
        gate = self._latest.get(subject)
        if not (gate and gate.status == "pending" and self._shows(gate, request)):
            self._withdraw(gate, "what it showed has changed")
            opened = request.opened(f"g{len(self._state.gates) + 1}", subject)
            self._recorder.emit(replace(opened, digest=digest_of(opened, self._recorder.scrub)))
            gate = self._latest[subject] = self._state.gates[opened.gate]
            self._opened.set()
            told = ("task", "gate", "kind", "prompt")
            self._hooks.notify("gate_opened", {name: getattr(gate.opened, name) for name in told})
        if answer := request.answer_in_advance(self._state.spec.launch):
            decide = Decide(gate.opened.gate, gate.opened.digest, answer[0], by=answer[1])
            self._recorder.emit(*consequences(self._state, decide))
        return gate

    def _shows(self, gate: GateState, request: GateRequest) -> bool:
        # Worked out afresh for both, so that an approval outlives a change to the digest itself.
        wanted, scrub = request.opened("", gate.opened.subject), self._recorder.scrub
        return digest_of(gate.opened, scrub) == digest_of(wanted, scrub)

    def _withdraw(self, gate: GateState | None, reason: str) -> None:
        if gate and gate.status == "pending":
            self._recorder.emit(ev.GateWithdrawn(gate.opened.gate, reason))

    def latest(self, subject: str) -> GateState | None:
        return self._latest.get(subject)

    async def closed(self, gate: GateState, is_moot: Callable[[], bool] = lambda: False) -> None:
        while gate.status == "pending":
            with self._activity.idle():
                await self.changed.wait()
            if is_moot():
                self._withdraw(gate, "it is no longer needed")

    def halt(self, cause: str, prompt: str, detail: str, go_label: str = "Try again") -> None:
        """Start no task and no call until a person has seen this."""
        if not any(gate.opened.subject == HALT + cause for gate in self.halts):
            exhibits = (ev.Exhibit("text", "What happened", detail),)
            labels = (go_label, "Stop the run")
            request = GateRequest(None, "recovery", prompt, exhibits, *labels, no_go_cancels=True)
            self._halts = [*self.halts, self.open(HALT + cause, request)]

    @property
    def halts(self) -> list[GateState]:
        return [gate for gate in self._halts if gate.status == "pending"]

    async def wait_while_halted(self) -> None:
        """Or paused."""
        while self._state.paused or self.halts:
            with self._activity.idle():
                await self.changed.wait()
