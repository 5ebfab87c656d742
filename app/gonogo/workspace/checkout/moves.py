"""Finds where the content of deleted files went."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gonogo.workspace.checkout.checkout import Difference
from gonogo.workspace.files import bytes_of

_ARCHIVE = re.compile(
    r"\.(tar|t[gbx]z2?|gz|bz2|xz|zst|lz4|lzma|zip|7z|rar|cpio|gpg|age|enc)$", re.I
)
_HEAD_BYTES = 256 * 2**10
"""How much of each file is compared."""
_INDEXED_LINES = 200_000


def is_archive(path: str) -> bool:
    return bool(_ARCHIVE.search(path))


def holders(leaving: Sequence[Difference], staying: Sequence[Difference]) -> dict[str, str]:
    """Those of `staying` that may hold a file that `leaving` deletes, each with its path."""
    others = {each.path: each.new for each in staying if each.new and _size(each.new)}
    deleted = {each.path: each.old for each in leaving if each.old and not each.new}
    if not others or not deleted:
        return {}
    arrived = {_likeness(each.new) for each in leaving if each.new}
    likeness = {path: _likeness(file) for path, file in deleted.items() if _size(file)}
    sources = {like: path for path, like in likeness.items() if like not in arrived}
    deleted = {path: deleted[path] for path in sources.values()}
    if not deleted:
        return {}
    found = {path: next(iter(deleted)) for path in others if is_archive(path)}
    found |= {
        p: sources[like] for p, file in others.items() if (like := _likeness(file)) in sources
    }
    for index in _indexes((path, file) for path, file in others.items() if path not in found):
        for source, file in deleted.items():
            shared = Counter[str]()
            for line, times in Counter(_head(file).splitlines(keepends=True)).items():
                for path, own_times in index.get(hash(line), ()):
                    shared[path] += len(line) * min(times, own_times)
            for path, shared_bytes in shared.items():
                if shared_bytes * 2 > min(_size(file), _size(others[path]), _HEAD_BYTES):
                    found[path] = source
    return found


def _indexes(files: Iterable[tuple[str, Path]]) -> Iterator[dict[int, list[tuple[str, int]]]]:
    """Which files hold each line, and how often: for a few at a time, to bound the memory."""
    index, lines = defaultdict[int, list[tuple[str, int]]](list), 0
    for path, file in files:
        for line, times in Counter(_head(file).splitlines(keepends=True)).items():
            index[hash(line)].append((path, times))
            lines += 1
        if lines > _INDEXED_LINES:
            yield index
            index, lines = defaultdict(list), 0
    if index:
        yield index


def _size(file: Path) -> int:
    return file.lstat().st_size


def _likeness(file: Path) -> tuple[int, int]:
    return _size(file), hash(_head(file))


def _head(file: Path) -> bytes:
    if file.is_symlink():
        return bytes_of(file)
    with file.open("rb") as reader:
        return reader.read(_HEAD_BYTES)
