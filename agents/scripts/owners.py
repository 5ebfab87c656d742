"""Who looks after a file: by CODEOWNERS, or else whoever changed it last."""

import re
import subprocess
from functools import cache
from pathlib import Path

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@cache
def owner_of(path: str) -> str:
    """Empty if nothing says."""
    if not path:
        return ""
    named = next((who for pattern, who in reversed(_rules()) if pattern.fullmatch(path)), "")
    return named or _last_author(path)


@cache
def _rules() -> list[tuple[re.Pattern[str], str]]:
    file = next(filter(Path.is_file, map(Path, _PLACES)), None)
    lines = file.read_text(encoding="utf-8", errors="replace").splitlines() if file else []
    words = (line.partition("#")[0].split() for line in lines)
    return [(_pattern(each[0]), " ".join(each[1:])) for each in words if each]


def _pattern(glob: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/?|\*|\?)", glob.strip("/"))
    body = "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    above = "" if "/" in glob.rstrip("/") else "(.*/)?"
    # "docs/*" stops at the folder's own files.
    return re.compile(above + body + ("" if glob.endswith("/*") else "(/.*)?"))


def _last_author(path: str) -> str:
    command = ["git", "--literal-pathspecs", "log", "-1", "--format=%aN", "--", path]
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    except (OSError, ValueError):
        return ""
    return done.stdout.strip() and f"{done.stdout.strip()} (last change)"
