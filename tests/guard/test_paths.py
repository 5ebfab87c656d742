import pytest

from gonogo.guard.verdict import Allowed, Asks


def reading(task, path):
    verdict = task.judge("read_file", path=path)
    return getattr(verdict, "rule", verdict)


def writing(task, path):
    verdict = task.judge("write_file", path=path, content="")
    return getattr(verdict, "rule", verdict)


def test_reads_outside_are_refused_however_they_are_spelled(project):
    (project.root / "link").symlink_to(project.outside)
    task = project.task(["read_file", "read_file(**)", "read_file(link/**)"])
    for path in ("../x", "a/../../x", str(project.outside / "x"), "link/x"):
        assert reading(task, path) == "outside-project"
    assert reading(task, str(project.root / "a.py")) == Allowed()


@pytest.mark.parametrize("folder", ["{outside}/papers/**", "../papers", "~/papers/**"])
def test_an_allow_rule_opens_a_corpus_to_all_three_readers(project, monkeypatch, folder):
    monkeypatch.setenv("HOME", str(project.outside))
    papers = project.write("../papers/a.txt").parent.resolve()
    (papers / "escape").symlink_to(project.outside)
    task = project.task([f"read_file({folder.format(outside=project.outside)})"])
    assert reading(task, "../papers/a.txt") == Allowed()
    assert task.judge("grep", pattern="x", path=str(papers)) == Allowed()
    assert task.judge("glob", pattern=f"{papers}/*.txt") == Allowed()
    assert reading(task, "../papers2/a") == reading(task, "../papers/escape/x") == "outside-project"
    assert reading(task, "../papers/.env") == "secret"
    assert writing(task, "../papers/a.txt") == "outside-project"
    assert task.guard.readable() == [papers]


def test_a_rule_for_some_files_does_not_open_their_folder_to_commands(project):
    project.write("../papers/a.pdf")
    assert project.task(["read_file(../papers/*.pdf)"]).guard.readable() == []


def test_a_secret_opens_only_to_a_rule_that_names_it(project):
    (project.root / "notes").symlink_to(project.write(".env"))
    wide = project.task(["read_file", "read_file(.env*)", "read_file(/**)", "read_file(.)"])
    for path in (".env", "notes", str(project.places.data / "journal.db")):
        assert reading(wide, path) == "secret"
    assert reading(project.task(["read_file(.env)"]), ".env") == Allowed()


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("secrets/**", "secrets/a/b"),
        ("secrets/**", "src/../SECRETS/a"),
        ("secrets/**", "alias/a"),
        ("alias/**", "secrets/a"),
        ("*.pem", "deep/er/key.pem"),
        ("**/private/**", "a/private/b"),
        ("src/*/keys.json", "src/app/keys.json"),
    ],
)
def test_deny_rules_judge_the_resolved_path(project, pattern, path):
    (project.root / "alias").symlink_to(project.write("secrets/a").parent)
    task = project.task(deny=[f"read_file({pattern})"])
    assert reading(task, path) == f"read_file({pattern})"
    assert reading(task, "src/app/main.py") == reading(task, ".") == Allowed()


def test_rules_mean_the_same_in_a_worktree(project):
    root = project.places.scratch("run") / "tree"
    root.mkdir(parents=True)
    rule = f"read_file({project.root}/private/**)"
    task = project.task(["read_file(../papers/**)"], deny=[rule], writes=["src"])
    task.workspace.root = root
    assert reading(task, "private/a") == rule
    assert reading(task, str(project.outside / "papers/a")) == writing(task, "src/a") == Allowed()


def test_a_write_must_be_inside_every_declared_writes(project):
    task = project.task(["write_file"], writes=["src/**", "docs/**"])
    task.writes.append(("src/api/**",))
    assert writing(task, "src/api/a.py") == Allowed()
    refusal = task.judge("edit_file", path="src/api/../../docs/a.md", old="a", new="b")
    assert (refusal.rule, refusal.outside_writes) == ("writes", "docs/a.md")


def test_with_no_writes_each_write_asks_and_an_empty_one_refuses(project):
    assert writing(project.task(autonomy="auto"), "a.py").rules == ("write_file(a.py)",)
    assert writing(project.task(), "*.py") == Asks("No allow rule covers writing *.py.")
    assert writing(project.task(writes=[]), "a.py") == "writes"
    task = project.task(["write_file(docs/**)"])
    assert task.judge("edit_file", path="docs/a.md", old="a", new="b") == Allowed()


@pytest.mark.parametrize(
    "path", [".git/hooks/pre-commit", ".gonogo/settings.toml", "check.sh", "in"]
)
def test_nothing_opens_git_the_configuration_or_a_hook_script(project, path):
    (project.root / "in").symlink_to(".git/config")
    hooks = {"hooks": [{"event": "before_tool", "command": "./check.sh"}]}
    for writes in (["**"], ["src"]):
        task = project.task([f"write_file({path})"], settings=hooks, writes=writes)
        refusal = task.judge("write_file", path=path, content="")
        assert (refusal.rule, refusal.outside_writes) == ("protected", None)
