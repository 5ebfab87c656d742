"""A past run on the same screen, with a playhead."""

import time
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from gonogo.tui.feed import SPEEDS, Replay
from gonogo.tui.keyboard import key
from gonogo.tui.run import bars
from gonogo.tui.run.inspecting import Inspecting
from gonogo.tui.sheet import Sheet
from gonogo.tui.text.ink import hint

FRAME_S = 0.05


class ReplayScreen(Inspecting):
    HELP_TITLE = "Replay"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "play", "Play or pause"),
        key("plus,equals_sign", "speed(1)", "Faster"),
        key("minus", "speed(-1)", "Slower"),
        key("right", "step(1)", "One event on"),
        key("left", "step(-1)", "One event back"),
        key("greater_than_sign,shift+right", "scrub(0.05)", "A twentieth on"),
        key("less_than_sign,shift+left", "scrub(-0.05)", "A twentieth back"),
        key("right_square_bracket", "jump(1)", "Next gate or failure"),
        key("left_square_bracket", "jump(-1)", "Previous gate or failure"),
        key("0", "scrub(-1)", "To the start"),
        key("dollar_sign", "scrub(1)", "To the end"),
        key("P", "attach", "Leave the replay for the run as it is now"),
        key("y,n,Y,i,a,A,s,m,p,b,w,r,K,x,X,R,f,F", "refuse", "", show=False),
    ]
    feed: Replay

    def __init__(self, feed: Replay) -> None:
        super().__init__(feed, answerable=False)
        self._frame_at = 0.0

    def on_mount(self) -> None:
        self.bars["scrubber"].display = True
        self.cockpit.entitle(f"replay · {self.state.id} · gonogo")
        self._frames = self.set_interval(FRAME_S, self._frame, pause=True)
        self.action_play()
        self.call_after_refresh(self._prepare)

    def _prepare(self) -> None:
        """Checkpoints are made one at a time between keys, so that opening waits for none."""
        if self.feed.prepare():
            self.set_timer(0.005, self._prepare)

    def _frame(self) -> None:
        before, self._frame_at = self._frame_at, time.monotonic()
        if not self.feed.playing:
            self._frames.pause()
        elif self.is_active:
            self.feed.play_for(min(self._frame_at - before, 0.25))
            self.redraw(only_streams=self.feed.playing)

    def redraw(self, *, only_streams: bool = False) -> None:
        super().redraw(only_streams=only_streams)
        self.bars["scrubber"].show([bars.scrubber(self.feed, self.app.size.width - 2)])

    def hints(self) -> list[Content]:
        return [
            hint("space", "pause" if self.feed.playing else "play"),
            hint("←→", "step", "right"),
            hint("<>", "scrub", "greater_than_sign"),
            hint("[]", "gate or failure", "right_square_bracket"),
            hint("+-", "speed", "plus"),
            *super().hints(),
            hint("P", "leave replay"),
        ]

    def action_play(self) -> None:
        if self.feed.is_at_end:
            self.feed.seek(1)
        self.feed.playing, self._frame_at = not self.feed.playing, time.monotonic()
        self._frames.resume()
        self.redraw()

    def action_speed(self, step: int) -> None:
        index = SPEEDS.index(self.feed.speed) + step
        self.feed.speed = SPEEDS[max(min(index, len(SPEEDS) - 1), 0)]
        self.redraw()

    def action_step(self, direction: int) -> None:
        self.feed.playing = False
        self.feed.step(direction)
        self.redraw()

    def action_scrub(self, share: float) -> None:
        events = round(share * len(self.feed.records)) or (1 if share > 0 else -1)
        self.feed.seek(self.feed.position + events)
        self.redraw()

    def action_jump(self, direction: int) -> None:
        if self.feed.jump(direction):
            self.feed.playing = False
            self._show_landmark()
        else:
            self.notify(f"There is no {'later' if direction > 0 else 'earlier'} gate or failure.")
        self.redraw()

    def _show_landmark(self) -> None:
        event = self.feed.records[self.feed.position - 1].event
        if gate := getattr(event, "gate", None):
            self.gates.put_up(gate)
        else:
            self.graph.chosen = getattr(event, "task", None)

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        if message.kind == "seek":
            self.feed.seek(1 + round(float(message.value) * (len(self.feed.records) - 1)))
            self.redraw()

    def action_attach(self) -> None:
        self.cockpit.attempt(lambda: self.cockpit.open_run(self.state.id))

    def action_refuse(self) -> None:
        self.notify("A replay changes nothing. P goes to the run as it is now.")
