"""A sheet to read: scrolled by keys, searched, and with a cursor where it lists things."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import ClassVar, NamedTuple

from textual.binding import BindingType
from textual.content import Content

from gonogo.tui.keyboard import key
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.colors import CURSOR, MUTED
from gonogo.tui.text.lines import fit, line, link


class Stop(NamedTuple):
    """Lines that the cursor can rest on, and what choosing them posts."""

    first: int
    last: int
    kind: str
    value: str


class Page:
    def __init__(self, lines: Iterable[Content] = ()) -> None:
        self.lines = list(lines)
        self.stops: list[Stop] = []

    def add(self, *lines: Content) -> None:
        self.lines += lines

    def entry(self, kind: str, value: str, *lines: Content) -> None:
        self.stops.append(Stop(len(self.lines), len(self.lines) + len(lines) - 1, kind, value))
        self.lines += lines


class Pager(Sheet, can_focus=True, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "move(1)", "Down"),
        key("up,k", "move(-1)", "Up"),
        key("pagedown,ctrl+f", "turn(1)", "A page down"),
        key("pageup,ctrl+b", "turn(-1)", "A page up"),
        key("home", "first", "To the top"),
        key("end", "last", "To the end"),
        key("enter", "choose", "Open"),
        key("full_stop", "match(1)", "Next match"),
        key("comma", "match(-1)", "Previous match"),
    ]

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.stops: list[Stop] = []
        self.cursor = 0
        self.sought: re.Pattern[str] | None = None
        self._match = -1

    @property
    def stop(self) -> Stop | None:
        return self.stops[self.cursor] if self.stops else None

    def text(self) -> str:
        return "\n".join(each.plain.rstrip() for each in self.lines)

    def show_page(self, page: Page) -> None:
        """The cursor stays on its entry, wherever that is now."""
        entries = [stop[2:] for stop in page.stops]
        if self.stop and self.stop[2:] in entries:
            self.cursor = entries.index(self.stop[2:])
        self.stops, self.cursor = page.stops, max(min(self.cursor, len(entries) - 1), 0)
        self.show(page.lines)

    def line_at(self, index: int) -> Content:
        content = super().line_at(index)
        number = self._stop_from(index)
        if number < len(self.stops) and self.stops[number].first <= index:
            content = link(fit(content, self.width), f"stop:{number}")
            if number == self.cursor and self.has_focus:
                content = content.stylize_before(CURSOR)
        if self.sought:
            ink = "bold reverse $text-warning" if index == self._match else "reverse"
            content = content.highlight_regex(self.sought, style=ink)
        return content

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        if message.kind == "stop":
            message.stop()
            self.point_at(int(message.value))
            if message.twice:
                self.action_choose()

    def point_at(self, number: int) -> None:
        self.cursor = max(min(number, len(self.stops) - 1), 0)
        first, last, *_ = self.stops[self.cursor]
        self.reveal(first, len(self.lines) if self.cursor == len(self.stops) - 1 else last)
        self.reveal(first if self.cursor else max(last - self.height + 1, 0), last)
        self.show(self.lines)

    def action_move(self, step: int) -> None:
        stop, bottom = self.stop, self.top + self.height - 1
        is_cut = stop and (stop.last > bottom if step > 0 else stop.first < self.top)
        if not is_cut and 0 <= self.cursor + step < len(self.stops):
            self.point_at(self.cursor + step)
        else:
            self.scroll_to(y=self.top + step, animate=False)

    def action_turn(self, pages: int) -> None:
        self._jump(self.top + pages * max(self.height - 1, 1), pages * (self.height - 1))

    def action_first(self) -> None:
        self._jump(0, -len(self.lines))

    def action_last(self) -> None:
        self._jump(len(self.lines), len(self.lines))

    def _jump(self, top: int, cursor_lines: int) -> None:
        self.scroll_to(y=top, animate=False)
        if self.stop:
            self.point_at(self._stop_from(self.stop.first + cursor_lines))

    def _stop_from(self, index: int) -> int:
        return bisect_left(self.stops, index, key=lambda stop: stop.last)

    def action_choose(self) -> None:
        if self.stop:
            self.post_message(self.Clicked(self.stop.kind, self.stop.value, twice=True))

    def search(self, text: str, start: int | None = None) -> None:
        self.sought = re.compile(re.escape(text), re.IGNORECASE) if text else None
        self._match = (self.top if start is None else start) - 1
        self.action_match(1)

    def action_match(self, step: int) -> None:
        sought = self.sought
        hits = [n for n, each in enumerate(self.lines) if sought and sought.search(each.plain)]
        if hits:
            ahead = [n for n in hits if (n - self._match) * step > 0] or hits
            self._match = ahead[0 if step > 0 else -1]
            self.scroll_to(y=self._match - self.height // 3, animate=False)
            if self.stops:
                self.point_at(self._stop_from(self._match))
        place = f"{hits.index(self._match) + 1} of {len(hits)}  . next  , back" if hits else ""
        self.label(self._labels[0], line((place or "no match", MUTED)) if sought else line())
        self.show(self.lines)


class PageView(Pager):
    """A page that is drawn again only when `inputs` change."""

    def __init__(self, id: str, draw: Callable[[int], Page], inputs: Callable[[], object]) -> None:
        super().__init__(id or None)
        self._draw, self._inputs = draw, inputs
        self._drawn: object = None
        self.label(line(id.title()))

    def redraw(self) -> None:
        if self.width and self._drawn != (inputs := (self.width, self._inputs())):
            self._drawn = inputs
            self.show_page(self._draw(self.width))
            if self.styles.is_auto_height:
                self.refresh(layout=True)
