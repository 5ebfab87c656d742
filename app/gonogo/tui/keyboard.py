"""Keys take effect in the order pressed, and their timing tells an answer from typing."""

import time
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.keys import format_key

ARMING_S = 0.6
"""How long a question must have been visible before a key can answer it."""
TYPING_GAP_S = 0.25


class Key(NamedTuple):
    """A key of a full screen. With a description, the help and the palette list it."""

    names: str
    run: Callable[[], object]
    description: str = ""

    @property
    def label(self) -> str:
        each = ("+".join(map(format_key, name.split("+"))) for name in self.names.split(","))
        return " ".join(each).replace("⏎", "enter")


def key(keys: str, action: str, description: str = "") -> Binding:
    """Textual runs a priority binding before it reads the next key, and others some time later.

    Over a slow link keys arrive together, and "down, x" must not cancel the task above.
    """
    return Binding(keys, action, description, priority=True)


def at_once(bindings: Iterable[BindingType]) -> list[BindingType]:
    """A widget's own bindings, made to take effect like those of `key`."""
    return [replace(each, priority=True) for each in Binding.make_bindings(bindings)]


def typed(event: events.Key | events.Paste) -> str:
    """The text that it stands for. `is_printable` would drop U+3000, joiners and new emoji."""
    if isinstance(event, events.Paste):
        # Terminals paste a line break as a carriage return.
        return event.text.replace("\r\n", "\n").replace("\r", "\n")
    text = event.character or ""
    return "" if any(unicodedata.category(each) == "Cc" for each in text) else text


class Keyboard:
    def __init__(self) -> None:
        self.pressed_at = 0.0
        """When the latest key or click arrived, which can be well before it is handled."""
        self._key = ""
        self._typed_at = self._typed_before_at = float("-inf")

    def saw(self, event: events.Key | events.MouseDown) -> None:
        self.pressed_at, self._key = event.time, getattr(event, "key", "")
        if isinstance(event, events.Key) and (typed(event) or event.key == "enter"):
            self._typed_before_at, self._typed_at = self._typed_at, event.time

    def is_typing(self, key: str) -> bool:
        return key == self._key and self._typed_at - self._typed_before_at < TYPING_GAP_S

    def armed_after(self, delay_s: float) -> Callable[[], bool]:
        """A test of whether the latest key was pressed at least `delay_s` from now."""
        armed_at = time.monotonic() + delay_s
        return lambda: self.pressed_at >= armed_at
