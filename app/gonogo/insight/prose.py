"""Parses a model's Markdown so that no name, glob, pattern or formula loses a character.

Models seldom put `pkg/__init__.py` or `src/**/*.py` in backticks, and a person approves what is
shown. So only **bold** at the edges of words is emphasis, and only a web address makes a link.
"""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, escape
from markdown_it.token import Token

_PART_OF_A_NAME = re.compile(r"[\w/*]", re.ASCII)
# What the missions' scripts escape in outside text. Any other backslash is the writer's own.
_ESCAPED = re.compile(r"\\[<`]|(?<=\])\\\(|^\\[#>]", re.MULTILINE)


@cache
def parser(*, has_links: bool = True, is_escaped: bool = False) -> MarkdownIt:
    """`is_escaped` is for a text that a program wrote, in which every backslash is an escape."""
    made = MarkdownIt("js-default", {"breaks": True})
    made.disable(["reference", "image", "lheading", "autolink", "strikethrough"])
    if has_links:
        # Without "code", an indented piece of a list is still prose.
        made.disable("code")
        vars(made)["validateLink"] = lambda address: bool(re.match(r"\w+://", address))
    else:
        made.disable("link")
    if not is_escaped:
        made.disable("entity")
        made.inline.ruler.at("escape", _escape)
    made.core.ruler.after("inline", "marks_in_names", _restore_marks)
    return made


def _escape(state: StateInline, silent: bool) -> bool:
    return bool(_ESCAPED.match(state.src, state.pos)) and escape(state, silent)


def _restore_marks(state: StateCore) -> None:
    for block in state.tokens:
        tokens = [each for each in block.children or () if each.type != "text" or each.content]
        opened: list[int] = []
        for at, token in enumerate(tokens):
            if token.type in ("em_open", "strong_open"):
                opened.append(at)
            elif token.type in ("em_close", "strong_close"):
                if not _is_bold(tokens, start := opened.pop(), at):
                    for mark in (tokens[start], token):
                        mark.type, mark.tag, mark.nesting, mark.content = "text", "", 0, mark.markup


def _is_bold(tokens: list[Token], start: int, end: int) -> bool:
    def text(at: int) -> str:
        is_text = 0 <= at < len(tokens) and tokens[at].type == "text"
        return tokens[at].content if is_text else ""

    outside, inside = (
        text(start - 1)[-1:] + text(end + 1)[:1],
        text(start + 1)[:1] + text(end - 1)[-1:],
    )
    is_in_a_name = _PART_OF_A_NAME.search(outside) or re.search(r"[/*]", inside)
    return tokens[start].markup == "**" and not is_in_a_name
