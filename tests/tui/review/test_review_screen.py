import time

import pytest

from gonogo.insight.diffs import parse, separable
from gonogo.journal import events as ev
from gonogo.spec.handoff import Finding
from gonogo.tools.files.diffs import unified
from gonogo.tui.keyboard import ARMING_S
from gonogo.tui.review.pairing import blocks, changed_words

OLD = "".join(f"value_{n} = compute({n})\n" for n in range(1, 201))
NEW = OLD.replace("compute(60)", "cached(60)").replace("compute(120)\n", "compute(120)\nextra()\n")
DIFF = unified("src/calc.py", OLD.encode(), NEW.encode()) + unified("notes.md", None, b"Hello\n")


def at_gate(staged, diff=DIFF, *others, findings=(), **more):
    run = staged()
    run.finish("one", findings=findings)
    run.start("last")
    more = {"separable": separable(parse(diff)), "target": "abc", "go_label": "Apply"} | more
    exhibits = (*others, ev.Exhibit("diff", "Changes", diff))
    return run, run.gate("last", "Apply it?", *exhibits, kind="task", **more)


async def review(user):
    await user.sees("Apply it?")
    await user.press("d")
    await user.sees(" seen", "▾ ")


async def answer(user, key):
    await user.press(key, at=time.monotonic() + ARMING_S + 1)


async def write(user, text):
    await user.press("c", *text, "enter")
    await user.until(lambda: not user.app.screen.is_modal and "┃ you" in user.text)


def row(user, text):
    return next(each for each in user.text.split("\n") if text in each)


def below(user, text):
    rows = user.text.split("\n")
    return rows[rows.index(row(user, text)) + 1]


async def test_it_is_side_by_side_with_the_files_where_there_is_room(staged, screen):
    run, _ = at_gate(staged)
    async with screen(run, size=(160, 48)) as user:
        await review(user)
        await user.sees("2 files +3 −1", "M calc.py", "A notes.md")
        assert "cached(60)" in row(user, "compute(60)")
        await user.press("]")
        await user.pilot.resize_terminal(80, 24)
        await user.until(lambda: "cached(60)" not in row(user, "compute(60)"))
        assert "M calc.py" not in user.text and "▌" in row(user, "cached(60)")
        await user.press("tab")
        await user.sees("A notes.md")
        await user.press("down", "enter")
        await user.sees("+ Hello", "file 2")


async def test_comments_on_a_line_and_a_range_survive_a_restart_and_go_with_a_no_go(staged, screen):
    run, gate = at_gate(staged)
    async with screen(run, size=(90, 40)) as user:
        await review(user)
        await user.press("]", "v", "j", "j")
        await write(user, "Is it stale?")
        await user.press("]")
        await write(user, "Name it")
        await user.sees("2 comments")
        await user.press("escape")
        await user.sees("Review (2 comments)")
        await user.app.screen.gates.reviews.at(gate.opened)
    async with screen(run, size=(160, 40)) as user:
        await review(user)
        assert "lines 60-61" in below(user, "compute(61)")
        assert "line 121" in below(user, "extra()")
        await answer(user, "n")
        await user.sees("with your 2 comments")
        await user.press(*"Close.", "enter")
        await user.until(lambda: gate.decision)
        await user.stops_seeing("seen")
    assert gate.decision.note == (
        "Close.\n\nsrc/calc.py:60 (lines 60-61)\n    -value_60 = compute(60)\n"
        "    +value_60 = cached(60)\n     value_61 = compute(61)\nIs it stale?\n\n"
        "src/calc.py:121\n    +extra()\nName it"
    )


async def test_a_comment_is_edited_and_deleted_and_a_go_asks_before_it_drops_one(staged, screen):
    run, gate = at_gate(staged)
    async with screen(run, size=(90, 40)) as user:
        await review(user)
        await user.press("]")
        await write(user, "Keep")
        assert "removed line 60" in below(user, "compute(60)")
        await user.press(")")
        await write(user, " this")
        await user.sees("Keep this", "1 comment")
        await answer(user, "y")
        await user.sees("Go without your comments?")
        await user.press("escape", ")", "delete")
        await user.stops_seeing("Keep this")
        assert gate.status == "pending"
        await user.press("y", at=time.monotonic() + 5)
        await user.until(lambda: gate.status == "approved")


async def test_what_is_left_out_goes_with_a_go_from_the_runs_screen_too(staged, screen):
    run, gate = at_gate(staged)
    async with screen(run) as user:
        await review(user)
        await user.press("]", "]", "x", "}", "x")
        await user.sees("This hunk is left out", "Apply, without 1 file and 1 hunk")
        await user.press("escape")
        await user.app.screen.gates.reviews.at(gate.opened)
    async with screen(run) as user:
        await user.sees("Apply, without 1 file and 1 hunk")
        await user.answer("y")
        await user.until(lambda: gate.decision)
    assert gate.decision.left_out == (ev.LeftOut("src/calc.py", 1), ev.LeftOut("notes.md"))


@pytest.mark.parametrize(
    ("more", "keys", "reason"),
    [({"separable": None}, "]x", "all of its changes or none"), ({}, "D]x", "which D leads to")],
)
async def test_nothing_is_left_out_where_a_go_would_not_heed_it(staged, screen, more, keys, reason):
    since = ev.Exhibit("diff", "Since", unified("src/calc.py", b"a\n", b"b\n"))
    run, _ = at_gate(staged, DIFF, since, **more)
    async with screen(run) as user:
        await review(user)
        await user.press(*keys)
        await user.sees(reason)
        assert "without" not in user.text


async def test_a_key_answers_only_the_gate_under_review_and_not_at_once(staged, screen):
    run, gate = at_gate(staged)
    async with screen(run) as user:
        await user.sees("Apply it?")
        await user.press("d", "y", at=time.monotonic())
        await user.sees("only just opened")
        run.emit(ev.GateWithdrawn("g1", "it changed"))
        other = run.gate("last", "Apply it?", ev.Exhibit("diff", "Changes", DIFF), kind="task")
        await user.sees("This gate was withdrawn")
        await answer(user, "y")
        await user.sees("Refused")
    assert (gate.status, other.status) == ("withdrawn", "pending")


async def test_a_seen_file_folds_and_search_still_finds_what_it_holds(staged, screen):
    run, _ = at_gate(staged)
    async with screen(run) as user:
        await review(user)
        await user.press("space")
        await user.sees("1/2 seen", "▸ src/calc.py", "file 2")
        assert "cached" not in user.text
        await user.press("/", *"EXTRA(", "enter")
        await user.until(lambda: "extra()" in user.text and "▌" in row(user, "extra()"))


@pytest.mark.parametrize("version", [NEW, OLD], ids=["after", "before"])
async def test_context_comes_from_a_text_that_fits_the_diff(staged, screen, actions, version):
    run, _ = at_gate(staged)
    actions.versions["src/calc.py"] = ["something else\n" * 300]
    async with screen(run, size=(90, 60)) as user:
        await review(user)
        await user.press("j", "enter")
        await user.sees("no longer at hand")
        actions.versions["src/calc.py"].append(version)
        await user.press("enter")
        await user.sees("⋯ 36 lines", " 37  37   value_37 =")
        await user.press("w", "end")
        await user.sees("200 201   value_200 =")
    assert actions.asked("versions_of")[0] == ("src/calc.py", "abc")


async def test_findings_sit_on_their_lines_and_one_can_become_a_comment(staged, screen):
    findings = [
        Finding(title="Stale", detail="Never cleared.", severity=70, path="./src/calc.py", line=60),
        Finding(title="Far off", severity=30, path="src/calc.py", line=90),
    ]
    run, _ = at_gate(staged, findings=findings)
    async with screen(run, size=(120, 48)) as user:
        await review(user)
        assert "one · severity 70" in below(user, "cached(60)")
        assert "line 90" in below(user, "⋯ 54 lines")
        await user.press(")")
        await write(user, "")
        await user.sees("you · line 60", "Mend this: Stale", "!2 ●1")


async def test_nothing_in_a_line_is_hidden(staged, screen):
    new = f"same\r\n{'x' * 150}END\n\x1b[31m[bold]\u202e\n日本語{'語' * 60}終\nlast".encode()
    run, _ = at_gate(staged, f"# Yours\n{unified('[b]a.txt', b'same' + bytes([10]), new)}")
    async with screen(run, size=(80, 24)) as user:
        await review(user)
        shown = ("# Yours", "[b]a.txt", "same␍", "END", "␛[31m[bold]<U+202E>", "終", "no newline")
        await user.sees(*shown)
        await user.press("|")
        await user.sees(*shown)


async def test_a_long_diff_is_listed_at_the_gate_and_laid_out_only_where_it_is_read(staged, screen):
    diff = "".join(unified(f"f{n}.py", None, OLD.encode()) for n in range(100))
    run, _ = at_gate(staged, diff)
    async with screen(run) as user:
        await user.sees("too long to read here", "100 files +20,000")
        await review(user)
        await user.press("end")
        await user.sees("file 100", "value_200")
        assert sum(hasattr(each, "look") for each in user.app.screen.view.sections) < 5


async def test_a_finished_runs_changes_open_without_a_gate(staged, screen, actions):
    run, actions.diff = staged(), DIFF
    async with screen(run, diff=DIFF) as user:
        await user.sees("cached(60)")
        await write(user, "Split it")
        await user.press("C")
        assert user.app.clipboard == "src/calc.py:1 (the whole file)\nSplit it"
        await user.press("escape", "d")
        await user.sees("┃ Split it")


async def test_a_click_moves_to_a_line_or_a_file(staged, screen):
    run, _ = at_gate(staged)
    async with screen(run, size=(120, 20)) as user:
        await review(user)
        await user.click("cached(60)")
        await user.until(lambda: "▌" in row(user, "cached(60)"))
        await user.click("A notes.md")
        await user.sees("+ Hello")


def test_a_changed_line_is_paired_with_the_one_it_resembles_and_its_words_marked():
    [file] = parse(unified("f", b"total = a + b\n", b"check(input)\ntotal = a + c + d\n"))
    [pairs] = blocks(file.hunks[0].lines)
    assert [(old and old.old, new.new) for old, new in pairs] == [(None, 1), (1, 2)]
    assert changed_words("total = a + b", "total = a + c + d") == ([range(12, 13)], [range(12, 17)])
    assert changed_words("return None", "for each in items:") == ([], [])
