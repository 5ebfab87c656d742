"""Keys that answer the gate on screen."""

import time
from dataclasses import replace
from functools import partial

from textual.content import Content

from gonogo.insight.review import comments_text
from gonogo.journal import controls
from gonogo.journal import events as ev
from gonogo.spec.text import counted
from gonogo.tui.base import FullScreen
from gonogo.tui.dialogs import Field, Form, Reader
from gonogo.tui.feed import Live
from gonogo.tui.keyboard import ARMING_S, TYPING_GAP_S, Key
from gonogo.tui.review.review import Answers, Review
from gonogo.tui.run.gates import offer_lines
from gonogo.tui.run.screen import RunPart
from gonogo.tui.run.steering import send
from gonogo.tui.text.colors import ASKS
from gonogo.tui.text.lines import prose

_ANSWERS = {
    "y": "Go",
    "n": "No-go, with a note",
    "Y": "Go, with a note",
    "i": "Answer the gate's questions",
    "a": "Allow for this run, where the gate offers it",
    "A": "Allow always, where the gate offers it",
    "s": "Stop, where the gate offers it",
}


class Answering(RunPart[Live]):
    title = "Gates"

    def keys(self) -> list[Key]:
        return [Key(name, partial(self.answer, name), about) for name, about in _ANSWERS.items()]

    async def answer(self, pressed: str) -> None:
        gates = self.screen.gates
        if gates.gate is None:
            self.notify("No gate is open.")
        else:
            await self._heed(gates.gate, pressed, gates.is_armed_at(self.host.keyboard.pressed_at))

    def on_review(self, review: Review) -> Answers:
        """The same keys on the review's screen, where they answer its gate and no other."""
        gate, armed_at = review.gate, time.monotonic() + ARMING_S
        assert gate

        async def answer(pressed: str) -> None:
            await self._heed(gate, pressed, self.host.keyboard.pressed_at >= armed_at)

        def offers(width: int) -> list[Content]:
            if (status := self.state.gates[gate.gate].status) != "pending":
                return prose(f"This gate was {status}. esc goes back to the run.", width, ASKS)
            return offer_lines(gate, review, width, is_armed=time.monotonic() >= armed_at)

        offered = {"y", "n", "Y", *(choice.key for choice in gate.choices)}
        keys = [Key(k, partial(answer, k), about) for k, about in _ANSWERS.items() if k in offered]
        return Answers(keys, offers)

    async def _heed(self, gate: ev.GateOpened, pressed: str, is_armed: bool) -> None:
        if not is_armed:
            self.notify(f"This gate has only just opened. Read it, then press {pressed} again.")
        elif self.host.keyboard.is_typing(pressed):
            self.notify(f"That looked like typing. Press {pressed} alone to answer the gate.")
        else:
            await self._answer(gate, pressed)

    async def _answer(self, gate: ev.GateOpened, pressed: str) -> None:
        draft = (await self.screen.gates.reviews.at(gate)).draft

        async def decide(
            go: bool, note: str = "", choice: str | None = None, answers: tuple[str, ...] = ()
        ) -> None:
            decision = controls.Decide(gate.gate, gate.digest, go, note, choice, answers)
            if not go:
                words = "\n\n".join(filter(None, [note, comments_text(draft.comments)]))
                await self._send(replace(decision, note=words))
            elif draft.comments:
                await self._go_despite(
                    len(draft.comments), replace(decision, left_out=draft.left_out)
                )
            else:
                await self._send(replace(decision, left_out=draft.left_out))

        async def reply(typed: list[str]) -> None:
            await decide(True, answers=tuple(map(_option, gate.questions, typed)))

        choice = next((each for each in gate.choices if each.key == pressed), None)
        if choice:
            self.host.spawn(lambda: decide(choice.go, choice=choice.id))
        elif pressed == "y":
            self.host.spawn(lambda: decide(True))
        elif pressed in ("n", "Y"):
            go = pressed == "Y"
            title = f"{gate.go_label if go else gate.no_go_label} ({gate.task or gate.gate})"
            field = Field(
                _about_note(gate, go, len(draft.comments)),
                "A note, if you have one",
                history="note",
            )
            await self.screen.ask(
                Form(title, field, project=self.state.project), lambda note: decide(go, note[0])
            )
        elif pressed == "i" and gate.questions:
            await self.screen.ask(
                Form(f"Answers for {gate.task}", *map(_field, gate.questions)), reply
            )
        else:
            self.notify(f"This gate does not offer {pressed}.")

    async def _go_despite(self, comments: int, decision: controls.Decide) -> None:
        text = f"A go sends no comment to anyone, and you wrote {comments}."
        is_armed = self.host.keyboard.armed_after(TYPING_GAP_S)
        question = Reader("Go without your comments?", text, [("y", "go")], is_armed=is_armed)
        await self.screen.ask(question, lambda _: self._send(decision))

    async def _send(self, decision: controls.Decide) -> None:
        await send(self, decision)
        top = self.screen.app.screen
        is_review = (
            isinstance(top, FullScreen) and self.screen.is_attached and top is not self.screen
        )
        if is_review and self.state.gates[decision.gate].decision:
            self.screen.app.pop_screen()


def _about_note(gate: ev.GateOpened, go: bool, comments: int) -> str:
    if go and gate.target:
        return "A note changes nothing in what is applied. To change that, review it with d."
    return f"It goes with your {counted(comments, 'comment')}." if comments and not go else ""


def _field(question: ev.Question) -> Field:
    options = (f"\n  {number}) {text}" for number, text in enumerate(question.options, start=1))
    return Field(question.text + "".join(options), question.default)


def _option(question: ev.Question, typed: str) -> str:
    """An option's number stands for it, unless the options are numbers themselves."""
    numbered = {str(number): text for number, text in enumerate(question.options, start=1)}
    return typed if typed in question.options else numbered.get(typed, typed)
