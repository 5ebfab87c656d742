import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gonogo.insight.diffs import Line, parse, separable
from gonogo.tools.files.diffs import mode_lines, unified

NAMES = [
    "a b.txt",
    'say "hi".txt',
    "tab\t.txt",
    "two\nlines",
    "é 日本.md",
    "x b/y",
    "back\\n",
    "end ",
]
TEXT = "".join(f"line {n}\n" for n in range(1, 41))


@pytest.fixture
def git(tmp_path):
    def run(*words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words]
        return subprocess.check_output(command, cwd=tmp_path).decode(errors="replace")

    run("init", "-q")
    return run


@pytest.mark.parametrize("quotes", ["true", "false"])
def test_odd_names_are_read_whatever_happens_to_the_file(tmp_path, git, quotes):
    def changes():
        git("add", "-A")
        patch = git("-c", f"core.quotePath={quotes}", "diff", "--cached", "-M")
        git("commit", "-qm", "next")
        return {(f.old_path, f.path, f.status, f.added, *f.remarks) for f in parse(patch)}

    (tmp_path / "x b").mkdir()
    for name in NAMES:
        (tmp_path / name).write_text(f"{len(name)} {name!a}\n")
    assert changes() == {(name, name, "added", 1) for name in NAMES}
    for name in NAMES:
        (tmp_path / name).chmod(0o755)
    assert changes() == {(name, name, "modified", 0) for name in NAMES}
    for name in NAMES:
        (tmp_path / name).rename(tmp_path / f"{name}2")
    assert changes() == {(name, f"{name}2", "renamed", 0) for name in NAMES}
    for name in NAMES:
        (tmp_path / f"{name}2").unlink()
    assert changes() == {(f"{name}2", f"{name}2", "deleted", 0) for name in NAMES}


def test_what_no_hunk_shows_is_a_fact_of_the_file(tmp_path, git):
    for name, content in {"old": TEXT, "run": "x\n", "turns": "y\n", "pic": "\0a"}.items():
        (tmp_path / name).write_text(content)
    git("add", "-A")
    git("commit", "-qm", "first")
    (tmp_path / "old").unlink()
    (tmp_path / "new").write_text(TEXT.replace("line 2\n", "two\n").replace("line 30\n", ""))
    (tmp_path / "run").chmod(0o755)
    (tmp_path / "turns").unlink()
    (tmp_path / "turns").symlink_to("run")
    (tmp_path / "pic").write_text("\0b")
    (tmp_path / "empty").touch()
    git("add", "-A")
    files = parse(git("diff", "--cached", "-M"))
    assert [(file.path, *file.facts) for file in files] == [
        ("empty", "new"),
        ("new", "renamed from old"),
        ("pic", "binary"),
        ("run", "mode 644 → 755"),
        ("turns", "deleted"),
        ("turns", "new", "symbolic link"),
    ]
    assert separable(files) == {"empty": 0, "new": 2, "pic": 0, "run": 0, "turns": 0}


def test_lines_keep_their_endings_and_may_look_like_headers():
    [file] = parse(unified("a.sql", b"-- a/x\r\nsame\x0c\r\nend", b"++ b/x\r\nsame\x0c\r\nend\n"))
    assert file.hunks[0].lines == [
        Line("-", "-- a/x\r", 1, None),
        Line("+", "++ b/x\r", None, 1),
        Line(" ", "same\x0c\r", 2, 2),
        Line("-", "end", 3, None, is_unended=True),
        Line("+", "end", None, 3),
    ]


def test_text_that_is_no_diff_is_kept():
    files = parse(f"# Yours\n{unified('a', None, b'1')}@@@ odd\n+more")
    assert [(f.path, f.remarks) for f in files] == [("a", ["# Yours"]), ("", ["@@@ odd", "+more"])]


ROWS = st.sampled_from(
    ["a\n", "b\r\n", "\n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "\\ x\n", "z"]
)
TEXTS = st.lists(ROWS, max_size=30).map("".join)


@given(TEXTS, TEXTS)
def test_the_hunks_turn_the_old_file_into_the_new(old, new):
    lines = old.splitlines(keepends=True)
    for file in parse(unified("f", old.encode(), new.encode())):
        assert not file.remarks
        for hunk in reversed(file.hunks):
            kept = [e.text + "\n" * (not e.is_unended) for e in hunk.lines if e.new]
            lines[hunk.old.start - 1 : hunk.old.stop - 1] = kept
    assert "".join(lines) == new


@pytest.mark.parametrize("name", ["a\n+++ b/other", 'say "é"', "back\\slash", "tab\t", "a b"])
def test_an_odd_name_stays_one_file_s_name(name):
    [file] = parse(mode_lines(name, 0o644, 0o755) + unified(name, b"old\n", b"new\n"))
    assert (file.path, file.remarks, file.added, file.new_mode) == (name, [], 1, "100755")
