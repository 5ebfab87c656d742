"""Path patterns, as `writes` and rules use them: relative, with `*`, `**` and `{a,b}`."""

import re
from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePosixPath

_MAGIC = re.compile(r"[*?{]")
_MAX_CHOICES = 100


def choices(pattern: str) -> list[str]:
    """Writes out each `{a,b}`. Raises ValueError where that makes too many."""
    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=_MAX_CHOICES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"the pattern has over {_MAX_CHOICES} choices") from None


def matcher(*patterns: str) -> Callable[[str], bool]:
    """Tests whole paths. Brackets are literal: web frameworks name real folders "[id]"."""
    from wcmatch import glob

    # Without NODOTDIR wcmatch backtracks over `**/.*/`, and a model's pattern could run for hours.
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.NODOTDIR | glob.BRACE
    return glob.compile([each.replace("[", r"\[") for each in patterns], flags=flags).match


@lru_cache(maxsize=4096)
def _covering(pattern: str) -> Callable[[str], bool]:
    plain = pattern.removeprefix("./").rstrip("/")
    return matcher("**") if plain in ("", ".") else matcher(plain, f"{plain}/**")


def matches(path: str, patterns: Iterable[str]) -> bool:
    """A pattern that names a folder covers all that is in it."""
    return any(_covering(pattern)(path) for pattern in patterns)


class PatternIndex:
    """A tree of patterns by name, which finds those that overlap another without trying all."""

    def __init__(self) -> None:
        self._ending_here: dict[str, None] = {}
        self._by_head: dict[str, dict[str, PatternIndex]] = {}
        self._heads: list[str] = []

    def add(self, pattern: str) -> None:
        node = self
        for part in PurePosixPath(pattern).parts:
            if (head := _head(part)) not in node._by_head:
                insort(node._heads, head)
            node = node._by_head.setdefault(head, {}).setdefault(part, PatternIndex())
        node._ending_here[pattern] = None

    def overlapping(self, pattern: str) -> list[str]:
        """The patterns that may name the same file as this one. Errs towards yes."""
        found: list[str] = []
        pending = [(self, PurePosixPath(pattern).parts)]
        for node, parts in pending:
            found += node._ending_here
            part = parts[0] if parts else "**"
            for other, child in node._near(_head(part)):
                if "**" in (part, other) or "{" in part + other:
                    pending.append((child, ()))
                elif _parts_may_meet(part, other):
                    pending.append((child, parts[1:]))
        return found

    def _near(self, head: str) -> Iterator[tuple[str, "PatternIndex"]]:
        """Two names can meet only if the head of one starts that of the other."""
        first, last = (bisect_left(self._heads, head + end) for end in ("", "\U0010ffff"))
        for key in (*(head[:length] for length in range(len(head))), *self._heads[first:last]):
            yield from self._by_head.get(key, {}).items()


def _head(part: str) -> str:
    """The text before the first wildcard. A plain name ends in "/", so that it starts no other."""
    return _MAGIC.split(f"{part}/")[0]


def fixed_part(pattern: str) -> tuple[str, ...]:
    """The leading names of a pattern, up to its first wildcard."""
    return tuple(takewhile(lambda part: not _MAGIC.search(part), PurePosixPath(pattern).parts))


def split_pattern(pattern: str) -> tuple[str, str]:
    """The path before the first wildcard, and the pattern below it: ("src", "**/*.py")."""
    magic = _MAGIC.search(pattern)
    if not magic:
        return pattern or "/", ""
    cut = pattern.rfind("/", 0, magic.start()) + 1
    return pattern[:cut] or ".", pattern[cut:]


def is_within(pattern: str, bounds: Collection[str]) -> bool:
    """Whether all that a pattern names is inside the bounds. Errs towards no."""
    if pattern in bounds or not _MAGIC.search(pattern):
        return pattern in bounds or matches(pattern, bounds)
    # Whatever the wildcards stand for lies below the fixed part, at any depth.
    return matches("/".join([*fixed_part(pattern), *"\x01" * 20]), bounds)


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
