"""The form that starts a run."""

from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from gonogo.spec.problems import BadInput
from gonogo.tui.amounts import NOT_AN_AMOUNT, amount_usd
from gonogo.tui.composer.widget import Composer
from gonogo.tui.field import TextField
from gonogo.tui.home.choice import Choice
from gonogo.tui.home.params import Params
from gonogo.tui.text.lines import line

if TYPE_CHECKING:
    from gonogo.spec.mission.tasks import Mission
    from gonogo.spec.run import Launch

ROUTER = ""
_ROUTER_ABOUT = "The router reads the request, and picks a mission or one agent."


class MissionChoice(Choice):
    class Changed(Choice.Changed):
        pass

    def name_of(self, option: str) -> str:
        return option or "router"


class Launcher(VerticalScroll, can_focus=False):
    def __init__(self, project: Path, launch: "Launch | None") -> None:
        super().__init__(id="launcher")
        budget = "" if not launch or launch.budget_usd is None else str(launch.budget_usd)
        self.request = Composer(
            launch.request if launch else "",
            "What should the team do?",
            kind="request",
            project=project,
            attached=launch.attach if launch else (),
        )
        self.mission = MissionChoice([ROUTER], (launch and launch.mission) or ROUTER, "mission")
        self.mission.about[ROUTER] = _ROUTER_ABOUT
        self.budget = TextField(budget, id="budget")
        self.forecast = Static(id="forecast")
        self.params = Params(self.mission.chosen, launch.params if launch else {})
        self._project, self._launch = project, launch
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
            yield self.request.framed()
        with Horizontal(id="mission-row"):
            yield Static("Mission", classes="label")
            yield self.mission
        with Horizontal(id="budget-row"):
            yield Static("Budget $", classes="label")
            yield self.budget
            yield self.forecast
        yield self.params

    def offer(self, missions: "list[Mission]") -> None:
        self._missions = {mission.name: mission for mission in missions}
        self.mission.about |= {mission.name: mission.use_when for mission in missions}
        self.mission.redraw()
        self.on_mission_choice_changed()

    def on_mission_choice_changed(self) -> None:
        self.params.offer(self.mission.chosen, self._missions.get(self.mission.chosen))

    def wanted(self) -> "Launch":
        """What the form says, over whatever else the launch that filled it asked for."""
        from gonogo.spec.run import Launch

        given = self._launch or Launch(project=self._project)
        if (budget_usd := amount_usd(self.budget.written)) is None and self.budget.written:
            raise BadInput(NOT_AN_AMOUNT)
        changes: dict[str, object] = {
            "request": self.request.written,
            "attach": self.request.attached,
            "budget_usd": budget_usd,
            "params": self.params.of(self.mission.chosen),
        }
        if (mission := self.mission.chosen or None) != given.mission:
            changes |= {"mission": mission, "agent": None}
        return given.model_copy(update=changes)
