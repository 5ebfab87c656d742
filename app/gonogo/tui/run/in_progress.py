"""What a task's transcript does not hold yet: its open calls, and its stream."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePath

from pydantic_core import from_json
from textual.content import Content

from gonogo.insight.results import outline
from gonogo.journal.events import CallReserved
from gonogo.journal.state import RunState, TaskState
from gonogo.tui.readings import filled
from gonogo.tui.run.entries import MAIN_ARGUMENTS, Detail, call_lines, target
from gonogo.tui.text.code import code
from gonogo.tui.text.colors import FAINT, LIVE, MUTED, STATUS
from gonogo.tui.text.lines import BLANK, hanging, line, prose
from gonogo.tui.text.markdown import markdown

_LATEST_PIECES = 400
_ZOOMED_LINES = {"output": 40, "thinking": 6, "call": 200}
_CALL = re.compile(r"\s*([\w.-]*)\s*")
_HEADLINES = {"findings": "title", "claims": "text"}
_BAR = ("│ ", FAINT)


def in_progress(
    state: RunState, task: TaskState, width: int, detail: Detail, last: int | None
) -> list[Content]:
    """With `last`, lines before that many may be left out."""
    lines: list[Content] = []
    for call in () if task.has_ended else task.open_calls.values():
        lines += call_lines(STATUS["running"], call.name, target(call), BLANK, width, detail)
    if task.spec.command and task.attempt.started_calls and not task.has_ended:
        command = filled(state, task.spec.command)
        lines += call_lines(STATUS["running"], "$", command, BLANK, width, detail)
    if not task.stream and task.transcript and type(task.transcript[-1].event) is CallReserved:
        lines.append(line(("… waiting for the model", MUTED)))
    room = max(width - 2, 2)
    for kind, pieces in groupby(task.stream, key=lambda piece: piece.kind):
        texts = [piece.text for piece in pieces]
        most = last or _ZOOMED_LINES.get(kind, 0)
        if kind == "text":
            lines += markdown("".join(texts), width, last)
        elif kind == "call":
            for name, given in _drafts("".join(texts)):
                lines += _draft(name, given, width, most)
        elif kind == "thinking":
            thought = _tail("".join(texts[-_LATEST_PIECES:]), room, most)
            lines += hanging(("∴ ", LIVE), prose(thought, room, f"italic {MUTED}")[-most:])
        else:
            printed = code(_tail("".join(texts[-_LATEST_PIECES:]), room, most), room)
            lines += hanging(_BAR, [each.stylize(MUTED) for each in printed[-most:]], _BAR)
    return lines


def _tail(text: str, width: int, most: int) -> str:
    """A long line is cut at a multiple of the width, so that it holds still as it grows."""
    rows = text.rstrip("\n").split("\n")[-most:]
    return "\n".join(row[max(len(row) // width - most, 0) * width :] for row in rows)


def _drafts(text: str) -> Iterator[tuple[str, dict[str, object]]]:
    """Each call's name, and as much of its arguments as has been written."""
    while (head := _CALL.match(text)) and text.strip():
        rest, text = text[head.end() :], ""
        try:
            given, end = json.JSONDecoder().raw_decode(rest)
            text = rest[end:]
        except (ValueError, RecursionError):
            given = _begun(rest)
        yield head[1], given if isinstance(given, dict) else {}


def _begun(text: str) -> object:
    try:
        return from_json(text, allow_partial="trailing-strings")
    except ValueError:
        return None


def _gist(handoff: dict[str, object]) -> str:
    """A handoff without the evidence, which would bury the rest in a pane."""
    blocks = []
    for field, value in handoff.items():
        if field in _HEADLINES and isinstance(value, list):
            rows = (each.get(_HEADLINES[field]) for each in value if isinstance(each, dict))
            blocks.append("\n".join([f"**{field.title()}**", *(f"- {row}" for row in rows if row)]))
        elif field in ("summary", "output") and value:
            blocks.append(outline(value))
    return "\n\n".join(blocks)


def _draft(name: str, given: dict[str, object], width: int, most: int) -> list[Content]:
    main = next((str(given.pop(key)) for key in MAIN_ARGUMENTS if key in given), "")
    head = call_lines(("✎", LIVE), name, main, BLANK, width, Detail.PANE)
    room, suffix = max(width - 2, 2), PurePath(main).suffix[1:]
    if isinstance(content := given.get("content", given.get("new")), str):
        is_prose = suffix == "md"
        tail = content if is_prose else _tail(content, room, most)
        body = markdown(tail, room, most) if is_prose else code(tail, room, suffix)
    else:
        text = _gist(given) if name == "submit" else outline(given) if given else ""
        body = markdown(text, room, most) if text else []
    return head + hanging(_BAR, body[-max(most - 1, 1) :], _BAR)
