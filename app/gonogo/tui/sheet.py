"""The widget that nearly everything is drawn on: lines in, and only changed ones repainted."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from gonogo.tui.text.colors import CURSOR
from gonogo.tui.text.lines import BLANK


class Sheet(ScrollView, can_focus=False, inherit_bindings=False):
    ALLOW_MAXIMIZE = False

    @dataclass
    class Clicked(Message):
        kind: str
        value: str
        twice: bool

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: Sequence[Content] = ()
        self._painted: dict[int, Content] = {}
        self._labels = (BLANK, BLANK)
        self.auto_links = False

    @property
    def width(self) -> int:
        return self.scrollable_content_region.width

    @property
    def height(self) -> int:
        return self.size.height

    @property
    def top(self) -> int:
        return self.scroll_offset.y

    def redraw(self) -> None:
        """Call `show` with what belongs here now."""

    def on_resize(self) -> None:
        self.redraw()

    def show(self, lines: Sequence[Content]) -> None:
        self.lines = lines
        if len(lines) != self.virtual_size.height:
            # A plain assignment would lay the whole screen out again, for each streamed line.
            self.set_reactive(Sheet.virtual_size, Size(0, len(lines)))
            self._scroll_update(self.virtual_size)
        width, top = self.width, self.top
        changed = [
            Region(0, y, width, 1)
            for y in range(self.height)
            if not _same(self.line_at(top + y), self._painted.get(y))
        ]
        if changed:
            self.refresh(*changed)

    def label(self, title: Content, subtitle: Content = BLANK) -> None:
        if not (_same(title, self._labels[0]) and _same(subtitle, self._labels[1])):
            self._labels = (title, subtitle)
            self.border_title, self.border_subtitle = title or None, subtitle or None

    def line_at(self, index: int) -> Content:
        return self.lines[index] if index < len(self.lines) else BLANK

    def reveal(self, first: int, last: int) -> None:
        """Scroll no further than it takes to show these lines."""
        self.scroll_to(y=min(max(self.top, last - self.height + 1), first), animate=False)

    def render_line(self, y: int) -> Strip:
        content = self._painted[y] = self.line_at(self.top + y)
        pieces = content.render(self.visual_style, end="", parse_style=self._style)
        return Strip([Segment(text, style.rich_style) for text, style in pieces if text])

    def _style(self, ink: str | Style) -> Style:
        if isinstance(ink, Style) or ink.startswith("@"):
            return ink if isinstance(ink, Style) else Style.null()
        if ink == CURSOR and self.app.no_color:
            ink = "reverse"
        return self.app.stylesheet.parse_style(ink)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        content = self.line_at(self.top + offset.y)
        position = len(content.truncate(offset.x))
        for start, end, ink in content.spans:
            if start <= position < end and isinstance(ink, str) and ink.startswith("@"):
                kind, _, value = ink[1:].partition(":")
                self.post_message(self.Clicked(kind, value, event.chain > 1))
                return


def _same(new: Content, old: Content | None) -> bool:
    return new is old or (old is not None and new.is_same(old))
