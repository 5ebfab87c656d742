"""The form that starts a run."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from gonogo.spec.problems import BadInput
from gonogo.tui.amounts import NOT_AN_AMOUNT, amount_usd
from gonogo.tui.field import TextField
from gonogo.tui.keyboard import key
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.colors import ACCENT, MUTED
from gonogo.tui.text.lines import fit, joined, line, link, prose

if TYPE_CHECKING:
    from gonogo.spec.mission.tasks import Mission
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
        given = launch.params.items() if launch else ()
        self.params = TextField(shlex.join(f"{name}={value}" for name, value in given), id="params")
        self._launch = launch
        self._missions: dict[str, Mission] = {}
        if launch and launch.agent:
            self.mission.about[ROUTER] = (
                f"Not routed: this request goes to the agent {launch.agent}."
            )
        title = "New run"
        if launch and launch.after:
            title = f"Follow-up to {launch.after}: check the budget, then press enter"
        self.border_title = line(title)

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
        with Horizontal(id="params-row"):
            yield Static("Params", classes="label")
            yield self.params

    def offer(self, missions: "list[Mission]") -> None:
        self._missions = {mission.name: mission for mission in missions}
        self.mission.about |= {mission.name: mission.use_when for mission in missions}
        self.mission.redraw()
        self.on_mission_choice_changed()

    def on_mission_choice_changed(self) -> None:
        examples = []
        if mission := self._missions.get(self.mission.chosen):
            for name, default in mission.params.items():
                plain = default if isinstance(default, str | int | float) else "…"
                examples.append(f"{name}={'|'.join(mission.choices.get(name, ())) or plain}")
        self.params.placeholder = line(" ".join(examples) or "none").plain

    def wanted(self, project: Path) -> "Launch":
        """What the form says, over whatever else the launch that filled it asked for."""
        from gonogo.spec.run import Launch

        given, budget_usd = self._launch or Launch(project=project), amount_usd(self.budget.value)
        if budget_usd is None and self.budget.value.strip():
            raise BadInput(NOT_AN_AMOUNT)
        changes: dict[str, object] = {
            "budget_usd": budget_usd,
            "params": _params(self.params.value),
        }
        # The field holds one line, so a request that was not edited keeps its own line breaks.
        if self.request.value != line(given.request).plain:
            changes["request"] = self.request.value.strip()
        if (mission := self.mission.chosen or None) != given.mission:
            changes |= {"mission": mission, "agent": None}
        return given.model_copy(update=changes)


def _params(text: str) -> dict[str, str]:
    try:
        return dict(word.split("=", 1) for word in shlex.split(text))
    except ValueError:
        raise BadInput('Write params as name=value, with "quotes" around spaces.') from None
