"""The view's rows and cursor, under any keys and any size."""

import random

import pytest

from gonogo.journal import events as ev
from gonogo.spec.handoff import Finding
from gonogo.tools.files.diffs import unified
from tests.tui.review.test_review_screen import DIFF, NEW, at_gate, review

ODD = (
    "diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n"
    f"{DIFF}{unified('pic.png', None, bytes(3))}{unified('gone', b'a' * 900, None)}"
    f"{unified('long/' * 40 + '日本.js', '語'.encode() * 99, '語 '.encode() * 99)}"
    "--- a/cut\n+++ b/cut\n@@ -5,9 +5,9 @@\n-only\n@@ -1,0 +1,0 @@\nstray text\n"
)
KEYS = [*"jjjkk][}{)(.,vxXwzDgG|", "space", "tab", "pagedown", "pageup", "delete", "ctrl+d"]


@pytest.mark.parametrize("seed", [0])
async def test_the_cursor_stays_on_screen_and_no_row_overflows(staged, screen, actions, seed):
    findings = [
        Finding(title="Look", severity=95, path=path, line=line)
        for path, line in [("src/calc.py", 199), ("src/calc.py", -4), ("pic.png", 1), ("gone", 7)]
    ]
    since = ev.Exhibit("diff", "Since", "(nothing)")
    run, _ = at_gate(staged, ODD, since, findings=findings)
    actions.versions["src/calc.py"], pick = [NEW], random.Random(seed)
    async with screen(run) as user:
        await review(user)
        view = user.app.screen.view
        await user.press("/", "a", "enter")
        for turn in range(120):
            if turn % 30 == 29:
                await user.pilot.resize_terminal(*pick.choice([(40, 10), (80, 24), (200, 50)]))
            if turn % 20 == 19:
                await user.press("c", "?", "enter")
                await user.until(lambda: not user.app.screen.is_modal)
            await user.press(*pick.choices(KEYS, k=3))
            if view.display:
                await user.until(lambda: any(e.plain.startswith("▌") for e in view.lines))
                await user.until(lambda: all(e.cell_length <= view.width for e in view.lines))
