"""`@path`: how a file is named in a text, and which files a part of a name may mean."""

import heapq
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

MOST_OFFERED = 6
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_UNFINISHED = re.compile(r'(?<![^\s(])@(?:"([^"]*)"?|([^\s"]*))$')


def mention(name: str) -> str:
    """A folder's quote stays open, since more of the path follows."""
    if not re.search(r"\s", name):
        return f"@{name}"
    return f'@"{name}' + '"' * (not name.endswith("/"))


def being_typed(before_cursor: str) -> tuple[str, str] | None:
    """The mention that ends at the cursor, and the name in it."""
    found = _UNFINISHED.search(before_cursor[-1000:])
    return (found[0], found[1] or found[2] or "") if found else None


def is_in(text: str, word: str) -> bool:
    """Punctuation may follow it, but no more of a path."""
    return word in text and bool(re.search(re.escape(word) + r"(?![\w/-]|\.\w)", text, re.ASCII))


def located(project: Path, name: str) -> Path:
    return project / os.path.expanduser(name)


def dropped(pasted: str) -> list[str]:
    """The files, if the text is what terminals paste for files that are dragged onto them."""
    text = pasted.strip()
    if len(text) > 10_000:
        return []
    readings = [[text], text.split("\n")]
    with suppress(ValueError):
        readings.append(shlex.split(text))
    for words in readings:
        names = [unquote(urlsplit(w).path) if w.startswith("file:///") else w for w in words]
        if all(name.startswith("/") and os.path.isfile(name) for name in names):
            return names
    return []


def completions(project: Path, files: Sequence[str], name: str) -> list[str]:
    """What its folder holds, and then any of the project's `files` that have its letters."""
    found = _in_folder(project, name)
    if name and not name.startswith(("/", "~", "../")):
        found += _alike(files, name.lower())
    return list(dict.fromkeys(found))[:MOST_OFFERED]


def _in_folder(project: Path, name: str) -> list[str]:
    folder, slash, start = name.rpartition("/")
    try:
        with os.scandir(located(project, folder + slash)) as entries:
            fitting = [
                folder + slash + each.name + "/" * each.is_dir()
                for each in entries
                if each.name.lower().startswith(start.lower()) and (start or each.name[0] != ".")
            ]
    except (OSError, ValueError):
        return []
    return sorted(fitting, key=str.lower)


def _alike(files: Sequence[str], sought: str) -> list[str]:
    found = [each for each in files if sought in each.lower()]
    if not found:
        # Each letter takes its first place, so that a miss costs one pass.
        letters = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, sought)))
        found = [each for each in files if letters.match(each.lower())]
    return heapq.nsmallest(
        MOST_OFFERED,
        found,
        key=lambda each: (sought not in each.rpartition("/")[2].lower(), len(each)),
    )
