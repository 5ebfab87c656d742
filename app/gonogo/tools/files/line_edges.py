"""Makes `^` and `$` in a search mean a line's edges as an editor shows them."""

import re

# An escape, a class or a group's flags hides the characters in it.
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|$)|\\[pP]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\(\?\^|[$^]",
    re.DOTALL,
)
_BOM = "\ufeff"
_PERL = {"^": f"(?:^|(?<=^{_BOM}))", "$": r"(?:(?<!\r)$|(?=\r$))"}
_POSIX = {"^": f"^({_BOM})?", "$": "\r?$"}


def with_visible_edges(pattern: str, *, is_perl: bool) -> str:
    """Git counts a byte order mark and a carriage return as part of the line."""
    edges = _PERL if is_perl else _POSIX

    def edge(token: re.Match[str]) -> str:
        # The usual case keeps its plain anchor, with which the search is much quicker.
        if is_perl and token[0] == "^" and token.start() == 0:
            return f"^(?:{_BOM})?+"
        return edges.get(token[0], token[0])

    return _TOKEN.sub(edge, pattern)
