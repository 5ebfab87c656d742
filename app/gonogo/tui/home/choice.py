"""A field with a few possible values, all in sight."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content
from textual.message import Message

from gonogo.tui.keyboard import key
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.colors import ACCENT, MUTED
from gonogo.tui.text.lines import fit, joined, line, link, prose


class Choice(Sheet, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l,space", "move(1)", "Next choice"),
        key("left,h", "move(-1)", "Previous choice"),
    ]

    class Changed(Message):
        pass

    def __init__(self, options: Iterable[str], chosen: str, id: str | None = None) -> None:
        super().__init__(id)
        self.chosen = chosen
        self.about = dict.fromkeys([*options, chosen], "")
        """Each option, and what is said below it while it is chosen."""

    def name_of(self, option: str) -> str:
        return option or "none"

    @property
    def written(self) -> str:
        return self.chosen

    def redraw(self) -> None:
        def chip(option: str) -> Content:
            ink = f"bold reverse {ACCENT}" if option == self.chosen else MUTED
            return link(line((f" {self.name_of(option)} ", ink)), f"choice:{option}")

        names = list(self.about)
        upto = names.index(self.chosen) + 1
        while upto > 1 and joined(map(chip, names[:upto]), " ").cell_length > self.width - 2:
            names, upto = names[1:], upto - 1
        about = prose(" ".join(self.about[self.chosen].split()), max(self.width, 2), MUTED)
        rest = fit(joined(about[1:], " "), self.width)
        self.show([fit(joined(map(chip, names), " "), self.width), about[0], rest][: self.height])

    def action_move(self, step: int) -> None:
        names = list(self.about)
        self._choose(names[(names.index(self.chosen) + step) % len(names)])

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        self._choose(message.value)

    def _choose(self, option: str) -> None:
        self.chosen = option
        self.redraw()
        self.post_message(self.Changed())
