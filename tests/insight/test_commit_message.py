import pytest

from gonogo.insight.commit_message import branch_name, message, subject


@pytest.mark.parametrize(
    ("recent", "title", "path", "wanted"),
    [
        ([], "fix the parser.", "a.py", "Fix the parser"),
        (["Add x", "Drop y"], "feat: add z", "a.py", "Add z"),
        (["add x", "drop y"], "README gets a table", "a.py", "README gets a table"),
        (["Add x.", "Drop y."], "Add z", "a.py", "Add z."),
        (["feat(ui): add x", "fix: y", "Merge"], "Stop a crash", "a.py", "fix: stop a crash"),
        (["feat: Add x", "fix: Y"], "explain z", "docs/z.md", "docs: Explain z"),
        (["net/http: add x", "os: y"], "Add z", "src/net/http/z.go", "net/http: add z"),
    ],
)
def test_a_subject_follows_the_recent_ones(recent, title, path, wanted):
    assert subject(title, recent, [path]) == wanted


def test_a_body_is_wrapped_and_leaves_its_sections_to_the_pull_request():
    text = message("Add z", "word " * 30 + "\n\n## Checks\n- All.", [], ["a.py"])
    assert "Checks" not in text and max(map(len, text.splitlines())) <= 72
    assert text.split().count("word") == 30


def test_a_branch_is_named_for_the_subject():
    assert branch_name("fix(ui): don't crash on `..`") == "dont-crash-on"
    assert branch_name("!!!") == "change"
    long = "Give clear errors for a bad indent and for None"
    assert branch_name(long) == "give-clear-errors-for-a-bad-indent"
