"""Takes a paste whole.

Textual's parser turns what follows an escape character in a paste into keys. The line break after
a coloured word in a pasted log would then be `enter`, and start the run.
"""

from collections.abc import Iterable

from textual import events
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.drivers import linux_driver
from textual.message import Message

_ALT_ENTER = "\x1b\r"
"""Meant as a new line, and read by Textual as `enter`."""


class WholePastes(XTermParser):
    _pasted: str | None = None

    def feed(self, data: str) -> Iterable[Message]:
        if not data:
            yield from super().feed(data)
        while data:
            if self._pasted is None:
                keys, has_begun, data = data.partition(BRACKETED_PASTE_START)
                if keys:
                    yield from super().feed(keys.replace(_ALT_ENTER, "\n"))
                self._pasted = "" if has_begun else None
            else:
                self._pasted, has_ended, data = (self._pasted + data).partition(BRACKETED_PASTE_END)
                if has_ended:
                    yield events.Paste(self._pasted)
                    self._pasted = None


def take_pastes_whole() -> None:
    # The driver makes its parser itself, with no way to hand it one.
    vars(linux_driver)["XTermParser"] = WholePastes
