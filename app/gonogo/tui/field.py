"""A line of text to type in."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.widgets import Input

from gonogo.tui.keyboard import at_once, typed
from gonogo.tui.text.lines import line
from gonogo.tui.text.stand_ins import held, original, pictured


class TextField(Input):
    BINDINGS: ClassVar[list[BindingType]] = at_once(Input.BINDINGS)

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None) -> None:
        example = line(placeholder).plain
        super().__init__(held(value), example, id=id, compact=True, select_on_focus=False)
        self.cursor_blink = False

    @property
    def written(self) -> str:
        return original(self.value).strip(" \t")

    @property
    def _value(self) -> Text:
        shown = pictured(self.value).replace("\t", "⇥").replace("\n", "↵")
        return Text(shown, no_wrap=True, overflow="ignore", end="")

    def takes(self, event: events.Key | events.Paste) -> bool:
        """Type a character or a paste. Input itself would keep only a paste's first line."""
        is_paste = isinstance(event, events.Paste)
        if text := typed(event).strip("\n") if is_paste else typed(event):
            self.replace(held(text.replace("\n", " ")), *self.selection)
        return is_paste or bool(text)
