"""Finds text that differs from what a model typed only in ways that are hard to see."""

import re
import unicodedata
from difflib import SequenceMatcher

_PLAIN = {
    "'": "‘’‚‛ʼ′",
    '"': "“”„‟",
    "-": "‐‑‒–—―−",
    "": "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff",
}
_TABLE = str.maketrans({odd: plain for plain, odds in _PLAIN.items() for odd in odds})


def plain(text: str) -> str:
    return unicodedata.normalize("NFKD", text).translate(_TABLE)


def _named(text: str) -> str:
    names = (
        f'"{char}"'
        if char.isascii()
        else f"U+{ord(char):04X} ({unicodedata.name(char, 'unnamed')})"
        for char in text[:4]
    )
    return " ".join(names) or "nothing"


def differences(typed: str, actual: str) -> str:
    """Such as: U+00A0 (NO-BREAK SPACE) where you have " "."""
    changes = SequenceMatcher(None, typed[:2000], actual[:2000], autojunk=False).get_opcodes()
    pairs = ((actual[c:d], typed[a:b]) for kind, a, b, c, d in changes if kind != "equal")
    said = (f"{_named(a)} where you have {_named(b)}" for a, b in pairs if not (a + b).isascii())
    return "; ".join(list(dict.fromkeys(said))[:5])


def lookalike_in(text: str, wanted: str) -> tuple[int, str] | None:
    """The line at which such a passage starts, and how it differs."""
    flat, typed = plain(text.replace("\r\n", "\n")), wanted.replace("\r\n", "\n")
    found = re.search(r"\s+".join(map(re.escape, plain(typed).split())), flat)
    if not found or not found[0]:
        return None
    first = flat.count("\n", 0, found.start())
    lines = text.split("\n")[first : first + found[0].count("\n") + 1]
    passage = "\n".join(line.removesuffix("\r") for line in lines)
    # Each character's offset in the plain text leads back to the passage as it is.
    start = found.start() - flat.rfind("\n", 0, found.start()) - 1
    kept, offset = [], 0
    for char in passage:
        if offset >= start + len(found[0]):
            break
        kept += [char] if offset >= start else []
        offset += len(plain(char))
    return first + 1, differences(typed.strip(), "".join(kept))
