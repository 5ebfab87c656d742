"""The files of a diff as one stream, with a cursor. Only what is on screen is laid out."""

from collections.abc import Callable, Iterator
from itertools import islice
from re import Pattern
from typing import NamedTuple

from rich.cells import set_cell_size
from textual import events
from textual.content import Content
from textual.message import Message

from gonogo.insight.diffs import Line
from gonogo.tui.review.code import split_from
from gonogo.tui.review.rows import Row, Section
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.colors import ACCENT, CURSOR, LIVE
from gonogo.tui.text.lines import line

_MARGIN = 3
_WHEEL = 3


class Place(NamedTuple):
    file: int
    row: int


class DiffView(Sheet):
    class Moved(Message):
        """By the mouse, or by a change of size."""

    def __init__(self) -> None:
        super().__init__("diff")
        self.sections: list[Section] = []
        self.first = self.cursor = Place(0, 0)
        self.selected_from: Place | None = None
        """Where a selection began."""
        self.wants_split: bool | None = None
        self.sought: Pattern[str] | None = None
        self._shape, self._split_from = (80, False), 0
        self._shown: list[Place] = []
        self._is_dragging = False

    @property
    def is_split(self) -> bool:
        return self._shape[1]

    @property
    def section(self) -> Section:
        return self.sections[self.cursor.file]

    @property
    def row(self) -> Row:
        return self.row_at(self.cursor)

    def rows(self, file: int) -> list[Row]:
        return self.sections[file].rows(*self._shape)

    def row_at(self, place: Place) -> Row:
        return self.rows(place.file)[place.row]

    def open(self, sections: list[Section], file: int) -> None:
        self.sections, self.selected_from = sections, None
        self.first = self.cursor = Place(file, 0)
        self._split_from = split_from(section.file for section in sections)

    def _walk(
        self, start: Place, step: int, holds: Callable[[Section], object] = bool
    ) -> Iterator[Place]:
        """From `start` on, in the files that `holds` accepts."""
        for file in range(start.file, len(self.sections) if step > 0 else -1, step):
            if holds(self.sections[file]):
                every = range(len(self.rows(file)))
                rows = every[start.row :: step] if file == start.file else every[::step]
                yield from (Place(file, row) for row in rows)

    def _moved(self, start: Place, rows: int) -> Place:
        return list(islice(self._walk(start, 1 if rows > 0 else -1), abs(rows) + 1))[-1]

    def move(self, rows: int) -> None:
        self.point_at(self._moved(self.cursor, rows))

    def turn(self, rows: int) -> None:
        self.first = self._moved(self.first, rows)
        self.move(rows)

    def point_at(self, place: Place, *, lead: int | None = None) -> None:
        """With `lead`, that many rows show above it, or more at the end of the stream."""
        if self.selected_from and place.file != self.selected_from.file:
            last = len(self.rows(self.selected_from.file)) - 1
            place = Place(self.selected_from.file, last * (place > self.selected_from))
        self.cursor, margin = place, min(_MARGIN, self.height // 3)
        if lead is not None:
            self.first = self._moved(place, -lead)
        elif self.first != Place(place.file, 0):
            self.first = min(self.first, self._moved(place, -margin))
        span = max(self.height - 1, 0)
        bottom = max(self._moved(self.first, span), self._moved(place, margin))
        self.first = min(self._moved(bottom, -span), place)

    def seek(
        self, step: int, is_wanted: Callable[[Place], object], holds: Callable[[Section], object]
    ) -> bool:
        places = (each for each in self._walk(self.cursor, step, holds) if each != self.cursor)
        if found := next(filter(is_wanted, places), None):
            is_in_view = found in self._shown[_MARGIN : self.height * 2 // 3]
            self.point_at(found, lead=None if is_in_view else self.height // 4)
        return found is not None

    def selected(self) -> list[Line]:
        """In the order of a unified diff, however they are laid out."""
        first, last = sorted((self.selected_from or self.cursor, self.cursor))
        rows = self.rows(first.file)[first.row : last.row + 1]
        lines = dict.fromkeys(each for row in rows for each in self.section.lines_of(row))
        ordered: list[Line] = []
        added: list[Line] = []
        for each in lines:
            if each.sign == " ":
                ordered, added = ordered + added, []
            (added if each.sign == "+" else ordered).append(each)
        return ordered + added

    def rearrange(self, change: Callable[[], object]) -> None:
        """Makes a change that moves rows, and keeps the cursor's line where it is on screen."""
        was, (file, at) = self.row, self.cursor
        lead = self._shown.index(self.cursor) if self.cursor in self._shown else 0
        change()
        rows, self.selected_from = self.rows(file), None
        same = (
            number
            for number, row in enumerate(rows if was.about is not None else ())
            if was.about == row.about or was.about in self.section.lines_of(row)
        )
        self.point_at(Place(file, next(same, min(at, len(rows) - 1))), lead=lead)

    def redraw(self) -> None:
        if not (self.width and self.height):
            return
        is_split = self.width >= self._split_from if self.wants_split is None else self.wants_split
        if self._shape != (shape := (max(self.width - 1, 20), is_split)):
            self.rearrange(lambda: setattr(self, "_shape", shape))
        self._shown = list(islice(self._walk(self.first, 1), self.height))
        if self.first != self.cursor:
            # The heading of the file at the top stays in view.
            self._shown[0] = Place(self.first.file, 0)
        self.show([self._line(place) for place in self._shown])

    def _line(self, place: Place) -> Content:
        section, ends = (
            self.sections[place.file],
            sorted((self.selected_from or self.cursor, self.cursor)),
        )
        content = section.draw(self.row_at(place))
        if self.sought:
            content = content.highlight_regex(self.sought, style="reverse")
        if not ends[0] <= place <= ends[1]:
            return line(" ", content)
        mark = ("▌", ACCENT if self.selected_from else LIVE)
        content, look = line(mark, content).truncate(self.width, pad=True), section.look
        if self.row_at(place).kind != "code":
            return content.stylize(CURSOR, 0, 1)
        # Only the numbers: the code's own tint says whether it was added or removed.
        content = content.stylize(CURSOR, 0, look.gutter - 1)
        if look.is_split:
            start = len(set_cell_size(content.plain, look.side + 2))
            content = content.stylize(CURSOR, start, start + look.gutter - 2)
        return content

    def on_resize(self) -> None:
        self.point_at(self.cursor)
        self.post_message(self.Moved())

    def on_mouse_scroll_down(self) -> None:
        self._scroll(_WHEEL)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-_WHEEL)

    def _scroll(self, rows: int) -> None:
        self.turn(rows)
        self.post_message(self.Moved())

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.selected_from, self._is_dragging = None, True
        self._point_with(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._is_dragging &= bool(event.button)
        if self._is_dragging and self._shown[event.y : event.y + 1] != [self.cursor]:
            self.selected_from = self.selected_from or self.cursor
            self._point_with(event)

    def _point_with(self, event: events.MouseEvent) -> None:
        if 0 <= event.y < len(self._shown):
            place = self._shown[event.y]
            if not self.selected_from or place.file == self.selected_from.file:
                self.cursor, self.first = place, min(self.first, place)
            self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1 or self.row.kind == "gap":
            self.post_message(self.Clicked("key", "enter", twice=True))
