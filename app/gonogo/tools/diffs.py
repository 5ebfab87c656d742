"""Unified diffs, in a time that does not depend on luck."""

import re
from difflib import unified_diff

_CONTEXT = 3
# difflib can take minutes on long texts with many equal lines.
_MAX_COMPARED = 2_000_000
_HUNK = re.compile(r"(?<= [-+])\d+")


def unified(path: str, old: bytes | None, new: bytes | None) -> str:
    """None stands for no file."""
    if old == new:
        return ""
    sides = "/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}"
    header = "--- {}\n+++ {}\n".format(*sides)
    if b"\0" in (old or b"") or b"\0" in (new or b""):
        return f"{header}Binary files differ\n"
    before, after = _lines(old), _lines(new)
    head = max(0, _shared(before, after) - _CONTEXT)
    before, after = before[head:], after[head:]
    if tail := max(0, _shared(before[: _CONTEXT - 1 : -1], after[: _CONTEXT - 1 : -1]) - _CONTEXT):
        before, after = before[:-tail], after[:-tail]

    if len(before) * len(after) > _MAX_COMPARED and not _is_varied(before, after):
        lines = [f"@@ -1,{len(before)} +1,{len(after)} @@\n"]
        lines += [f"-{line}" for line in before] + [f"+{line}" for line in after]
    else:
        lines = list(unified_diff(before, after, n=_CONTEXT))[2:]
    return header + "".join(_finished(line, head) for line in lines)


def _lines(content: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", (content or b"").decode(errors="replace"))


def _shared(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def _is_varied(before: list[str], after: list[str]) -> bool:
    """Whether this is like source code, which difflib compares quickly up to a fair size."""
    return len(before) + len(after) < 12_000 and len(set(after)) > len(after) // 3


def _finished(line: str, shift: int) -> str:
    if line.startswith("@@"):
        return _HUNK.sub(lambda number: str(int(number[0]) + shift), line)
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
