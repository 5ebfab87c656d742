"""Keys that take something out of a run and leave the run as it is."""

import json
import os
import shlex
import subprocess
from typing import ClassVar

from textual.app import SuspendNotSupported
from textual.binding import BindingType

from gonogo.insight import results
from gonogo.spec.problems import BadInput
from gonogo.tui.dialogs import Field, Form, Picker, Reader
from gonogo.tui.keyboard import key
from gonogo.tui.pager import Pager
from gonogo.tui.run.screen import RunScreen
from gonogo.tui.sheet import Sheet
from gonogo.tui.text import code
from gonogo.tui.text.ink import MUTED, counted, line, visible


class Inspecting(RunScreen):
    HELP_TITLE = "Look closer"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("slash", "search", "Search this view"),
        key("c", "copy", "Copy this view; in Result, the report"),
        key("o", "open_file", "Open a file in $EDITOR"),
        key("v", "request", "The exact request that the task's model got"),
        key("E", "save_eval", "Save the task as an eval case"),
    ]

    def _pager(self) -> Pager:
        if self.gates.is_expanded:
            return self.gates.text
        if self.view == "agents":
            self.action_view("task")
        pager = self.views[self.view]
        assert isinstance(pager, Pager)
        return pager

    async def action_search(self) -> None:
        pager = self._pager()

        async def search(answers: list[str]) -> None:
            self.set_focus(pager)
            pager.search(answers[0])

        await self.ask(Form("Search", Field()), search)

    def action_copy(self) -> None:
        pager, gate = self._pager(), self.gates.gate

        def copy() -> None:
            if pager is self.gates.text and gate:
                text = "\n\n".join(exhibit.body for exhibit in gate.exhibits) or gate.prompt
            else:
                text = (self.report[1] if self.view == "result" else None) or pager.text()
            self.app.copy_to_clipboard(visible(text, keep_tabs=True))
            self.notify(f"Copied {counted(len(text.splitlines()), 'line')}.")

        self.call_after_refresh(copy)

    async def action_open_file(self) -> None:
        state, task = self.state, self.selected
        made = [results.report_path(state), *results.artifacts(state)]
        own = [write.path for write in reversed(state.written) if write.task == task.id]
        names = made if self.view == "result" else [*own, *task.seen, *made]
        paths = [name for name in dict.fromkeys(names) if name and self._is_file(name)]
        if not paths:
            self.notify("There is no file to open yet.")
        elif len(paths) == 1:
            self.cockpit.attempt(lambda: self._edit(paths[0]))
        else:
            options = [(p, line(p, ("  written" * (p in made), MUTED))) for p in paths]
            await self.ask(Picker("Open in your editor", options), self._edit)

    def _is_file(self, name: str) -> bool:
        return os.path.isfile(self.state.project / name)

    def on_sheet_clicked(self, message: Sheet.Clicked) -> None:
        if message.kind == "file" and message.twice:
            self.cockpit.attempt(lambda: self._edit(message.value))

    async def _edit(self, name: str) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        problem = None
        try:
            with self.app.suspend():
                # An exception that left this block would leave the screen suspended.
                try:
                    subprocess.run([*shlex.split(editor), self.state.project / name], check=False)
                except (OSError, ValueError) as error:
                    problem = f"{editor} did not start: {error}. Set EDITOR to your editor."
        except SuspendNotSupported:
            problem = f"This terminal cannot hand over to an editor. The file is {name}."
        if problem:
            raise BadInput(problem)

    def action_request(self) -> None:
        state, task = self.state.snapshot(), self.selected

        async def show() -> None:
            exact = await self.cockpit.actions.exact_request(state, task.id)
            text = json.dumps(json.loads(exact), indent=2, ensure_ascii=False)
            title = f"The latest request of {task.id}"
            await self.app.push_screen(
                Reader(title, lambda w: code.code(text, w, "json"), source=exact)
            )

        if task.conversation:
            self.cockpit.attempt(show)
        else:
            self.notify(f"{task.id} has sent no request to a model.")

    def action_save_eval(self) -> None:
        state, task = self.state.snapshot(), self.selected

        async def save() -> None:
            self.notify(f"Saved {await self.cockpit.actions.save_eval_case(state, task.id)}")

        if task.conversation:
            self.cockpit.attempt(save)
        else:
            self.notify(f"{task.id} has sent no request to a model.")
