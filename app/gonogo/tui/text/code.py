"""Code and diffs, highlighted."""

import re
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from textual.content import Content, Span

from gonogo.tui.text.colors import ACCENT, ASKS, FAINT, GO, LIVE, MUTED, NO_GO
from gonogo.tui.text.lines import chopped, line, visible

# Past these sizes the colours would cost a visible pause.
MOST_LINES = 400
_LONGEST_LINE = 500
_TOKEN_INKS = {
    "Token.Comment": f"italic {MUTED}",
    "Token.Keyword": ACCENT,
    "Token.Operator.Word": ACCENT,
    "Token.Literal.String": GO,
    "Token.Literal.Number": ASKS,
    "Token.Name.Function": LIVE,
    "Token.Name.Class": LIVE,
    "Token.Name.Builtin": LIVE,
    "Token.Name.Decorator": LIVE,
    "Token.Name.Tag": LIVE,
}
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_SIGNS = {"+": (GO, "on $success 14%"), "-": (NO_GO, "on $error 14%")}


@lru_cache(64)
def _lexer(language: str) -> Any:
    from rich.syntax import Syntax

    return Syntax("", language).lexer


@lru_cache(256)
def _ink(token: str) -> str:
    return next((ink for name, ink in _TOKEN_INKS.items() if token.startswith(name)), "")


@lru_cache(4096)
def highlighted(text: str, language: str) -> Content:
    """One line, lexed alone, so that a stream or a diff never lexes a line twice."""
    plain = line(text)
    lexer = _lexer(language) if language and len(text) < _LONGEST_LINE else None
    tokens = lexer.get_tokens_unprocessed(plain.plain + "\n") if lexer else ()
    spans = [
        Span(start, end, ink)
        for start, token, word in tokens
        if (ink := _ink(str(token))) and start < (end := min(start + len(word), len(plain)))
    ]
    return plain.add_spans(spans)


def code(text: str, width: int, language: str = "") -> list[Content]:
    rows = visible(text).removesuffix("\n").split("\n")
    language = language if len(rows) <= MOST_LINES else ""
    return [each for row in rows for each in chopped(highlighted(row, language), width)]


def diff(text: str, width: int, *, headers: bool = True, wraps: bool = True) -> list[Content]:
    rows = visible(text).removesuffix("\n").split("\n")
    lines: list[Content] = []
    language, number, old_left, new_left = "", 0, 0, 0
    for row in rows:
        sign = row[:1]
        if hunk := _HUNK.match(row):
            number, old_left, new_left = int(hunk[3]), int(hunk[2] or 1), int(hunk[4] or 1)
            lines += chopped(line((row, FAINT)), width) if headers or lines else []
        elif (old_left > 0 or new_left > 0) and sign in ("+", "-", " ", ""):
            drawn = _changed_line(row, "" if sign == "-" else str(number), language, width)
            lines += (
                drawn
                if wraps or len(drawn) == 1
                else [line(drawn[0], " ").truncate(width, ellipsis=True)]
            )
            number += sign != "-"
            old_left, new_left = old_left - (sign != "+"), new_left - (sign != "-")
        elif row.startswith(("diff ", "index ", "--- ", "+++ ")):
            if sign == "+" and len(rows) <= MOST_LINES:
                language = PurePath(row[4:].strip()).suffix[1:]
            ink = f"bold {LIVE}" if sign == "+" else MUTED
            lines += chopped(line((row, ink)), width) if headers else []
        else:
            lines += _changed_line(row, "", "", width) if sign in _SIGNS else code(row, width)
    return lines


def _changed_line(row: str, number: str, language: str, width: int) -> list[Content]:
    ink, tint = _SIGNS.get(row[:1], ("", ""))
    lines = []
    for piece in chopped(highlighted(row[1:], language), width - 7):
        whole = line((f"{number:>4} ", FAINT), (f"{row[:1]:2}", ink), piece)
        lines.append(whole.truncate(width, pad=True).stylize_before(tint) if tint else whole)
        number = ""
    return lines
