"""Keys that answer the gate on screen."""

from functools import partial

from gonogo.journal import controls
from gonogo.journal import events as ev
from gonogo.tui.dialogs import Field, Form
from gonogo.tui.feed import Live
from gonogo.tui.keyboard import Key
from gonogo.tui.run.screen import RunPart
from gonogo.tui.run.steering import send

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
        gate, keyboard = self.screen.gates.gate, self.host.keyboard
        if gate is None:
            self.notify("No gate is open.")
        elif not self.screen.gates.is_armed_at(keyboard.pressed_at):
            self.notify(f"This gate has only just opened. Read it, then press {pressed} again.")
        elif keyboard.is_typing(pressed):
            self.notify(f"That looked like typing. Press {pressed} alone to answer the gate.")
        else:
            await self._answer(gate, pressed)

    async def _answer(self, gate: ev.GateOpened, pressed: str) -> None:
        async def decide(
            go: bool, note: str = "", choice: str | None = None, answers: tuple[str, ...] = ()
        ) -> None:
            await send(self, controls.Decide(gate.gate, gate.digest, go, note, choice, answers))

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
            field = Field(placeholder="A note, if you have one")
            await self.screen.ask(Form(title, field), lambda note: decide(go, note[0]))
        elif pressed == "i" and gate.questions:
            await self.screen.ask(
                Form(f"Answers for {gate.task}", *map(_field, gate.questions)), reply
            )
        else:
            self.notify(f"This gate does not offer {pressed}.")


def _field(question: ev.Question) -> Field:
    options = (f"\n  {number}) {text}" for number, text in enumerate(question.options, start=1))
    return Field(question.text + "".join(options), question.default)


def _option(question: ev.Question, typed: str) -> str:
    """An option's number stands for it, unless the options are numbers themselves."""
    numbered = {str(number): text for number, text in enumerate(question.options, start=1)}
    return typed if typed in question.options else numbered.get(typed, typed)
