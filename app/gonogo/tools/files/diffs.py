"""Unified diffs, in a time that does not depend on luck."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

# difflib can take minutes on long texts with many equal lines.
_MAX_COMPARED = 2_000_000
# The surrogates stand for bytes that are not UTF-8.
_ODD = re.compile(r'["\\\x00-\x1f\x7f\udc80-\udcff]')


def unified(path: str, old: bytes | None, new: bytes | None) -> str:
    """None stands for no file."""
    if old == new:
        return ""
    header = _header(path, old is not None, new is not None)
    if b"\0" in (old or b"") or b"\0" in (new or b""):
        return too_large(path, old is not None, new is not None)
    lines = _hunks(_lines(old), _lines(new))
    unended = "\n\\ No newline at end of file\n"
    return header + "".join(line if line.endswith("\n") else line + unended for line in lines)


def _header(path: str, has_old: bool, has_new: bool) -> str:
    old, new = _named("a", path), _named("b", path)
    return f"--- {old if has_old else '/dev/null'}\n+++ {new if has_new else '/dev/null'}\n"


def _named(side: str, path: str) -> str:
    """Quoted as git does, so that a name cannot pass for lines of the diff."""

    def escaped(found: re.Match[str]) -> str:
        return "\\" + (found[0] if found[0] in '"\\' else f"{ord(found[0]) & 0xFF:03o}")

    name, escapes = _ODD.subn(escaped, f"{side}/{path}")
    return f'"{name}"' if escapes else name


def too_large(path: str, has_old: bool, has_new: bool) -> str:
    return f"{_header(path, has_old, has_new)}Binary files differ\n"


def mode_lines(path: str, old: int | None, new: int | None) -> str:
    if old is None or new is None or old == new:
        return ""
    old, new = (mode if mode > 0o7777 else mode | 0o100000 for mode in (old, new))
    names = f"{_named('a', path)} {_named('b', path)}"
    return f"diff --git {names}\nold mode {old:o}\nnew mode {new:o}\n"


def _lines(content: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", (content or b"").decode(errors="replace"))


def _hunks(before: list[str], after: list[str]) -> Iterator[str]:
    for group in _Differences(before, after).get_grouped_opcodes():
        first, last = group[0], group[-1]
        yield f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@\n"
        for kind, start, end, new_start, new_end in group:
            yield from (f"{' ' if kind == 'equal' else '-'}{line}" for line in before[start:end])
            if kind != "equal":
                yield from (f"+{line}" for line in after[new_start:new_end])


def _span(start: int, end: int) -> str:
    return f"{end}" if end - start == 1 else f"{min(start + 1, end)},{end - start}"


class _Differences(SequenceMatcher[str]):
    """Compares only what lies between the common start and the common end."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_opcodes(self) -> list[Any]:
        before, after = self._before, self._after
        head = _shared(before, after)
        tail = _shared(before[head:][::-1], after[head:][::-1])
        end, new_end = len(before) - tail, len(after) - tail
        old, new = before[head:end], after[head:new_end]
        middle: list[Any] = [("replace", 0, len(old), 0, len(new))]
        is_like_code = len(old) + len(new) < 12_000 and len(set(new)) > len(new) // 3
        if is_like_code or len(old) * len(new) <= _MAX_COMPARED:
            middle = SequenceMatcher(None, old, new).get_opcodes()
        return [
            ("equal", 0, head, 0, head),
            *((kind, *(head + edge for edge in edges)) for kind, *edges in middle),
            ("equal", end, len(before), new_end, len(after)),
        ]


def _shared(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
