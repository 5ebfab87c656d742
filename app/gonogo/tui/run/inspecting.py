"""Keys that take something out of a run and leave the run as it is."""

import json
import os
from collections.abc import Awaitable, Callable
from functools import partial

from gonogo.insight import results
from gonogo.journal.state import RunState
from gonogo.spec.text import counted
from gonogo.tui.dialogs import Field, Form, Picker, Reader
from gonogo.tui.editor import edit_file
from gonogo.tui.feed import Feed
from gonogo.tui.keyboard import Key
from gonogo.tui.pager import Pager
from gonogo.tui.run.screen import RunPart
from gonogo.tui.sheet import Sheet
from gonogo.tui.text import code
from gonogo.tui.text.colors import MUTED
from gonogo.tui.text.lines import line, visible


class Inspecting(RunPart[Feed]):
    title = "Look closer"

    def keys(self) -> list[Key]:
        request, save = (partial(self._inspect, f) for f in (self._show_request, self._save_eval))
        return [
            Key("slash", self.search, "Search this view"),
            Key("c", self.copy, "Copy this view; in Result, the report"),
            Key("o", self.open_file, "Open a file in $EDITOR"),
            Key("v", request, "The exact request that the task's model got"),
            Key("E", save, "Save the task as an eval case"),
        ]

    def _pager(self) -> Pager:
        if self.screen.gates.is_expanded:
            return self.screen.gates.text
        if self.screen.view == "agents":
            self.screen.show_view("task")
        pager = self.screen.views[self.screen.view]
        assert isinstance(pager, Pager)
        return pager

    async def search(self) -> None:
        pager = self._pager()

        async def search(answers: list[str]) -> None:
            self.screen.set_focus(pager)
            pager.search(answers[0])

        await self.screen.ask(Form("Search", Field()), search)

    def copy(self) -> None:
        pager, gate = self._pager(), self.screen.gates.gate

        def copy() -> None:
            if pager is self.screen.gates.text and gate:
                text = "\n\n".join(exhibit.body for exhibit in gate.exhibits) or gate.prompt
            else:
                is_result = self.screen.view == "result"
                text = (is_result and self.screen.report[1]) or pager.text()
            self.screen.app.copy_to_clipboard(visible(text, keep_tabs=True))
            self.notify(f"Copied {counted(len(text.splitlines()), 'line')}.")

        self.screen.call_after_refresh(copy)

    async def open_file(self) -> None:
        state, task = self.state, self.screen.selected
        made = [results.report_path(state), *results.artifacts(state)]
        own = [write.path for write in reversed(state.written) if write.task == task.id]
        names = made if self.screen.view == "result" else [*own, *task.attempt.seen, *made]
        paths = [p for p in dict.fromkeys(names) if p and os.path.isfile(state.project / p)]
        if not paths:
            self.notify("There is no file to open yet.")
        elif len(paths) == 1:
            self.host.spawn(lambda: self._edit(paths[0]))
        else:
            options = [(p, line(p, ("  written" * (p in made), MUTED))) for p in paths]
            await self.screen.ask(Picker("Open in your editor", options), self._edit)

    def clicked(self, message: Sheet.Clicked) -> None:
        if message.kind == "file" and message.twice:
            self.host.spawn(lambda: self._edit(message.value))

    async def _edit(self, name: str) -> None:
        edit_file(self.screen.app, self.state.project / name)

    def _inspect(self, work: Callable[[RunState, str], Awaitable[None]]) -> None:
        """Work on the selected task's latest request, as the run stands now."""
        state, task = self.state.snapshot(), self.screen.selected
        if task.conversation:
            self.host.spawn(lambda: work(state, task.id))
        else:
            self.notify(f"{task.id} has sent no request to a model.")

    async def _show_request(self, state: RunState, task: str) -> None:
        exact = await self.host.actions.exact_request(state, task)
        text = json.dumps(json.loads(exact), indent=2, ensure_ascii=False)
        title = f"The latest request of {task}"
        reader = Reader(title, lambda width: code.code(text, width, "json"), source=exact)
        await self.screen.app.push_screen(reader)

    async def _save_eval(self, state: RunState, task: str) -> None:
        self.notify(f"Saved {await self.host.actions.save_eval_case(state, task)}")
