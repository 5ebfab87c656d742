"""A run as it happens, and the answers to its gates."""

import asyncio
import time
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from gonogo.journal import controls
from gonogo.journal import events as ev
from gonogo.tui.dialogs import Field, Form, Reader
from gonogo.tui.feed import Live
from gonogo.tui.keyboard import key
from gonogo.tui.run.bars import standing
from gonogo.tui.run.steering import Steering
from gonogo.tui.text.ink import counted, hint

BUSY_POLL_S, IDLE_POLL_S = 0.05, 0.25
_BUSY_FOR_S = 2


class LiveScreen(Steering):
    HELP_TITLE = "Gates"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "answer('y')", "Go"),
        key("n", "answer('n')", "No-go, with a note"),
        key("Y", "answer('Y')", "Go, with a note"),
        key("i", "answer('i')", "Answer the gate's questions"),
        key("a", "answer('a')", "Allow for this run, where the gate offers it"),
        key("A", "answer('A')", "Allow always, where the gate offers it"),
        key("s", "answer('s')", "Stop, where the gate offers it"),
    ]

    def __init__(self, feed: Live, gate: str | None = None) -> None:
        super().__init__(feed, answerable=True)
        self.view = "result" if feed.state.has_ended else "agents"
        self._announced = set(feed.state.gates)
        self._had_ended = feed.state.has_ended
        if gate:
            self.gates.put_up(gate)

    def on_mount(self) -> None:
        self.cockpit.attempt(self._follow, owner=self)

    def on_screen_suspend(self) -> None:
        self.gates.covered()

    async def _follow(self) -> None:
        busy_until = 0.0
        while True:
            began_s = time.thread_time()
            if await self._catch_up():
                busy_until = time.monotonic() + _BUSY_FOR_S
            pause_s = BUSY_POLL_S if time.monotonic() < busy_until else IDLE_POLL_S
            # However large the run, most of the time is left for keys.
            await asyncio.sleep(min(max(pause_s, 3 * (time.thread_time() - began_s)), 1))

    async def _catch_up(self) -> bool:
        has_news = await self.feed.poll()
        if self.is_attached:
            self._announce()
            self.redraw(only_streams=True)
        return has_news

    def _announce(self) -> None:
        state, waiting = self.state, {gate.opened.gate for gate in self.state.pending_gates}
        has_just_ended = state.has_ended and not self._had_ended
        if has_just_ended or not waiting <= self._announced:
            self.app.bell()
        if has_just_ended and self.view == "agents":
            self.action_view("result")
        self._announced, self._had_ended = self._announced | waiting, state.has_ended
        glyph, words, _ = standing(self.feed)
        news = f"◆ {counted(len(waiting), 'gate')} waiting" if waiting else f"{glyph} {words}"
        self.cockpit.entitle(f"{news} · {state.spec.mission.name} · gonogo")

    def hints(self) -> list[Content]:
        state, task = self.state, self.selected
        offers = [
            ("R", "resume", self.feed.status == "interrupted"),
            ("R", "retry what failed", self.feed.status == "failed"),
            ("f", "follow up", state.has_ended),
            ("P", "replay", state.has_ended),
            ("w", "write off", bool(state.unconfirmed)),
            ("r", "retry", not controls.why_refused(state, controls.RetryTask(task.id))),
            ("m", "message", not controls.why_refused(state, controls.Tell(task.id, ""))),
            ("p", "go on" if state.paused else "pause", not state.has_ended),
            ("b", "budget", not state.has_ended),
            ("x", "cancel task", not task.has_ended),
            ("F", "fork", task.has_ended),
            ("H", "home", True),
        ]
        own = [hint(name, label) for name, label, applies in offers if applies]
        reading = super().hints()
        return [*reading[:2], *own, *reading[2:]] if state.has_ended else [*reading, *own]

    async def action_answer(self, pressed: str) -> None:
        gate, keyboard = self.gates.gate, self.cockpit.keyboard
        if gate is None:
            self.notify("No gate is open.")
        elif not self.gates.is_armed_at(keyboard.pressed_at):
            self.notify(f"This gate has only just opened. Read it, then press {pressed} again.")
        elif keyboard.is_typing(pressed):
            self.notify(f"That looked like typing. Press {pressed} alone to answer the gate.")
        else:
            await self._answer(gate, pressed)

    async def _answer(self, gate: ev.GateOpened, pressed: str) -> None:
        async def decide(
            go: bool, note: str = "", choice: str | None = None, answers: tuple[str, ...] = ()
        ) -> None:
            await self.send(controls.Decide(gate.gate, gate.digest, go, note, choice, answers))

        async def reply(typed: list[str]) -> None:
            await decide(True, answers=tuple(map(_option, gate.questions, typed)))

        choice = next((each for each in gate.choices if each.key == pressed), None)
        if choice:
            self.cockpit.attempt(lambda: decide(choice.go, choice=choice.id))
        elif pressed == "y":
            self.cockpit.attempt(lambda: decide(True))
        elif pressed in ("n", "Y"):
            go = pressed == "Y"
            title = f"{gate.go_label if go else gate.no_go_label} ({gate.task or gate.gate})"
            field = Field(placeholder="A note, if you have one")
            await self.ask(Form(title, field), lambda note: decide(go, note[0]))
        elif pressed == "i" and gate.questions:
            await self.ask(Form(f"Answers for {gate.task}", *map(_field, gate.questions)), reply)
        else:
            self.notify(f"This gate does not offer {pressed}.")

    async def request_quit(self) -> None:
        async def leave(answer: str) -> None:
            if answer in ("p", "X"):
                stop = controls.SetPaused(True) if answer == "p" else controls.Cancel()
                await self.send(stop, moves=False)
            self.cockpit.leave()

        if self.feed.status != "running" or self.state.paused:
            self.cockpit.leave()
            return
        text = f"It goes on without this screen. To come back: gonogo attach {self.state.id}"
        answers = [("q,enter", "leave it going"), ("p", "pause it"), ("X", "cancel it")]
        await self.ask(Reader("Leave the run going?", text, answers), leave)


def _field(question: ev.Question) -> Field:
    options = (f"\n  {number}) {text}" for number, text in enumerate(question.options, start=1))
    return Field(question.text + "".join(options), question.default)


def _option(question: ev.Question, typed: str) -> str:
    """An option's number stands for it, unless the options are numbers themselves."""
    numbered = {str(number): text for number, text in enumerate(question.options, start=1)}
    return typed if typed in question.options else numbered.get(typed, typed)
