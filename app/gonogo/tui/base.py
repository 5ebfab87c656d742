"""What the home screen and the run screen share: keys, help, and ways to ask and to act."""

from collections.abc import Awaitable, Callable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen

from gonogo.tui.keyboard import key
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.ink import (
    BLANK,
    BRAND,
    KEY,
    MUTED,
    fit,
    fitting,
    hanging,
    heading,
    hint,
    joined,
    line,
    prose,
    spread,
)

if TYPE_CHECKING:
    from gonogo.tui.app import Cockpit

T = TypeVar("T")


class Base(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark,f1", "help", "Help"),
        key("colon", "app.command_palette", "Command palette (also ctrl+p)"),
        key("T", "app.flip_theme", "Light or dark theme"),
        key("q", "app.quit", "Quit"),
    ]
    HELP_TITLE: ClassVar[str] = "Everywhere"
    AUTO_FOCUS = ""
    ALLOW_SELECT = False

    @property
    def cockpit(self) -> "Cockpit":
        return cast("Cockpit", self.app)

    async def ask(self, dialog: Screen[T | None], then: Callable[[T], Awaitable[object]]) -> None:
        def answered(answer: T | None) -> None:
            if answer is not None:
                self.cockpit.attempt(lambda: then(answer))

        await self.app.push_screen(dialog, answered)

    async def compare(self, run_id: str, other: str | None = None) -> None:
        """Ask which run, unless `other` names one that is still there."""
        from gonogo.tui.dialogs import Picker, Reader
        from gonogo.tui.home.listing import run_line
        from gonogo.tui.text.markdown import markdown

        runs = [run for run in await self.cockpit.journal.runs() if run.id != run_id]
        if other and any(run.id == other for run in runs):
            text = await self.cockpit.actions.compare(other, run_id)
            reader = Reader(f"{other} and {run_id}", lambda w: markdown(text, w), source=text)
            await self.app.push_screen(reader)
        elif runs:
            options = [(run.id, run_line(run, 68)) for run in runs]
            picker = Picker(f"Compare {run_id} with", options)
            await self.ask(picker, lambda picked: self.compare(run_id, picked))
        else:
            self.notify("There is no other run to compare with.")

    async def request_quit(self) -> None:
        self.cockpit.leave()

    def key_bar(self, hints: list[Content], width: int) -> Content:
        always = joined([hint("?", "help", "question_mark"), hint("q", "quit")], "  ")
        return spread(fitting(hints, width - always.cell_length - 2, "  "), always, width)

    def key_groups(self) -> Iterator[tuple[str, list[Binding]]]:
        """The focused panel's keys, then the screen's, from the particular to the general."""
        owners: list[Any] = [self.focused] if isinstance(self.focused, Sheet) else []
        for owner in (*owners, self):
            for kind in type(owner).__mro__:
                declared = vars(kind).get("BINDINGS", ())
                if kind.__module__.startswith("gonogo") and issubclass(kind, DOMNode) and declared:
                    title = vars(kind).get("HELP_TITLE", "This panel")
                    yield title, [each for each in declared if each.show]

    def key_names(self, binding: Binding) -> str:
        each = (binding.with_key(name) for name in binding.key.split(","))
        names = " ".join(map(self.app.get_key_display, each))
        return names.replace("^", "ctrl+").replace("⏎", "enter")

    async def action_help(self) -> None:
        from gonogo.tui.dialogs import Reader

        groups = list(self.key_groups())

        def section(title: str, bindings: list[Binding], width: int) -> list[Content]:
            lines = [heading(title, width)]
            for binding in bindings:
                keys = line((f"{self.key_names(binding):>13}  ", KEY))
                lines += hanging(keys, prose(binding.description, width - keys.cell_length))
            return [*lines, BLANK]

        def draw(width: int) -> list[Content]:
            count = 2 if width >= 110 else 1
            columns: list[list[Content]] = [[] for _ in range(count)]
            for group in groups:
                min(columns, key=len).extend(section(*group, width // count - 2))
            rows = zip_longest(*columns, fillvalue=BLANK)
            lines = [line(*(fit(each, width // count) for each in row)) for row in rows]
            return [*lines, *self.legend(width)]

        await self.app.push_screen(Reader("Keys", draw))

    def legend(self, width: int) -> list[Content]:
        return []


class Opening(Base):
    """What shows while a run is being made or read."""

    def compose(self) -> ComposeResult:
        header = Sheet("header")
        header.lines = [line(BRAND, ("  opening the run…", MUTED))]
        yield header
