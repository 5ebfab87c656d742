"""The field itself, and the tray below it for completions and attached files."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, cast

from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import TextArea

from gonogo.tui.composer import mentions
from gonogo.tui.composer.history import Draft, History
from gonogo.tui.editor import edit_text
from gonogo.tui.host import ScreenHost
from gonogo.tui.keyboard import at_once, key, typed
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.colors import CURSOR, LIVE, MUTED
from gonogo.tui.text.lines import fit, joined, line, spread, wrapped
from gonogo.tui.text.stand_ins import held, original, pictured

KEYS = (("ctrl+j", "new line"), ("ctrl+g", "edit"), ("@", "file"), ("↑", "history"))
_NEW_LINE = ("ctrl+j", "shift+enter", "alt+enter")


class Composer(TextArea):
    """Mount `framed()`. The screen binds `enter`, reads `written` and `attached`, and calls `keep`.

    Only a mention that the user typed, chose or dropped attaches a file. One in pasted text is
    someone else's word, and stays text.
    """

    BINDINGS: ClassVar[list[BindingType]] = [*at_once(TextArea.BINDINGS), key("ctrl+g", "editor")]

    def __init__(
        self,
        text: str = "",
        placeholder: str = "",
        *,
        kind: str = "note",
        project: Path | None = None,
        attached: Iterable[Path] = (),
        attaches: bool = True,
    ) -> None:
        """Texts of one `kind` share a history. Without `attaches`, `@` only completes a path."""
        super().__init__(
            held(text), compact=True, highlight_cursor_line=False, placeholder=line(placeholder)
        )
        self.cursor_blink = self.match_cursor_bracket = False
        self._host = cast(ScreenHost, self.app)
        self._project = project or self._host.places.project
        self._past = History(self._host.places.data, kind)
        self._attaches, self._tray = attaches, Sheet()
        self._mentions: dict[str, str] = {}
        self._files: list[str] | None = None
        self._offers: list[str] = []
        self._offer = 0
        self._earlier: list[Draft] | None = None
        self._later: list[Draft] = []
        self._given = tuple(attached)

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)
        for path in self._given:
            name = str(path).removeprefix(f"{self._project}/")
            if mentions.is_in(self.written, word := mentions.mention(name)):
                self._note_file(word, name)
            else:
                self._add(name)
        self._draw_tray()

    def framed(self) -> Vertical:
        return Vertical(self, self._tray, classes="composer")

    @property
    def written(self) -> str:
        """Exactly what was typed or pasted, or nothing if that is blank."""
        return original(self.text) if self.text.strip() else ""

    @property
    def attached(self) -> tuple[Path, ...]:
        paths = self._draft().mentions.values() if self._mentions else ()
        return tuple(map(Path, dict.fromkeys(paths)))

    def keep(self) -> None:
        """Add the text to the history."""
        if self.written:
            self._past.add(self._draft(), self._host.actions.secret_env(self._project))

    def _draft(self) -> Draft:
        text = original(self.text)
        return Draft(
            text, {w: path for w, path in self._mentions.items() if mentions.is_in(text, w)}
        )

    def get_line(self, line_index: int) -> Text:
        return Text(pictured(self.document.get_line(line_index)), end="", no_wrap=True)

    def takes(self, event: events.Key | events.Paste) -> bool:
        """Act on a key before the screen can. Says whether it did."""
        if isinstance(event, events.Paste):
            self._paste(typed(event))
        elif text := "\n" if event.key in _NEW_LINE else typed(event):
            self._type(text)
            self._complete()
        elif self._offers and event.key in ("up", "down", "tab", "enter", "escape"):
            self._choose(event.key)
        elif event.key == "backspace":
            self.action_delete_left()
            if self._offers:
                self._complete()
        else:
            self._show_offers([])
            return event.key in ("up", "down") and self._step(is_up=event.key == "up")
        return True

    def _type(self, text: str, *, over: int = 0) -> None:
        """`over` is how many characters before the cursor it replaces."""
        (row, column), end = sorted(self.selection)
        self.replace(held(text), (row, column - over), end, maintain_selection_offset=False)

    def _before_cursor(self) -> str:
        row, column = min(self.selection)
        return original(self.document.get_line(row)[:column])

    def _paste(self, text: str) -> None:
        self._show_offers([])
        is_asked_for = mentions.being_typed(self._before_cursor()) == ("@", "")
        names = mentions.dropped(text) if self._attaches else []
        if names and (is_asked_for or all(n.lower().endswith(mentions.PICTURES) for n in names)):
            self._type("", over=is_asked_for)
            for name in names:
                self._add(name)
        else:
            self._type(text)

    def _add(self, name: str) -> None:
        word = mentions.mention(name)
        gap = " " * bool(self._before_cursor()[-1:].strip())
        self._type(f"{gap}{word} ")
        self._note_file(word, name)

    def _note_file(self, word: str, name: str) -> bool:
        path = mentions.located(self._project, name)
        if (is_file := os.path.isfile(path)) and self._attaches:
            self._mentions[word] = str(path)
        return is_file

    def _complete(self) -> None:
        found = mentions.being_typed(self._before_cursor())
        if not found or self._note_file(*found):
            self._show_offers([])
            return
        if self._files is None:
            self._files = []
            self._host.spawn(self._list_files, owner=self)
        self._show_offers(mentions.completions(self._project, self._files, found[1]))

    async def _list_files(self) -> None:
        self._files = await self._host.actions.project_files(self._project)
        found = mentions.being_typed(self._before_cursor())
        if self.has_focus and found and found[0] not in self._mentions:
            self._show_offers(mentions.completions(self._project, self._files, found[1]))

    def _choose(self, pressed: str) -> None:
        found = mentions.being_typed(self._before_cursor())
        if pressed in ("up", "down"):
            self._offer = (self._offer + (1 if pressed == "down" else -1)) % len(self._offers)
            self._draw_tray()
        elif pressed == "escape" or not found:
            self._show_offers([])
        else:
            name = self._offers[self._offer]
            word = mentions.mention(name)
            self._type(word + " " * self._note_file(word, name), over=len(found[0]))
            self._complete()

    def _step(self, *, is_up: bool) -> bool:
        """A row up or down; from the first or last row, to another text of the history."""
        rows = self.navigator
        is_at_edge = rows.is_first_wrapped_line if is_up else rows.is_last_wrapped_line
        if not is_at_edge(self.cursor_location):
            (self.action_cursor_up if is_up else self.action_cursor_down)()
            return True
        if self._earlier is None:
            self._earlier = [each for each in self._past.drafts() if each.text != self.written]
        source, passed = (self._earlier, self._later) if is_up else (self._later, self._earlier)
        if not source:
            return False
        passed.append(self._draft())
        text, self._mentions = source.pop()
        self.load_text(held(text))
        self.move_cursor((0, 0) if is_up and "\n" in text else self.document.end)
        return True

    def action_editor(self) -> None:
        async def edit() -> None:
            text = edit_text(self.app, original(self.text))
            self.select_all()
            self._type(text)

        self._host.spawn(edit)

    def _show_offers(self, offers: list[str]) -> None:
        self._offers, self._offer = offers, 0
        self._draw_tray()

    def on_text_area_changed(self) -> None:
        self._draw_tray()
        self.call_after_refresh(self.scroll_cursor_visible)

    def on_resize(self) -> None:
        self._draw_tray()

    def on_blur(self) -> None:
        self._show_offers([])

    def _draw_tray(self) -> None:
        width = max(self.size.width, 2)
        rows = [self._offer_row(number, width) for number in range(len(self._offers))]
        if not rows and (names := [(path.name, LIVE) for path in self.attached]):
            rows = wrapped(line(("Attached: ", MUTED), joined(names)), width)
        if self._tray.display != bool(rows) or len(rows) != len(self._tray.lines):
            self._tray.display, self._tray.styles.height = bool(rows), len(rows)
        self._tray.show(rows)

    def _offer_row(self, number: int, width: int) -> Content:
        name = self._offers[number]
        shown = line(name if len(name) < width - 4 else f"…{name[5 - width :]}")
        if number != self._offer:
            return fit(shown, width)
        return spread(shown, line(("tab", MUTED)), width).stylize_before(CURSOR)
