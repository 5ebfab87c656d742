"""What every full screen has: keys with their help, and a way to ask."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from inspect import isawaitable
from typing import TypeVar

from textual.binding import Binding, BindingsMap, BindingType
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen

from gonogo.tui.host import ScreenHost
from gonogo.tui.keyboard import Key, key
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.lines import fitting, hint, joined, spread

_FRAME_SENT_S = 0.02
T = TypeVar("T")


class FullScreen(Screen[None]):
    AUTO_FOCUS = ""
    ALLOW_SELECT = False

    def __init__(self, host: ScreenHost) -> None:
        super().__init__()
        self.host = host
        self._groups: dict[str, list[Binding]] = {}
        self._keys: dict[str, Key] = {}
        everywhere = [
            Key("question_mark,f1", self._help, "Help"),
            Key("colon", self.app.action_command_palette, "Command palette (also ctrl+p)"),
            Key("T", partial(self.app.run_action, "flip_theme"), "Light or dark theme"),
            Key("q", self.request_quit, "Quit"),
        ]
        self.add_keys("Everywhere", everywhere)

    def add_keys(self, title: str, keys: list[Key]) -> None:
        """The help lists a later group first."""
        self._keys |= {each.names: each for each in keys}
        bindings = [key(k.names, f"press({k.names!r})", k.description) for k in keys]
        self._groups = {title: bindings} | self._groups
        # Textual's public way to bind is a class attribute, which a part cannot add to.
        self._bindings.key_to_bindings |= BindingsMap(bindings).key_to_bindings

    async def action_press(self, names: str) -> None:
        if isawaitable(work := self._keys[names].run()):
            await work

    def listed_keys(self) -> Iterator[tuple[str, list[Key]]]:
        """The focused panel's keys, then the screen's, from the particular to the general."""
        groups: list[tuple[str, DOMNode, Sequence[BindingType]]] = []
        if isinstance(panel := self.focused, Sheet):
            groups.append(("This panel", panel, panel.BINDINGS))
        groups += [(title, self, bindings) for title, bindings in self._groups.items() if bindings]
        for title, owner, bindings in groups:
            shown = (b for b in bindings if isinstance(b, Binding) and b.description)
            run = partial(self.app.run_action, default_namespace=owner)
            yield title, [Key(b.key, partial(run, b.action), b.description) for b in shown]

    async def _help(self) -> None:
        from gonogo.tui.help import help_reader

        await self.app.push_screen(help_reader(dict(self.listed_keys()), self.legend))

    def legend(self, width: int) -> list[Content]:
        return []

    def key_bar(self, hints: list[Content], width: int) -> Content:
        always = joined([hint("?", "help", "question_mark"), hint("q", "quit")], "  ")
        return spread(fitting(hints, width - always.cell_length - 2, "  "), always, width)

    async def ask(self, dialog: Screen[T | None], then: Callable[[T], Awaitable[object]]) -> None:
        def answered(answer: T | None) -> None:
            if answer is not None:
                self.host.spawn(lambda: then(answer))

        await self.app.push_screen(dialog, answered)

    def after_paint(self, callback: Callable[[], object]) -> None:
        """For slow imports. After a refresh, the writing thread has yet to send the frame."""
        self.call_after_refresh(self.set_timer, _FRAME_SENT_S, callback)

    async def request_quit(self) -> None:
        self.host.leave()

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        if message.kind == "key":
            self.app.simulate_key(message.value)
