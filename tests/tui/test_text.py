import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gonogo.tui.amounts import amount_usd
from gonogo.tui.text import code
from gonogo.tui.text.lines import line, visible
from gonogo.tui.text.markdown import markdown


def plain(lines):
    return [each.plain.rstrip() for each in lines]


def test_markdown_is_drawn_without_its_marks():
    text = "# Plan\n\nUse **care** and `git`.\n\n1. one\n   - inner\n2. two\n\n> quoted"
    assert plain(markdown(text, 40)) == [
        *["Plan", "", "Use care and git.", ""],
        *["1. one", "   • inner", "2. two", "", "▎ quoted"],
    ]


def test_a_table_wraps_its_cells_to_fit():
    text = "| name | note |\n|---|---|\n| a | some words that are long |"
    assert plain(markdown(text, 22)) == [
        "name │ note",
        "─────┼────────────────",
        "a    │ some words that",
        "     │ are long",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- SECRET -->",
        "<script>SECRET</script>",
        "[harmless](http://SECRET.example)",
        '[harmless](x "SECRET")',
        "[name]: SECRET",
        "![picture](SECRET.png)",
        "| a |\n|---|\n| b | SECRET |",
        "> " * 120 + "SECRET",
        "```sh SECRET\nls\n```",
        "| " + "a | " * 30 + "\n|" + "-|" * 30 + "\n| " + "b | " * 29 + "SECRET |",
    ],
    ids=lambda text: text[:20],
)
def test_markdown_hides_nothing_from_someone_at_a_gate(text):
    assert "SECRET" in "".join(plain(markdown(text, 60)))


PIECES = ["#", "- ", "1. ", "> ", "```", "|", "---", "*", "`", "\n", "\n\n", " ", "word", "字"]
PIECES += [
    "[",
    "](",
    ")",
    "&#27;",
    "&#x202e;",
    "\x1b[2J",
    "\r",
    "\t",
    "\x9b",
    "e\u0301",
    "@@ -1 +1 @@",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.integers(30, 60))
@settings(deadline=None, max_examples=300)
def test_any_text_is_drawn_without_control_characters(text, width):
    for lines in (markdown(text, width), code.diff(text, width), code.code(text, width, "python")):
        assert not re.search("[\x00-\x1f\x7f-\x9f\u202e]", "".join(plain(lines)))


def test_a_long_command_loses_nothing_after_a_combining_mark():
    command = "echo e\u0301" + "x" * 50 + "; rm -rf 字字字字字字字字字字字字字字"
    lines = code.code(command, 20, "bash")
    assert "".join(each.plain for each in lines) == command
    assert max(each.cell_length for each in lines) == 20


def test_characters_that_hide_or_reorder_text_are_shown():
    assert visible("a\x1b[0m\rb\u202ec\ud800") == "a␛[0m␍b<U+202E>c<U+D800>"
    assert line("two\nlines").plain == "two lines"


def test_a_diff_numbers_new_lines_and_tells_content_from_headers():
    text = "--- a/x.sql\n+++ b/x.sql\n@@ -7,2 +7,2 @@\n keep\n--- a comment\n+++ counter\n"
    assert plain(code.diff(text, 40, headers=False)) == [
        "   7   keep",
        "     - -- a comment",
        "   8 + ++ counter",
    ]


@pytest.mark.parametrize("text", ["", "-1", "1,5", "nan", "1e9", "five", "1000001", "٣"])
def test_what_is_not_plainly_an_amount_is_refused(text):
    assert amount_usd(text) is None
