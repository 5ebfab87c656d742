"""The page that lists a screen's keys."""

from collections.abc import Iterator
from itertools import zip_longest

from textual.content import Content

from gonogo.tui.dialogs import Draw, Reader
from gonogo.tui.keyboard import Key
from gonogo.tui.text.colors import KEY
from gonogo.tui.text.lines import BLANK, fit, hanging, heading, line, prose


def help_reader(groups: dict[str, list[Key]], legend: Draw) -> Reader:
    def draw(width: int) -> list[Content]:
        count = 2 if width >= 110 else 1
        columns: list[list[Content]] = [[] for _ in range(count)]
        for title, keys in groups.items():
            min(columns, key=len).extend(_section(title, keys, width // count - 2))
        rows = zip_longest(*columns, fillvalue=BLANK)
        lines = [line(*(fit(each, width // count) for each in row)) for row in rows]
        return [*lines, *legend(width)]

    return Reader("Keys", draw)


def _section(title: str, keys: list[Key], width: int) -> Iterator[Content]:
    yield heading(title, width)
    for each in keys:
        names = line((f"{each.label:>13}  ", KEY))
        yield from hanging(names, prose(each.description, width - names.cell_length))
    yield BLANK
