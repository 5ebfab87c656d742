"""Path patterns that a model wrote. One regular expression for a whole path could run for hours."""

import fnmatch
import re
from collections.abc import Callable
from functools import cache

_MAX_CHOICES = 100
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def choices(pattern: str) -> list[str]:
    """Writes out each `{a,b}`. Raises ValueError where that makes too many."""
    finished, pending = [], [pattern]
    while pending:
        text = pending.pop()
        if found := _BRACES.search(text):
            pending += [text.replace(found[0], each, 1) for each in found[1].split(",")]
        else:
            finished.append(text)
        if len(finished) > _MAX_CHOICES:
            raise ValueError(f"the pattern has over {_MAX_CHOICES} choices")
    return finished


def matcher(pattern: str) -> Callable[[str], bool]:
    """Brackets are literal, as in `writes`: web frameworks name real folders "[id]"."""
    names = re.sub(r"(?<![^/])(\*\*)?$", "**/*", pattern, count=1).split("/")
    tests = [re.compile(fnmatch.translate(name.replace("[", "[[]"))).match for name in names]
    last = len(names) - 1

    @cache
    def reached(folder: str) -> set[int]:
        """The places in the pattern at which a path can stand after this folder."""
        parent, _, name = folder.rpartition("/")
        places = {0} if not folder else set()
        for at in reached(parent) if folder else ():
            if at < last and tests[at](name):
                places.add(at if names[at] == "**" else at + 1)
        for at in range(last):
            if at in places and names[at] == "**":
                places.add(at + 1)
        return places

    def matches(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return last in reached(folder) and tests[last](name) is not None

    return matches
