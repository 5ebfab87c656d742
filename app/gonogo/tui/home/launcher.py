"""The form that starts a run."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from gonogo.tui.field import TextField
from gonogo.tui.keyboard import key
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.ink import ACCENT, MUTED, fit, joined, line, link, prose

if TYPE_CHECKING:
    from gonogo.spec.run import Launch

ROUTER = ""
_ROUTER_ABOUT = "The router reads the request, and picks a mission or one agent."


class MissionChoice(Sheet, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l,space", "move(1)", "Next mission"),
        key("left,h", "move(-1)", "Previous mission"),
    ]

    class Changed(Message):
        pass

    def __init__(self, chosen: str) -> None:
        super().__init__("mission")
        self.chosen = chosen
        self.about = {ROUTER: _ROUTER_ABOUT} | ({chosen: ""} if chosen else {})

    def redraw(self) -> None:
        def chip(name: str) -> Content:
            ink = f"bold reverse {ACCENT}" if name == self.chosen else MUTED
            return link(line((f" {name or 'router'} ", ink)), f"mission:{name}")

        names = list(self.about)
        upto = names.index(self.chosen) + 1
        while upto > 1 and joined(map(chip, names[:upto]), " ").cell_length > self.width - 2:
            names, upto = names[1:], upto - 1
        about = prose(" ".join(self.about[self.chosen].split()), max(self.width, 2), MUTED)
        rest = fit(joined(about[1:], " "), self.width)
        self.show([fit(joined(map(chip, names), " "), self.width), about[0], rest])

    def action_move(self, step: int) -> None:
        names = list(self.about)
        self._choose(names[(names.index(self.chosen) + step) % len(names)])

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        self._choose(message.value)

    def _choose(self, name: str) -> None:
        self.chosen = name
        self.redraw()
        self.post_message(self.Changed())


class Launcher(Vertical):
    def __init__(self, launch: "Launch | None") -> None:
        super().__init__(id="launcher")
        budget = "" if not launch or launch.budget_usd is None else str(launch.budget_usd)
        self.request = TextField(launch.request if launch else "", "What should the team do?")
        self.mission = MissionChoice((launch and launch.mission) or ROUTER)
        self.budget = TextField(budget, id="budget")
        self.forecast = Static(id="forecast")
        after = launch and launch.after
        self.border_title = line(f"Follow-up to {after}" if after else "New run")

    def compose(self) -> ComposeResult:
        with Horizontal(id="request-row"):
            yield Static("Request", classes="label")
            yield self.request
        with Horizontal(id="mission-row"):
            yield Static("Mission", classes="label")
            yield self.mission
        with Horizontal(id="budget-row"):
            yield Static("Budget $", classes="label")
            yield self.budget
            yield self.forecast
