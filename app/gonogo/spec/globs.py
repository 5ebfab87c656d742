"""Path patterns, as `writes` and rules use them: relative, with `*`, `**` and `{a,b}`."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePosixPath

_MAGIC = re.compile(r"[*?{]")


@lru_cache(maxsize=4096)
def _matcher(pattern: str) -> Callable[[str], bool]:
    from wcmatch import glob

    # Brackets are literal: web frameworks name real folders "[id]".
    plain = pattern.removeprefix("./").rstrip("/").replace("[", r"\[")
    plain = "**" if plain in ("", ".") else plain
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
    return glob.compile([plain, f"{plain}/**"], flags=flags).match


def matches(path: str, patterns: Iterable[str]) -> bool:
    """A pattern that names a folder covers all that is in it."""
    return any(_matcher(pattern)(path) for pattern in patterns)


def overlap(first: Iterable[str], second: Iterable[str]) -> tuple[str, str] | None:
    """Two patterns that may name the same file. Errs towards yes."""
    others = list(second)
    return next(((a, b) for a in first for b in others if _may_meet(a, b)), None)


def fixed_part(pattern: str) -> tuple[str, ...]:
    """The leading names of a pattern, up to its first wildcard."""
    return tuple(takewhile(lambda part: not _MAGIC.search(part), PurePosixPath(pattern).parts))


def is_within(pattern: str, bounds: Collection[str]) -> bool:
    """Whether all that a pattern names is inside the bounds. Errs towards no."""
    if pattern in bounds or not _MAGIC.search(pattern):
        return pattern in bounds or matches(pattern, bounds)
    # Whatever the wildcards stand for lies below the fixed part, at any depth.
    return matches("/".join([*fixed_part(pattern), *"\x01" * 20]), bounds)


def _may_meet(first: str, second: str) -> bool:
    for a, b in zip(PurePosixPath(first).parts, PurePosixPath(second).parts, strict=False):
        if "**" in (a, b) or "{" in a + b:
            return True
        if not _parts_may_meet(a, b):
            return False
    return True


def _parts_may_meet(a: str, b: str) -> bool:
    pieces_a, pieces_b = _MAGIC.split(a), _MAGIC.split(b)
    if len(pieces_a) == 1 or len(pieces_b) == 1:
        return a == b or matches(a, [b]) or matches(b, [a])
    heads = pieces_a[0].startswith(pieces_b[0]) or pieces_b[0].startswith(pieces_a[0])
    tails = pieces_a[-1].endswith(pieces_b[-1]) or pieces_b[-1].endswith(pieces_a[-1])
    return heads and tails


def inside_project(patterns: tuple[str, ...]) -> tuple[str, ...]:
    for pattern in patterns:
        if not pattern.strip():
            raise ValueError('a pattern is empty. Remove it, or write "**" for every file.')
        if pattern.startswith(("/", "~")) or ".." in PurePosixPath(pattern).parts:
            raise ValueError(f'"{pattern}" leaves the project. Write it relative to the project.')
        if "\\" in pattern:
            raise ValueError(f'"{pattern}" has a backslash. Separate folders with "/".')
    return patterns
