from dataclasses import replace

import pytest

from gonogo.insight.diffs import parse, separable
from gonogo.insight.review import comments_text, digest_of_change, draft_at, draft_key
from gonogo.journal import events as ev
from gonogo.journal.controls import Decide, consequences, why_refused
from gonogo.journal.drafts import Comment, Draft
from gonogo.journal.store import Journal
from gonogo.tools.files.diffs import unified
from tests.tui.stage import PAIR, Stage, spec_of

OLD = "".join(f"line {n}\n" for n in range(1, 61))
NIT = Comment("a.py", "Why?", 30, 30, "new", ("+changed 30",))


def patch(*numbers):
    new = OLD
    for number in numbers:
        new = new.replace(f"line {number}\n", f"changed {number}\n")
    return unified("a.py", OLD.encode(), new.encode()) + unified("b.md", None, b"Hello\n")


@pytest.fixture
async def run(tmp_path, monkeypatch):
    monkeypatch.setenv("A_KEY", "sk-0123456789abcdef")
    async with Journal.open(tmp_path / "data") as journal:
        spec = spec_of(tmp_path, PAIR).model_copy(update={"secret_env": ("A_KEY",)})
        made = Stage(journal, spec)
        await made.commit()
        yield made
        made.lock.release()


def gate_of(run, diff, **more):
    more = {"separable": separable(parse(diff))} | more
    return run.gate(
        "last", "Apply?", ev.Exhibit("diff", "Changes", diff), kind="task", **more
    ).opened


async def store(run, gate, draft):
    await run.recorder.journal.change_draft(run.id, draft_key(gate), lambda _: draft, Draft())


@pytest.mark.parametrize(
    ("go", "parts", "reason"),
    [
        (False, [("b.md",)], "only a go"),
        (True, [("c.md",)], "no change to c.md"),
        (True, [("a.py", 2)], "no hunk 3"),
        (True, [("a.py", -1)], "no hunk"),
        (True, [("b.md", 0)], "no hunk 1"),
        (True, [("a.py",), ("b.md",)], "every file"),
    ],
)
async def test_what_is_left_out_must_be_in_the_gate(run, go, parts, reason):
    gate = gate_of(run, patch(30, 50))
    left_out = tuple(ev.LeftOut(*part) for part in parts)
    assert reason in why_refused(run.state, Decide("g1", gate.digest, go, left_out=left_out))


async def test_only_a_gate_that_can_apply_part_takes_such_a_go(run):
    left_out = (ev.LeftOut("a.py", 1),)
    gates = gate_of(run, patch(30, 50), separable=None), gate_of(run, patch(30, 50))
    whole, part = (Decide(each.gate, each.digest, True, left_out=left_out) for each in gates)
    assert "all of its changes or none" in why_refused(run.state, whole)
    assert why_refused(run.state, part) is None
    assert consequences(run.state, part)[0].left_out == left_out


async def test_a_draft_holds_no_key_and_two_screens_keep_each_others_comments(run):
    gate, journal = gate_of(run, patch(30)), run.recorder.journal
    for text in ("Use sk-0123456789abcdef", "Second"):

        def add(draft, text=text):
            return replace(draft, comments=(*draft.comments, Comment("a.py", text)))

        await journal.change_draft(run.id, draft_key(gate), add, Draft())
    draft = await draft_at(journal, run.state, gate)
    assert [each.text for each in draft.comments] == ["Use [A_KEY]", "Second"]


@pytest.mark.parametrize(
    ("closing", "comments"),
    [(ev.GateWithdrawn("g1", "it changed"), (NIT,)), (ev.GateDecided("g1", False, "me"), ())],
)
async def test_the_next_version_keeps_what_still_holds(run, closing, comments):
    first = gate_of(run, patch(30, 50))
    seen = frozenset(map(digest_of_change, parse(patch(30, 50))))
    await store(run, first, Draft((NIT,), seen, (ev.LeftOut("b.md"), ev.LeftOut("a.py", 1))))
    run.emit(closing)
    draft = await draft_at(run.recorder.journal, run.state, gate_of(run, patch(5, 30, 50)))
    assert draft.comments == comments
    assert draft.left_out == (ev.LeftOut("b.md"), ev.LeftOut("a.py", 2))
    assert [digest_of_change(f) in draft.seen for f in parse(patch(5, 30, 50))] == [False, True]


def test_an_agent_gets_the_place_the_code_and_the_words():
    fenced = Comment("b.md", "Drop it.", 2, 3, "old", ("-```", "-x"))
    assert comments_text([fenced, NIT]) == (
        "a.py:30\n    +changed 30\nWhy?\n\nb.md:2 (removed lines 2-3)\n    -```\n    -x\nDrop it."
    )
