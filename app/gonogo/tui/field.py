"""A line of text to type in."""

from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widgets import Input

from gonogo.tui.text.lines import line


class TextField(Input):
    """Like every other key, its own take effect at once: see `keyboard.key`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        replace(each, priority=True) for each in Binding.make_bindings(Input.BINDINGS)
    ]

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None) -> None:
        shown, example = line(value).plain, line(placeholder).plain
        super().__init__(shown, example, id=id, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def takes(self, event: events.Event) -> bool:
        """Type a character or a paste. Input itself would keep only a paste's first line."""
        if isinstance(event, events.Paste):
            text = " ".join(event.text.splitlines())
        elif isinstance(event, events.Key) and event.is_printable:
            text = event.character or ""
        else:
            return False
        self.replace(line(text).plain, *self.selection)
        return True
