"""The review's keys that change the draft: comments, files seen, and what is left out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.content import Content

from gonogo.insight.diffs import Line
from gonogo.insight.review import comments_text, lines_named
from gonogo.journal.drafts import Comment
from gonogo.spec.text import counted
from gonogo.tui.base import FullScreen
from gonogo.tui.dialogs import Field, Form
from gonogo.tui.keyboard import Key
from gonogo.tui.review.review import Review
from gonogo.tui.review.rows import Found
from gonogo.tui.review.view import DiffView
from gonogo.tui.text.lines import hint, visible


class Marking:
    def __init__(self, screen: FullScreen, view: DiffView, review: Review, project: Path) -> None:
        self._project = project
        self._screen, self._view, self._review, self._notify = screen, view, review, screen.notify
        self.is_own_diff = True
        """Hunks are left out by their places in the diff that a go acts on."""
        self.wants_next_unseen = False

    def keys(self) -> list[Key]:
        keys = [
            Key("c", self.comment, "Comment on the line, the selection, the finding or the file"),
            Key("v,V", self.select, "Start or end a selection of lines"),
            Key("delete,backspace", self.delete, "Delete the comment"),
            Key("space", self.see, "Mark the file as seen and go to the next, or unmark it"),
            Key("x", self.leave_out_hunk, "Leave the hunk out, or take it again"),
            Key("X", self.leave_out_file, "Leave the file out, or take it again"),
            Key("C", self.copy, "Copy all comments"),
        ]
        refuse: Callable[[], object] = partial(self._notify, "A replay can only be read.")
        return [Key(each.names, refuse) for each in keys] if self._review.is_read_only else keys

    def hints(self) -> list[Content]:
        gate = self._review.gate
        if self._review.is_read_only:
            return []
        if isinstance(self._view.row.about, Comment) and not self._view.selected_from:
            return [hint("c", "edit"), hint("del", "delete", "delete")]
        return [
            hint("c", "comment"),
            hint("space", "seen"),
            *[hint("x", "leave out")] * bool(gate and gate.separable),
            *[hint("C", "copy comments")] * bool(not gate and self._review.draft.comments),
        ]

    def select(self) -> None:
        self._view.selected_from = None if self._view.selected_from else self._view.cursor

    def lines_here(self) -> Comment | None:
        lines = self._view.selected()
        return _on_lines(self._view.section.file.path, lines) if lines else None

    async def comment(self) -> None:
        view = self._view
        about, path = None if view.selected_from else view.row.about, view.section.file.path
        if self._review.is_read_only:
            return
        old = about if isinstance(about, Comment) else None
        new = old or _on_lines(path, view.selected())
        if isinstance(about, Found):
            lines = (each for hunk in view.section.file.hunks for each in hunk.lines)
            on = [each for each in lines if each.new and each.new == about.finding.line]
            new = replace(_on_lines(path, on), text=f"Mend this: {about.finding.title}")

        async def save(answers: list[str]) -> None:
            self._review.put_comment(old, replace(new, text=answers[0]) if answers[0] else None)
            self._screen.post_message(DiffView.Moved())

        title = f"Comment on {new.path}, {lines_named(new)}"
        field = Field(value=new.text, history="note")
        await self._screen.ask(Form(title, field, project=self._project), save)

    def delete(self) -> None:
        if isinstance(comment := self._view.row.about, Comment):
            self._review.put_comment(comment, None)
        else:
            self._notify("Move to a comment of yours to delete it.")

    def copy(self) -> None:
        comments = self._review.draft.comments
        if comments:
            self._screen.app.copy_to_clipboard(visible(comments_text(comments), keep_tabs=True))
        self._notify(f"Copied {counted(len(comments), 'comment')}.")

    def see(self) -> None:
        section = self._view.section
        self.wants_next_unseen = not section.marks.is_seen
        self._review.set_seen(section.digest, not section.marks.is_seen)

    def _hunks(self) -> int | None:
        """How many the file has that can be left out alone. None, with the reason, if it cannot."""
        gate, path = self._review.gate, self._view.section.file.path
        if gate is None:
            self._notify("No gate waits to apply these changes.")
        elif not gate.separable:
            self._notify("This gate takes all of its changes or none. A comment can ask for less.")
        elif not self.is_own_diff or path not in gate.separable:
            self._notify(f"Leave it out in {self._review.diffs[0].title}, which D leads to.")
        else:
            return gate.separable[path]
        return None

    def leave_out_file(self) -> None:
        path = self._view.section.file.path
        if self._hunks() is not None:
            self._review.set_left_out(
                path, [] if None in self._review.left_out_of(path) else [None]
            )

    def leave_out_hunk(self) -> None:
        view, file = self._view, self._view.section.file
        if (count := self._hunks()) is None:
            return None
        if not count or view.row.kind == "heading":
            return self.leave_out_file()
        if view.row.hunk is None:
            return self._notify("Move to a hunk to leave it out. X leaves out the file.")
        out = self._review.left_out_of(file.path)
        hunks = {n for n in range(count) if None in out or n in out} ^ {view.row.hunk}
        # A rename or a new mode is still taken when all hunks are out.
        is_all = len(hunks) == count and not file.facts
        return self._review.set_left_out(file.path, [None] if is_all else sorted(hunks))


def _on_lines(path: str, lines: list[Line]) -> Comment:
    new, old = [each.new for each in lines if each.new], [each.old for each in lines if each.old]
    numbers, quote = new or old or [0], tuple(each.sign + each.text for each in lines)
    return Comment(path, "", numbers[0], numbers[-1], "old" if old and not new else "new", quote)
