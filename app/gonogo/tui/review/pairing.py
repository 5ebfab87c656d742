"""Which removed line became which added one, and the words that differ between them."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, zip_longest

from gonogo.insight.diffs import Line

Pair = tuple[Line | None, Line | None]
_TOKEN = re.compile(r"\w+|\s+|.")
_WORD = re.compile(r"\w+")
# Both searches are quadratic, and past these sizes they would cost a visible pause.
_MOST_PAIRS, _MOST_TOKENS = 400, 200
_ALIKE = 0.4


def blocks(lines: Sequence[Line]) -> Iterator[list[Pair]]:
    """Runs of unchanged lines, each paired with itself, and runs of changed ones."""
    for is_same, group in groupby(lines, key=lambda line: line.sign == " "):
        run = list(group)
        if is_same:
            yield [(line, line) for line in run]
        else:
            removed, added = ([line for line in run if line.sign == sign] for sign in "-+")
            yield _paired(removed, added)


def _paired(removed: list[Line], added: list[Line]) -> list[Pair]:
    if len(removed) == len(added) or not 0 < len(removed) * len(added) <= _MOST_PAIRS:
        return list(zip_longest(removed, added))
    old, new = ([set(_WORD.findall(line.text)) for line in side] for side in (removed, added))
    likeness, at_old, at_new = max(
        (2 * len(a & b) / (len(a) + len(b) or 1), -i, -j)
        for i, a in enumerate(old)
        for j, b in enumerate(new)
    )
    if likeness < _ALIKE:
        return list(zip_longest(removed, added))
    i, j = -at_old, -at_new
    before, after = _paired(removed[:i], added[:j]), _paired(removed[i + 1 :], added[j + 1 :])
    return [*before, (removed[i], added[j]), *after]


def changed_words(old: str, new: str) -> tuple[list[range], list[range]]:
    """Offsets in each. Lines with little in common have none, since all of them would be marked."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if max(len(before), len(after)) > _MOST_TOKENS:
        return [], []
    matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
    old_at, new_at = ([0, *accumulate(map(len, side))] for side in (before, after))
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    gone = [range(old_at[start], old_at[end]) for _, start, end, _, _ in edits if start < end]
    come = [range(new_at[start], new_at[end]) for *_, start, end in edits if start < end]
    kept = len(old.strip()) - sum(len(old[each.start : each.stop].strip()) for each in gone)
    is_alike = 2 * kept >= _ALIKE * (len(old.strip()) + len(new.strip()))
    return (_bridged(gone, old), _bridged(come, new)) if is_alike else ([], [])


def _bridged(spans: list[range], text: str) -> list[range]:
    joined: list[range] = []
    for span in spans:
        if joined and not text[joined[-1].stop : span.start].strip():
            span = range(joined.pop().start, span.stop)
        joined.append(span)
    return joined
