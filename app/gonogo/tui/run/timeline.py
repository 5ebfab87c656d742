"""When each task worked, and when it waited for a person."""

from itertools import groupby
from math import inf

from textual.content import Content

from gonogo.insight.periods import periods
from gonogo.journal.state import TaskState
from gonogo.tui import readings
from gonogo.tui.feed import Feed
from gonogo.tui.pager import Page
from gonogo.tui.text.colors import ACCENT, ASKS, FAINT, LIVE, MUTED, NO_GO
from gonogo.tui.text.lines import BLANK, duration, fit, fitting, line, spread

_WAITED = ("▒", ASKS)
_FIGURES = 15


def timeline_page(feed: Feed, width: int) -> Page:
    state, page = feed.state, Page()
    name_width = min(width // 3, 34)
    cells = max(width - name_width - _FIGURES - 1, 4)
    critical = set(readings.critical_path(feed))
    axis = spread(line(("0s", MUTED)), line((duration(feed.now - state.started_at), MUTED)), cells)
    page.add(line(" " * (name_width + 1), axis))
    tasks = sorted(state.tasks.values(), key=lambda t: t.transcript[0].at if t.transcript else inf)
    for task in tasks:
        label = fit(line(readings.glyph(feed, task), " ", readings.name(task)), name_width)
        bar = _bar(feed, task, cells, ACCENT if task.id in critical else LIVE)
        took, _, cost = readings.figures(feed, task).plain.partition(" ")
        figures = (f"{took:>7}{cost:>8}", MUTED)
        page.entry("task", task.id, line(label, " ", bar, figures))
    legend = [(("▆", ACCENT), "critical path"), (("▆", LIVE), "working"), (_WAITED, "at a gate")]
    page.add(
        BLANK, fitting([line(mark, (f" {text}", MUTED)) for mark, text in legend], width, "  ")
    )
    return page


def _bar(feed: Feed, task: TaskState, cells: int, ink: str) -> Content:
    state = feed.state
    per_second = cells / max(feed.now - state.started_at, 0.001)
    marks = [("·", FAINT)] * cells
    inks = {"failed": NO_GO, "cancelled": NO_GO}
    for status, start_s, length_s in periods(state, task, feed.now):
        if status != "running" or task.started_at is not None:
            first = min(int(start_s * per_second), cells - 1)
            last = min(max(round((start_s + length_s) * per_second), first + 1), cells)
            mark = _WAITED if status == "waiting" else ("▆", inks.get(status, ink))
            marks[first:last] = [mark] * (last - first)
    return line(*((char * len(list(run)), colour) for (char, colour), run in groupby(marks)))
