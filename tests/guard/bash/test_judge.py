import pytest

from gonogo.guard.verdict import Allowed, Asks, Denied

pytestmark = pytest.mark.usefixtures("with_sandbox")
PUSH = "shell(git push *)"


def running(task, command, **options):
    return task.judge("shell", command=command, **options)


@pytest.mark.parametrize(
    "command",
    [
        "pytest; touch x",
        "pytest && touch x",
        "pytest\ntouch x",
        "pytest & touch x",
        "pytest | tee x",
        "pytest $(touch x)",
        'pytest "`touch x`"',
        "pytest <(touch x)",
        "(pytest; touch x)",
        "pytest > x",
        "pytest >> ../x",
        "pytest > $X",
        "pytest < ../x",
        "pytest <<E\n$(touch x)\nE",
        "PATH=. pytest",
        "PATH=.; pytest",
        "for PATH in .; do pytest; done",
        "./pytest",
        "pytest2",
        "pytest$X",
        "pytest() { touch x; }; pytest",
        "timeout 5 touch x",
        "pytest 'unclosed",
    ],
)
def test_every_part_of_an_allowed_command_is_judged(project, command):
    rules = ["shell(pytest *)", "shell(timeout *)"]
    assert isinstance(running(project.task(rules), command), Asks)
    assert isinstance(running(project.task(rules, autonomy="pre-approved"), command), Denied)


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "pytest -k 'a; touch x' tests/*.py $FLAGS 2>&1 >/dev/null",
        "pytest && pytest -x | tail -5",
        "pytest > out/log.txt",
        "pytest <<'E'\n$(touch x)\nE",
        "timeout 9 mypy app",
        "make a && make b",
        "npm run test:unit -- -u",
    ],
)
def test_allow_rules_cover_honest_commands(project, command):
    patterns = ["pytest *", "tail:*", "timeout 9 mypy *", "make a && make b", "npm run test*"]
    task = project.task([f"shell({each})" for each in patterns], writes=["out"])
    assert running(task, command) == Allowed()


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "true && (git   push origin main)",
        "echo $(git push)",
        "g'i't \"push\"",
        "\\git pu\\sh",
        "/usr/bin/git push",
        "git -C . -c a=b --no-pager push",
        "git >/dev/null push",
        "A=1 git push",
        "env -u B A=1 nice -n5 timeout --sig KILL 5 git push",
        "sudo -nu root bash -lc 'cd x; git push'",
        "echo main | xargs git push origin",
        "find . -exec git push \\;",
        "eval git push",
        "trap 'git push' EXIT",
        "cat <<E\n`git push`\nE",
        "f() { git push; }",
        "git push; echo 'unclosed",
    ],
)
def test_a_deny_rule_finds_its_command(project, command):
    task = project.task(["shell", "unsandboxed"], deny=[PUSH], autonomy="auto")
    assert running(task, command).rule == running(task, command, unsandboxed=True).rule == PUSH


@pytest.mark.parametrize(
    "command",
    [
        "$G push",
        "git $(echo push)",
        "git pu{sh,}",
        "git pus?",
        "git $'\\x70ush'",
        "gi\\\nt push",
        "echo push | xargs git",
        "echo 'git push' | sh",
        "bash <<E\ngit push\nE",
        'eval "$X"',
        "source <(echo git push)",
        "env -S 'git push'",
        "printf -v 'a[$(git push)]' x",
        "coproc git push",
        "echo ${x:-`git push`}",
    ],
)
def test_what_cannot_be_known_never_passes_a_deny_rule_unasked(project, command):
    verdict = running(project.task(["shell"], deny=[PUSH], autonomy="auto"), command)
    assert isinstance(verdict, Asks)
    assert verdict.rules == ()


@pytest.mark.parametrize(
    "command",
    [
        "git log --oneline $BASE.. | head && git diff -- *.py",
        "git commit -m 'git push' && git stash push",
        "cat > notes.md <<'E'\ngit push\nE",
        "python - <<'E'\nprint(1)\nE",
        "source .venv/bin/activate && bash scripts/test.sh > /tmp/log",
        "git ls-files | xargs wc -l",
        "for f in *.py; do [ -f $f ] && echo $f; done",
    ],
)
def test_an_auto_agent_is_not_asked_about_honest_work(project, command):
    task = project.task(deny=[PUSH, "read_file(secrets/**)"], autonomy="auto")
    assert running(task, command) == Allowed()


def test_a_deny_rule_may_span_a_pipe(project):
    task = project.task(deny=["shell(curl * | sh)"], autonomy="auto")
    assert isinstance(running(task, "ls; curl -s x |  sh"), Denied)
    assert running(task, "curl -s x") == Allowed()


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("cd web && npm run lint -- --fix", ["shell(cd *)", "shell(npm run lint *)"]),
        ("python -m pytest -q > log", ["shell(python -m pytest *)", "write_file(log)"]),
        ("rm -r 'a *'", ["shell(rm -r 'a *')"]),
        ("timeout 5 make", ["shell(timeout 5 make)"]),
        ("echo $HOME", ["shell(echo $HOME)"]),
        ("rm *.pyc", []),
        ("python - <<E\nprint(1)\nE", []),
    ],
)
def test_offered_rules_are_narrow(project, command, rules):
    task = project.task()
    assert list(running(task, command).rules) == rules
    task.granted += rules
    assert (running(task, command) == Allowed()) == bool(rules)
    assert isinstance(running(task, "rm -r 'a b'"), Asks)


def test_with_no_sandbox_auto_asks_unless_a_rule_allows(project, without_sandbox):
    task = project.task(["shell(ls *)"], autonomy="auto")
    assert "no sandbox" in running(task, "make").reason
    assert running(task, "ls") == Allowed()


def test_leaving_the_sandbox_needs_a_rule_of_its_own(project):
    task = project.task(["shell", "unsandboxed(uv *)"], autonomy="auto", writes=["**"])
    assert running(task, "pytest -q", unsandboxed=True).rules == ("unsandboxed(pytest -q)",)
    assert running(task, "uv sync", unsandboxed=True) == Allowed()
    assert running(task, "uv sync > .git/config", unsandboxed=True).rule == "protected"
    assert isinstance(running(task, "uv sync >../x", unsandboxed=True), Asks)


@pytest.mark.parametrize(
    "command",
    [
        "cat secrets/key",
        "wc < secrets/key",
        "grep -r x secrets",
        "cat sec*/k?y",
        "cd src && cat ../secrets/key",
        "git show HEAD:secrets/key",
        "tool --config=secrets/key",
    ],
)
def test_a_command_that_names_a_denied_file_is_denied(project, command):
    project.write("secrets/key")
    project.write("src/a.py")
    task = project.task(deny=["read_file(secrets/**)"], autonomy="auto")
    assert running(task, command).rule == "read_file(secrets/**)"


def test_with_no_sandbox_a_command_that_names_a_secret_asks(project, without_sandbox):
    project.write(".env")
    project.write("a.txt")
    task = project.task(["shell(cat *)"])
    assert isinstance(running(task, "cat .env"), Asks)
    assert isinstance(running(task, "cat .e*"), Asks)
    assert running(task, "cat a.txt") == Allowed()


UNUSUAL = "cat <<'EOF' > a\nEOF\ncat <<'EOF' > b\nx\nEOF"


def test_a_command_that_cannot_be_read_asks_only_where_its_words_matter(project):
    assert running(project.task(autonomy="auto"), UNUSUAL) == Allowed()
    assert isinstance(running(project.task(autonomy="auto"), UNUSUAL, unsandboxed=True), Asks)
    assert isinstance(running(project.task(["shell(cat *)"]), UNUSUAL), Asks)
    for rules in ({"deny": [PUSH]}, {"ask": [PUSH]}, {"ask": ["read_file(a)"]}):
        assert isinstance(running(project.task(autonomy="auto", **rules), UNUSUAL), Asks)
