"""Finds the places where the bash grammar and bash itself read a command differently."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from gonogo.guard.bash.words import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_ESCAPED = re.compile(r"\\.", re.DOTALL)
_SUBSTITUTION = re.compile(r"`|\$[(\[]|[<>]\(")
_ON_ONE_LINE = ("command", "declaration_command", "unset_command", "file_redirect")
_ONE_WORD = ("concatenation", "variable_assignment", "simple_expansion")
_KEYWORDS = re.compile(r"!|\[\[?|\{|if|then|elif|else|do|for|while|until|case|export|unset|local")
_TEXT = ("string", "heredoc_body", "heredoc_redirect")


def misreading(node: "Node", source: bytes) -> str | None:
    kind = node.type
    if kind == "heredoc_redirect" and not _is_plain_heredoc(node, source):
        return "its here-document is unusual"
    if kind not in _TEXT and _has_odd_gap(node, source):
        return "a line break or an escape stands in an unusual place"
    if kind == "comment" and source[: node.start_byte].replace(b"\\\n", b"")[-1:].strip(b" \t\n;"):
        return 'a "#" stands inside a word'
    if _is_cut_short(node, source):
        return "a word is spelled in an unusual way"
    if _hides_a_command(node):
        return "its quoting may hide a command"
    return None


def heredoc_text(redirect: "Node") -> str:
    """What bash expands in a here-document and the grammar did not."""
    start, body = _child(redirect, "heredoc_start"), _child(redirect, "heredoc_body")
    if not start or not body or re.search(r"""['"\\]""", text_of(start)):
        return ""
    return _ESCAPED.sub("", _outside_expansions(body).replace("\\\n", ""))


def _child(node: "Node", kind: str) -> "Node | None":
    return next((child for child in node.children if child.type == kind), None)


def _outside_expansions(node: "Node") -> str:
    text = node.text or b""
    for child in reversed(node.named_children):
        if not child.type.endswith("_content"):
            start, end = child.start_byte - node.start_byte, child.end_byte - node.start_byte
            # After a backslash it is no expansion, so its text stays.
            if (start - len(text[:start].rstrip(b"\\"))) % 2 == 0:
                text = text[:start] + b"_" + text[end:]
    return text.decode(errors="replace")


def _is_plain_heredoc(node: "Node", source: bytes) -> bool:
    start, body, end = (_child(node, f"heredoc_{name}") for name in ("start", "body", "end"))
    word = start and re.fullmatch(r"""(['"]?)([\w.-]+)\1|\\(\w+)""", text_of(start))
    if not (start and body and end and word):
        return False
    # To bash the body starts on the next line, and ends at the first line that is the word alone.
    opening, _, rest = source[start.end_byte : end.end_byte].partition(b"\n")
    header = [child for child in node.children if child.end_byte <= body.start_byte]
    if any(child.end_byte > start.end_byte + len(opening) for child in header):
        return False
    if any(source[a.end_byte : b.start_byte].strip(b" \t") for a, b in pairwise(header)):
        return False
    text = rest.decode(errors="replace")
    lines = (text if word[1] or word[3] else text.replace("\\\n", "")).split("\n")
    if node.children[0].type == "<<-" or _child(node, "<<-"):
        lines = [line.lstrip("\t") for line in lines]
    delimiter = word[2] or word[3]
    ends_there = lines[-1] == delimiter and delimiter not in lines[:-1]
    expanded = heredoc_text(node)
    if expanded and "\\\n" in text and "$(" in text:
        return False
    backticks = expanded.count("`")
    if "$(" in expanded or backticks % 2 or (backticks and re.search(r"[\\$]", text)):
        return False
    # Inside a substitution, bash 5.2 loses a ";" that follows a here-document.
    follows = rb"\n\s*\)" if _is_substituted(node) else rb"\n|$"
    return ends_there and re.compile(follows).match(source, end.end_byte) is not None


def _is_substituted(node: "Node") -> bool:
    above = node.parent
    while above and not above.type.endswith("_substitution"):
        above = above.parent
    return above is not None


def _has_odd_gap(node: "Node", source: bytes) -> bool:
    edges = [(left.end_byte, right.start_byte) for left, right in pairwise(node.children)]
    if node.type == "program" and node.children:
        edges += [(0, node.children[0].start_byte), (node.children[-1].end_byte, len(source))]
    blanks = b" \t" if node.type in (*_ON_ONE_LINE, "redirected_statement") else b" \t\n"
    for start, end in edges:
        gap = source[start:end]
        if gap and node.type in _ONE_WORD:
            return True
        joined = gap.replace(b"\\\n", b"")
        if joined.strip(blanks) or (gap and not joined and source[start - 1] not in b"&|;"):
            return True
    return False


def _goes_on(node: "Node", source: bytes) -> bool:
    return bool(source[node.end_byte : node.end_byte + 1].strip(b" \t\n;&|<>)`"))


def _is_cut_short(node: "Node", source: bytes) -> bool:
    """Whether bash ends the word, or tells what kind of word it is, otherwise."""
    if node.type == "simple_expansion":
        return bool(re.search(r"[\s\\]", text_of(node).lstrip()))
    if node.type in ("<<", "<<-", "file_descriptor"):
        return not re.fullmatch(r"<<-?|\d+", text_of(node))
    if node.type == "file_redirect":
        return any(_goes_on(each, source) for each in node.children_by_field_name("destination"))
    if node.type == "heredoc_start":
        return _goes_on(node, source)
    if node.type == "number" and node.parent and node.parent.type == "command":
        return source[node.end_byte : node.end_byte + 1] in (b"<", b">")
    if node.type == "variable_assignment":
        return not re.match(r"[A-Za-z_]\w*[\[+=]", text_of(node), re.ASCII)
    is_keyword = (
        node.parent is not None
        and node.parent.type.endswith(("_command", "_statement", "_clause", "_group"))
        and _KEYWORDS.fullmatch(node.type)
    )
    return bool(is_keyword and source[node.end_byte : node.end_byte + 1].strip(b" \t\n(;"))


def _hides_a_command(node: "Node") -> bool:
    kind = node.type
    if kind == "string":
        bare = _ESCAPED.sub("", _outside_expansions(node).replace("\\\n", ""))
        expands = any(opening in bare for opening in ("`", "$(", "${"))
        return expands or "$\\\n" in text_of(node) or '"' in bare[1:-1]
    if kind in ("word", "regex", "extglob_pattern"):
        bare = _ESCAPED.sub("_", text_of(node))
        is_argument = kind == "word" and not (node.parent and node.parent.type == "expansion")
        return bool(
            _SUBSTITUTION.search(bare) or (is_argument and re.search(r"[\s;&|<>'\"]", bare))
        )
    if kind == "expansion":
        # Inside double quotes, the single quotes of ${x:-'...'} quote nothing.
        return "'" in text_of(node) and bool(_SUBSTITUTION.search(text_of(node)))
    if kind == "command_substitution":
        text = text_of(node).lstrip()
        return text.startswith("`") and bool(re.search(r"`|\\[`$\\\"\n]", text[1:-1]))
    if kind == "test_command" and node.children[0].type == "[":
        return bool(re.search(r"[;&|<>\n]", re.sub(r"'[^']*'|\"[^\"]*\"", "", text_of(node))))
    if kind == "``":
        return True
    if kind == "arithmetic_expansion":
        return "case" in text_of(node)
    if kind == "ansi_c_string":
        return "'" in _ESCAPED.sub("", text_of(node)[2:-1])
    return False
