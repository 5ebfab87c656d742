"""One page of numbered lines, from a file of any size."""

import io
from typing import BinaryIO

from gonogo.tools.paging import PAGE_CHARS

_BLOCK_BYTES = 1 << 20


def numbered_page(file: BinaryIO, offset: int, limit: int, column: int) -> str:
    """`offset` is the first line and `column` the first character of it, both from 1."""
    if (last := _skip_lines(file, offset - 1)) is not None:
        return f"[The file ends at line {last}.]"
    encoding = "utf-8-sig" if offset == 1 else "utf-8"
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="\n")
    to_skip = column - 1
    while to_skip:
        skipped = text.readline(min(to_skip, _BLOCK_BYTES))
        if not skipped or skipped.endswith("\n"):
            return f"[Line {offset} ends before column {column}.]"
        to_skip -= len(skipped)

    chunk = text.read(PAGE_CHARS)
    if not chunk:
        return "[The file is empty.]" if offset == 1 else f"[The file ends at line {offset - 1}.]"
    has_more = bool(text.read(1))
    *lines, unfinished = chunk.replace("\r\n", "\n").split("\n")
    if has_more and not lines:
        onward = f"offset={offset}, column={column + len(chunk)}"
        return f"{offset}\t{unfinished}\n[The line is cut. Go on with {onward}.]"
    if unfinished and not has_more:
        lines.append(unfinished)
    page = [f"{number}\t{line}" for number, line in enumerate(lines[:limit], offset)]
    if has_more or len(lines) > limit:
        page.append(f"[More follows. Go on with offset={offset + len(page)}.]")
    return "\n".join(page)


def _skip_lines(file: BinaryIO, count: int) -> int | None:
    """Returns the number of lines, if the file has too few."""
    left, is_open_line = count, False
    while left:
        block = file.read(_BLOCK_BYTES)
        if not block:
            return count - left + is_open_line
        if (breaks := block.count(b"\n")) >= left:
            file.seek(-len(block.split(b"\n", left)[-1]), io.SEEK_CUR)
            return None
        left, is_open_line = left - breaks, not block.endswith(b"\n")
    return None
