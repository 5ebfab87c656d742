"""What every full screen has: keys with their help, and a way to ask."""

from collections.abc import Awaitable, Callable
from functools import partial
from inspect import isawaitable
from typing import TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen

from gonogo.tui.host import ScreenHost
from gonogo.tui.keyboard import Key, KeyGroups, key
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.ink import fitting, hint, joined, spread

_FRAME_SENT_S = 0.02
T = TypeVar("T")


class FullScreen(Screen[None]):
    AUTO_FOCUS = ""
    ALLOW_SELECT = False

    def __init__(self, host: ScreenHost) -> None:
        super().__init__()
        self.host = host
        self._groups: KeyGroups = {}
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
        self._groups = {title: keys} | self._groups
        named = {name: each for each in keys for name in each.names.split(",")}
        self._keys |= named
        # Textual's public way to bind is a class attribute, which a part cannot add to.
        self._bindings.key_to_bindings |= {name: [key(name, f"press({name!r})")] for name in named}

    async def action_press(self, name: str) -> None:
        if isawaitable(work := self._keys[name].run()):
            await work

    def listed_keys(self) -> KeyGroups:
        """The focused panel's keys, then the screen's, from the particular to the general."""
        panel, groups = self.focused, self._groups
        if isinstance(panel, Sheet):
            shown = (each for each in panel.BINDINGS if isinstance(each, Binding) and each.show)
            run = self.app.run_action
            own = [Key(b.key, partial(run, b.action, panel), b.description) for b in shown]
            groups = {"This panel": own} | groups
        return {name: [k for k in keys if k.description] for name, keys in groups.items() if keys}

    async def _help(self) -> None:
        from gonogo.tui.help import help_reader

        await self.app.push_screen(help_reader(self.listed_keys(), self.legend))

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
