"""The panels of a run, and the keys that only look at it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from gonogo.journal.state import RunState, TaskState
from gonogo.tui.base import Base
from gonogo.tui.feed import Feed
from gonogo.tui.graph.panel import GraphPanel
from gonogo.tui.keyboard import key
from gonogo.tui.pager import Page, Pager, PageView
from gonogo.tui.run import bars, meter, outcome
from gonogo.tui.run.gates import GatePanel
from gonogo.tui.run.panes import Panes
from gonogo.tui.run.timeline import timeline_page
from gonogo.tui.run.transcript import Transcript
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.ink import ACCENT, ASKS, MUTED, STATUS, heading, hint, joined, line, wrapped

NARROW = 110
"""Below this many columns, a view that is for reading takes the graph's place."""


def _graph_width(columns: int) -> int:
    return columns * 3 // 8 if columns < NARROW else min(columns * 3 // 10 + 21, 84)


class RunScreen(Base):
    HELP_TITLE = "Views"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("1", "view('agents')", "Agents: a pane for each working task"),
        key("2", "view('task')", "Task: the selected task in full"),
        key("3", "view('result')", "Result: findings, files and the report"),
        key("4", "view('evidence')", "Evidence: each claim, and the tool call behind it"),
        key("5", "view('timeline')", "Timeline of the tasks"),
        key("6", "view('spend')", "Spend by model, role and task"),
        key("g", "read_gate", "Read the gate in full"),
        key("G", "next_gate", "Next gate in the queue"),
        key("t", "unfold", "Unfold thinking, long output and the details of findings"),
        key("z", "maximize", "Hide or show the graph"),
        key("tab,shift+tab", "app.focus_next", "Between the graph and the view"),
        key("escape", "back", "Back"),
        key("H", "app.home", "Home"),
    ]

    def __init__(self, feed: Feed, *, answerable: bool) -> None:
        super().__init__()
        self.feed = feed
        self.view = "agents"
        self.graph, self.transcript, self.panes = GraphPanel(feed), Transcript(feed), Panes(feed)
        self.gates = GatePanel(feed, answerable=answerable)
        self.report: tuple[str | None, str | None] = (None, None)
        """The report's digest and text."""
        self._came_from, self._is_maximized, self._is_unfolded = "agents", False, False
        self._drawn: object = None
        self._arranged: object = None
        self.bars = {name: Sheet(name) for name in ("header", "meter", "tabs", "banner")}
        self.bars |= {name: Sheet(name) for name in ("selection", "scrubber", "keys")}
        self.views: dict[str, Sheet] = {"agents": self.panes, "task": self.transcript}
        for page in (
            PageView(
                "result", self._result, lambda: (feed.revision, self.report, self._is_unfolded)
            ),
            PageView("evidence", lambda w: outcome.evidence_page(feed, w), self._claims),
            PageView("timeline", lambda w: timeline_page(feed, w), self._second),
            PageView("spend", lambda w: meter.spend_page(feed, w), self._second),
        ):
            self.views[str(page.id)] = page

    @property
    def state(self) -> RunState:
        return self.feed.state

    @property
    def selected(self) -> TaskState:
        return self.state.tasks[self.graph.selected]

    def _second(self) -> object:
        return self.feed.revision, int(self.feed.now - self.state.started_at)

    def _claims(self) -> object:
        return tuple(self.state.claims.values())

    def _result(self, width: int) -> Page:
        return outcome.result_page(self.feed, width, self.report[1], unfolded=self._is_unfolded)

    def compose(self) -> ComposeResult:
        yield self.bars["header"]
        yield self.bars["meter"]
        with Horizontal(id="body"):
            yield self.graph
            with Vertical(id="column"):
                yield self.bars["tabs"]
                yield self.bars["banner"]
                yield from self.views.values()
                yield self.gates
        yield from (self.bars[name] for name in ("selection", "scrubber", "keys"))

    def on_mount(self) -> None:
        self.action_view(self.view)

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    def on_gate_panel_resized(self) -> None:
        self.redraw()

    def on_graph_panel_moved(self) -> None:
        self.redraw()

    def on_descendant_focus(self) -> None:
        self.redraw()

    def redraw(self, *, only_streams: bool = False) -> None:
        """With `only_streams`, the rest is left alone unless the run or its clock has moved."""
        if not only_streams or self._drawn != self._second():
            self._drawn = self._second()
            is_still = all(task.status != "running" for task in self.state.tasks.values())
            self.gates.may_fill = is_still and self.view == "agents" and not self.graph.chosen
            self.gates.redraw()
            self._arrange()
            self.graph.redraw()
            self._draw_bars()
            self._fetch_report()
        self.panes.selected = self.transcript.selected = self.graph.selected
        self.panes.is_pinned = self.graph.chosen is not None
        if not self.gates.is_expanded:
            self.views[self.view].redraw()

    def _arrange(self) -> None:
        width, is_reading_gate = self.app.size.width, self.gates.is_expanded
        gives_way = width < NARROW and (self.view != "agents" or is_reading_gate)
        has_graph = not (gives_way or self._is_maximized)
        arrangement = (width, self.view, is_reading_gate, has_graph)
        for name, view in self.views.items():
            view.display = name == self.view and not (is_reading_gate or self.gates.fills)
        if self._arranged == arrangement:
            return
        self._arranged = arrangement
        self.graph.display = has_graph
        self.graph.styles.width = _graph_width(width)
        self.gates.text.can_focus = is_reading_gate
        wanted = self.graph if self.view == "agents" else self.views[self.view]
        self.set_focus(self.gates.text if is_reading_gate else wanted, scroll_visible=False)

    def _draw_bars(self) -> None:
        feed, width = self.feed, self.app.size.width - 2
        column = width + 2 - (_graph_width(width + 2) if self.graph.display else 0)
        self.bars["header"].show([bars.header(feed, width)])
        self.bars["meter"].show([meter.meter(feed, width)])
        self.bars["tabs"].show([bars.tabs(self.view, column)])
        self.bars["selection"].show([bars.selection(feed, self.graph.selected, width)])
        self.bars["keys"].show([self.key_bar(self.hints(), width)])
        banner = bars.banner(feed, column - 2)
        self.bars["banner"].styles.height = len(banner)
        self.bars["banner"].show(banner)

    def hints(self) -> list[Content]:
        back, search = hint("esc", "back", "escape"), hint("/", "search", "slash")
        if self.gates.is_expanded:
            return [hint("↑↓", "scroll", "down"), search, hint("c", "copy"), back]
        if self.focused is self.graph:
            return [hint("↑↓", "task", "down"), hint("enter", "zoom")]
        unfold, copy, edit = hint("t", "unfold"), hint("c", "copy"), hint("o", "open")
        return {
            "task": [back, search, unfold, hint("v", "request"), copy, edit],
            "result": [back, search, copy, edit],
            "evidence": [back, hint("enter", "show the source"), search],
            "timeline": [back, hint("enter", "zoom")],
        }.get(self.view, [back])

    def _fetch_report(self) -> None:
        if self.view != "result" or (digest := outcome.report_digest(self.state)) == self.report[0]:
            return
        self.report = (digest, None)

        async def fetch() -> None:
            content = await self.cockpit.journal.blob(self.state.id, digest or "")
            if self.report[0] == digest:
                self.report = (digest, content.decode(errors="replace"))
                self.redraw()

        if digest:
            self.cockpit.attempt(fetch)

    def action_view(self, name: str) -> None:
        if name == "task":
            self.graph.chosen = self.graph.selected
        self._came_from = self.view if name == "task" and self.view != name else "agents"
        self.view, self.gates.is_expanded = name, False
        self.redraw()

    def action_back(self) -> None:
        if (
            isinstance(self.focused, Pager)
            and self.focused.sought
            and self._came_from != "evidence"
        ):
            self.focused.search("")
        elif self.gates.is_expanded:
            self.gates.is_expanded = False
        elif self.view != "agents":
            self.action_view(self._came_from)
        else:
            self.graph.chosen, self._is_maximized = None, False
        self.redraw()

    def action_read_gate(self) -> None:
        if self.gates.gate:
            self.gates.is_expanded = not self.gates.is_expanded
            self.redraw()
        else:
            self.notify("No gate is open.")

    def action_next_gate(self) -> None:
        self.gates.next_in_queue()
        self.redraw()

    def action_unfold(self) -> None:
        if self.view == "result":
            self._is_unfolded = not self._is_unfolded
        else:
            self.transcript.toggle_detail()
        self.action_view(self.view if self.view == "result" else "task")

    def action_maximize(self) -> None:
        self._is_maximized = not self._is_maximized
        self.redraw()

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        if message.kind == "key":
            self.app.simulate_key(message.value)
        elif message.kind == "claim":
            self._show_source(message.value)
        elif message.kind == "task" and message.value in self.state.tasks:
            self.graph.chosen = message.value
            if message.twice and self.selected.spec.for_each and self.focused is self.graph:
                self.graph.toggle(message.value)
            elif message.twice:
                self.action_view("task")
            self.redraw()

    def _show_source(self, claim_id: str) -> None:
        checked = self.state.claims[claim_id]
        known = [(task, at) for task, at in checked.found_in if task in self.state.tasks]
        inherited = self.state.spec.inherited
        if inherited and checked in inherited.claims:
            self.notify(f"{claim_id} was checked in run {inherited.run_id}.")
        elif not known:
            self.notify(f"No tool result here holds it. {checked.reason}")
        else:
            self.graph.chosen = known[0][0]
            self.transcript.cite(*known[0], [each.quote for each in checked.claim.evidence])
            self.action_view("task")

    def legend(self, width: int) -> list[Content]:
        marks = [line(mark, f" {status}") for status, mark in STATUS.items()]
        others = [("◐", ASKS, "held"), ("◇", MUTED, "gate"), ("↺2", ASKS, "second version")]
        others += [("↳", MUTED, "delegate"), ("──", ACCENT, "critical path")]
        marks += [line((mark, ink), f" {meaning}") for mark, ink, meaning in others]
        return [heading("In the graph", width), *wrapped(joined(marks, "   "), width)]
