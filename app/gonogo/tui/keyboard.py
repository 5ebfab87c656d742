"""When keys were pressed, which tells an answer from typing or a held key."""

from textual import events

ARMING_S = 0.6
"""How long a question must have been visible before a key can answer it."""
TYPING_GAP_S = 0.25


class Keyboard:
    def __init__(self) -> None:
        self.pressed_at = 0.0
        """When the latest key or click arrived, which can be well before it is handled."""
        self._key = ""
        self._typed_at = self._typed_before_at = float("-inf")

    def saw(self, event: events.Key | events.MouseDown) -> None:
        self.pressed_at, self._key = event.time, getattr(event, "key", "")
        if isinstance(event, events.Key) and (event.is_printable or event.key == "enter"):
            self._typed_before_at, self._typed_at = self._typed_at, event.time

    def is_typing(self, key: str) -> bool:
        return key == self._key and self._typed_at - self._typed_before_at < TYPING_GAP_S
