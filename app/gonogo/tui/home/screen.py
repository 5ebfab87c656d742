"""Start a run, or open one."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input

from gonogo.journal.store import RunSummary
from gonogo.spec.problems import BadInput
from gonogo.tui.base import Base
from gonogo.tui.dialogs import Field, Form, Picker, Reader
from gonogo.tui.home.launcher import Launcher
from gonogo.tui.home.listing import DEMOS, listing
from gonogo.tui.keyboard import key
from gonogo.tui.pager import PageView
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.ink import ASKS, BRAND, MUTED, counted, fit, hint, joined, line, spread

if TYPE_CHECKING:
    from gonogo.spec.run import Launch

REFRESH_S = 2


class Home(Base):
    HELP_TITLE = "Home"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "start", "Start the run"),
        key("tab", "app.focus_next", "Next field, or the list"),
        key("down", "step(1)", show=False),
        key("shift+tab", "app.focus_previous", "Previous field"),
        key("up", "step(-1)", show=False),
        key("n", "new", "Write a request"),
        key("slash", "search", "Search the runs"),
        key("P", "replay", "Replay the run under the cursor"),
        key("C", "compare", "Compare it with another run"),
        key("D", "demo", "Watch a demo"),
        key("S", "set_up", "Set up: look for API keys and local model servers"),
        key("escape", "leave_field", "Leave the field, or clear the search"),
    ]

    def __init__(self, project: Path, launch: "Launch | None" = None) -> None:
        super().__init__()
        self._project, self.launcher = launch.project if launch else project, Launcher(launch)
        self._runs: list[RunSummary] = []
        self._sought, self._is_starting = "", False
        self._readings = self._forecasts = 0
        self._no_key: str | None = None
        self._header, self._keys = Sheet("header"), Sheet("keys")
        self.runs = PageView(
            "runs",
            lambda width: listing(self._runs, self._sought, self._no_key, width),
            lambda: (self._runs, self._sought, self._no_key, self._readings // 30),
        )
        self.runs.label(line())

    def compose(self) -> ComposeResult:
        yield from (self._header, self.launcher, self.runs, self._keys)

    def on_mount(self) -> None:
        self.set_focus(self.launcher.request)
        self.cockpit.entitle("gonogo")
        self.cockpit.attempt(self._read_runs, owner=self)
        self.cockpit.after_paint(lambda: self.cockpit.attempt(self._look_around, owner=self))
        self.set_interval(REFRESH_S, lambda: self.cockpit.attempt(self._read_runs, owner=self))

    async def _read_runs(self) -> None:
        self._runs, self._readings = await self.cockpit.journal.runs(), self._readings + 1
        self.redraw()

    async def _look_around(self) -> None:
        actions = self.cockpit.actions
        if no_key := await actions.missing_key():
            self.runs.stops, self.runs.cursor = [], 0
        self._no_key = no_key
        if (
            self._no_key
            and self.focused is self.launcher.request
            and not self.launcher.request.value
        ):
            self.set_focus(self.runs)
        self.redraw()
        self.launcher.offer(await actions.missions())
        await self._forecast()

    def on_resize(self) -> None:
        self.redraw()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.redraw()

    def redraw(self) -> None:
        width = self.app.size.width - 2
        gates = sum(len(run.gates) for run in self._runs)
        going = sum(run.status == "running" for run in self._runs)
        news = [(f"◆ {counted(gates, 'gate')} waiting" if gates else "", f"bold {ASKS}")]
        right = joined([*news, f"● {going} running" if going else ""], "  ")
        project = self._project
        with suppress(ValueError):
            project = "~" / project.relative_to(Path.home())
        place = (f"  {project}", MUTED)
        self._header.show([spread(line(BRAND, place), right, width)])
        self._keys.show([self._key_line(width)])
        self.runs.redraw()

    def _key_line(self, width: int) -> Content:
        if self.focused is self.runs:
            hints = [hint("enter", "open"), hint("n", "new run"), hint("/", "search", "slash")]
            hints += [hint("P", "replay"), hint("C", "compare"), hint("D", "demo")]
            return self.key_bar(hints, width)
        hints = [hint("enter", "start"), hint("tab", "next field")]
        hints += [hint("←→", "mission", "right")] * (self.focused is self.launcher.mission)
        leaving = [hint("esc", "runs", "escape"), hint("f1", "help"), hint("ctrl+q", "quit")]
        return fit(joined([*hints, *leaving], "  "), width)

    async def _forecast(self) -> None:
        from gonogo.spec.config.trust import Untrusted

        form, self._forecasts = self.launcher, self._forecasts + 1
        number, placeholder = self._forecasts, ""
        try:
            forecast, budget_usd = await self.cockpit.actions.forecast(
                self.launcher.wanted(self._project)
            )
        except Untrusted:
            text = line(("This project's files need your trust; starting shows them.", ASKS))
        except BadInput as problem:
            text = line(("No forecast without a model." if self._no_key else str(problem), ASKS))
        else:
            placeholder = f"{budget_usd:.2f}"
            is_over = forecast.likely_usd is not None and forecast.likely_usd > budget_usd
            text = line(("Forecast ", MUTED), ("over budget: " * is_over, ASKS), str(forecast))
        if number == self._forecasts:
            form.budget.placeholder = placeholder
            form.forecast.update(text)

    def on_mission_choice_changed(self) -> None:
        self.cockpit.attempt(self._forecast, owner=self)

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.input is not self.launcher.request and self._readings:
            self.on_mission_choice_changed()

    def action_step(self, step: int) -> None:
        if self.focused is self.runs and (step > 0 or self.runs.cursor or self.runs.top):
            raise SkipAction
        (self.focus_next if step > 0 else self.focus_previous)()

    def action_start(self) -> None:
        async def start() -> None:
            try:
                await self.cockpit.start(self.launcher.wanted(self._project))
            finally:
                self._is_starting = False

        if self.focused is self.runs:
            raise SkipAction
        if not (self.launcher.request.value.strip() or self.launcher.mission.chosen):
            self.notify("Write a request first, or choose a mission.")
        elif not self._is_starting:
            self._is_starting = True
            self.cockpit.attempt(start)

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        run_id, _, gate = message.value.partition(" ")
        match message.kind:
            case "key":
                self.app.simulate_key(message.value)
            case "run" | "gate":
                self.cockpit.attempt(lambda: self.cockpit.open_run(run_id, gate=gate or None))
            case "demo":
                self.cockpit.attempt(lambda: self._demo(message.value))
            case "set-up":
                self.action_set_up()

    def _pointed_at(self) -> str | None:
        stop = self.runs.stop
        if stop and stop.kind in ("run", "gate"):
            return stop.value.partition(" ")[0]
        self.notify("Move the cursor to a run first.")
        return None

    def action_replay(self) -> None:
        if run_id := self._pointed_at():
            self.cockpit.attempt(lambda: self.cockpit.open_run(run_id, replay=True))

    def action_compare(self) -> None:
        if run_id := self._pointed_at():
            self.cockpit.attempt(lambda: self.compare(run_id))

    def action_new(self) -> None:
        self.set_focus(self.launcher.request)

    def action_leave_field(self) -> None:
        if self.focused is self.runs:
            self._sought = ""
        self.set_focus(self.runs)
        self.redraw()

    async def action_search(self) -> None:
        async def search(answers: list[str]) -> None:
            self._sought, self.runs.stops, self.runs.cursor = answers[0], [], 0
            self.set_focus(self.runs)
            self.redraw()

        field = Field(placeholder="Words of a request, a mission, a status, a folder or an id")
        await self.ask(Form("Search the runs", field), search)

    async def action_demo(self) -> None:
        options = [(name, line((f"{name:9}", "bold"), about)) for name, about in DEMOS.items()]
        await self.ask(
            Picker("A demo: the model is scripted, the rest is real", options), self._demo
        )

    async def _demo(self, mission: str) -> None:
        if not self._is_starting:
            self._is_starting = True
            try:
                await self.cockpit.open_run(await self.cockpit.actions.demo(mission), is_new=True)
            finally:
                self._is_starting = False

    def action_set_up(self) -> None:
        async def set_up() -> None:
            await self.app.push_screen(Reader("Set-up", await self.cockpit.actions.set_up()))
            await self._look_around()

        self.cockpit.attempt(set_up)
