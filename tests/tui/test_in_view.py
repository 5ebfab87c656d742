"""On a small screen, what a person decides on is not crowded out."""

from gonogo.journal import events as ev
from gonogo.spec.handoff import Finding
from gonogo.tools.files.diffs import mode_lines, unified
from gonogo.tui.run.gates import exhibit_lines
from tests.tui.review.test_review_screen import at_gate, review

ISSUE = "A title\n\n" + "".join(f"detail {number}\n" for number in range(30))


def test_a_gate_names_each_file_once_and_hides_no_change():
    diff = unified("a.py", b"x\n", b"z\n") + unified("gone", b"y\n", None)
    diff += mode_lines("run", 0o644, 0o755) + unified("pic", None, b"\0") + "stray text\n"
    rows = [each.plain.strip() for each in exhibit_lines([ev.Exhibit("diff", "", diff)], 60)]
    assert [row for row in rows[rows.index("a.py") :] if row] == [
        *("a.py", "- x", "1 + z", "gone · deleted", "- y"),
        *("run · mode 644 → 755", "pic · new · binary", "stray text"),
    ]


async def test_a_question_leaves_the_gate_in_view(staged, screen):
    run, _ = at_gate(staged)
    async with screen(run, (80, 24)) as user:
        await user.sees("Apply it?")
        await user.press("Q")
        await user.sees("Your question", "Apply it?")


async def test_a_pasted_issue_is_named_by_its_first_line_until_unfolded(staged, screen):
    run = staged(request=ISSUE)
    async with screen(run, (160, 48)) as user:
        await user.press("3")
        await user.sees("› A title", "31 more lines")
        assert "detail" not in user.text
        await user.press("t")
        await user.sees("detail 29")


async def test_side_by_side_a_comment_sits_under_its_own_side(staged, screen):
    run, _ = at_gate(staged, unified("a.py", b"old\n", b"new\n"))
    async with screen(run, (160, 48)) as user:
        await review(user)
        await user.press("]", "c", *"Why?", "enter")
        await user.sees("┃ Why?")
        rows = user.text.splitlines()
        [code], [comment] = ([r for r in rows if text in r] for text in ("+ new", "┃ Why?"))
        assert code.index("+ new") == comment.index("┃")


async def test_no_finding_is_pinned_on_the_user_s_side_of_a_conflict(staged, screen):
    run = staged()
    run.finish("one", findings=[Finding(title="Sloppy", severity=50, path="a.py", line=1)])
    run.start("last")
    yours = ev.Exhibit("diff", "Yours", unified("a.py", b"old\n", b"mine\n"))
    run.gate("last", "Apply it?", yours, kind="recovery")
    async with screen(run, (160, 48)) as user:
        await review(user)
        assert "mine" in user.text and "Sloppy" not in user.text
