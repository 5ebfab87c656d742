"""Puts a question to a person, and waits for as long as it takes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from gonogo.engine.activity import Activity, Pulse
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import GateState

HALT = "halt:"
"""Starts the subject of a gate that holds up the whole run."""


@dataclass(frozen=True)
class Ask:
    """A gate before it has an id. `events.GateOpened` explains the fields."""

    task: str | None
    kind: ev.GateKind
    subject: str
    prompt: str
    exhibits: tuple[ev.Exhibit, ...] = ()
    go_label: str = "Go"
    no_go_label: str = "No-go"
    choices: tuple[ev.Choice, ...] = ()
    questions: tuple[ev.Question, ...] = ()
    offer_usd: Decimal | None = None
    no_go_cancels: bool = False
    binds: str = field(default="", kw_only=True)
    """What the decision also depends on, such as a call's exact arguments."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:32]

    def opened(self, gate_id: str) -> ev.GateOpened:
        shown: dict[str, Any] = {k: v for k, v in vars(self).items() if k != "binds"}
        shown["digest"] = self.digest
        return ev.GateOpened(gate=gate_id, **shown)


class Gates:
    def __init__(self, recorder: Recorder, activity: Activity) -> None:
        self._recorder, self._activity = recorder, activity
        self._state = recorder.state
        self._latest = {gate.opened.subject: gate for gate in self._state.gates.values()}
        self._halts = [g for g in self._state.pending_gates if g.opened.subject.startswith(HALT)]
        self.on_open: Callable[[ev.GateOpened], None] = lambda gate: None
        self.changed = Pulse()
        """Beats when a person has acted on the run."""

    def open(self, ask: Ask, *, anew: bool = False) -> GateState:
        """The gate for this question. An earlier answer counts only for the very same question."""
        last = self._latest.get(ask.subject)
        if last and last.opened.digest == ask.digest:
            if last.status == "pending" or (last.decision and not anew):
                return last
        elif last:
            self.withdraw(last, "what it showed has changed")
        gate_id = f"g{len(self._state.gates) + 1}"
        self._recorder.emit(ask.opened(gate_id))
        gate = self._latest[ask.subject] = self._state.gates[gate_id]
        self.on_open(gate.opened)
        return gate

    def withdraw(self, gate: GateState, reason: str) -> None:
        if gate.status == "pending":
            self._recorder.emit(ev.GateWithdrawn(gate.opened.gate, reason))

    def latest(self, subject: str) -> GateState | None:
        return self._latest.get(subject)

    def answer(self, gate: GateState, go: bool, by: str) -> None:
        """Record a decision that the user gave in advance, by a flag."""
        if gate.status == "pending":
            self._recorder.emit(ev.GateDecided(gate.opened.gate, go, by))

    async def decision(
        self, gate: GateState, is_moot: Callable[[], bool] = lambda: False
    ) -> ev.GateDecided | None:
        """None when the gate was withdrawn, or is no longer needed."""
        while gate.status == "pending":
            with self._activity.idle():
                await self.changed.wait()
            if is_moot():
                self.withdraw(gate, "it is no longer needed")
        return gate.decision

    async def ask(self, ask: Ask) -> ev.GateDecided:
        while not (decision := await self.decision(self.open(ask))):
            pass
        return decision

    def halt(self, cause: str, prompt: str, detail: str, go_label: str = "Try again") -> None:
        """Start no task and no call until a person has seen this."""
        if not any(gate.opened.subject == HALT + cause for gate in self.halts):
            exhibits = (ev.Exhibit("text", "What happened", detail),)
            labels = (go_label, "Stop the run")
            ask = Ask(None, "recovery", HALT + cause, prompt, exhibits, *labels, no_go_cancels=True)
            self._halts = [*self.halts, self.open(ask, anew=True)]

    @property
    def halts(self) -> list[GateState]:
        return [gate for gate in self._halts if gate.status == "pending"]

    @property
    def is_clear(self) -> bool:
        return not (self._state.paused or self.halts)

    async def cleared(self) -> None:
        while not self.is_clear:
            with self._activity.idle():
                await self.changed.wait()
