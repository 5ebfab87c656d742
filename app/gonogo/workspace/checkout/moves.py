"""Finds where the content of deleted files went."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gonogo.workspace.checkout.checkout import Difference
from gonogo.workspace.files import bytes_of

_ARCHIVE = re.compile(
    r"\.(tar|t[gbx]z2?|gz|bz2|xz|zst|lz4|lzma|zip|7z|rar|cpio|gpg|age|enc)$", re.I
)
_COMPARED_BYTES = 2 * 2**20


def is_archive(path: str) -> bool:
    return bool(_ARCHIVE.search(path))


def holders(deleted: Sequence[Difference], others: Sequence[Difference]) -> dict[str, str]:
    """Those of `others` that may hold a deleted file, each with that file's path."""
    sizes = {each.path: size for each in deleted if (size := _size(each.old))}
    by_size = {size: path for path, size in sizes.items()}
    by_line: dict[int, str] = {}
    for each in deleted if others else ():
        by_line |= dict.fromkeys(map(hash, _lines(each.old)), each.path)
    found = {}
    for each in others if sizes else ():
        size, shared = _size(each.new), Counter[str]()
        for line in _lines(each.new):
            if source := by_line.get(hash(line)):
                shared[source] += len(line)
        for source, shared_bytes in shared.items():
            if shared_bytes * 2 > min(size, sizes[source]):
                found[each.path] = source
        # Too large to compare by its lines, or packed so that they do not show.
        if size > _COMPARED_BYTES and size in by_size:
            found[each.path] = by_size[size]
        elif size and is_archive(each.path):
            found[each.path] = next(iter(sizes))
    return found


def _size(file: Path | None) -> int:
    return file.lstat().st_size if file else 0


def _lines(file: Path | None) -> list[bytes]:
    return (
        bytes_of(file).splitlines(keepends=True) if file and _size(file) <= _COMPARED_BYTES else []
    )
