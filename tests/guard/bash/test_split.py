import random

import pytest

from gonogo.guard.bash.split import split
from tests.guard.bash.fuzz_split import mutated, unseen

EVERYDAY = [
    "pytest -q 2>&1 | tail -20",
    "cd web && npm test -- --run",
    "python - <<'EOF'\nprint(f'{1}`$(x)`')\nEOF",
    "python - <<EOF 2>&1 | tail\nprint('$HOME')\nEOF\necho done",
    "cat > a.py << 'EOF'\nif x:\n    pass\n\nEOF\npython a.py\n",
    "cat <<EOF > a.txt\n  indented $USER\nEOF",
    "git commit -m \"$(cat <<'EOF'\nIt's (nearly) done\nEOF\n)\"",
    'for f in *.py; do echo "== $f"; wc -l "$f"; done',
    'if [ -f a ] && [ "$x" != y ]; then echo yes; else echo no; fi',
    "[[ -n $x && $y =~ ^a+$ ]] || exit 1",
    "find . -name '*.py' -not -path './.venv/*' -exec grep -l x {} \\;",
    "git log --format='%h %s' -5 -- src/ && git diff HEAD~1..HEAD @{u}",
    'python -c "\nimport os\nprint(\\"a\\", os.sep)\n"',
    "grep -rn \"foo$\" . | awk -F: '{print $1}' | sort -u",
    "pytest \\\n  -q \\\n  tests",
    "make &&\\\n make test # all of it\n\n# and\nls",
    'echo "${HOME:-/x} $((1 + 2)) $(date +%s) $?" >&2',
    "while read -r line; do echo $line; done < list.txt",
    "export A=1 B=$(pwd); A= PYTHONPATH=.:$X python -m x",
    "diff <(sort a) <(sort b); ls src/{a,b}.py ~/x",
    "(sleep 1; echo a) & wait; { a; b; } > out; ! grep -q x y",
    "case $x in a|b) echo 1;; *) echo 2;; esac",
    "printf 'a\\n' | sed -e 's/a/b/' -e $'s/\\t/ /'; echo héllo \"\"",
    'echo "$a $b" "`date`" " $(pwd)/x"',
]


def commands(text):
    return [str(part) for part in split(text).parts]


@pytest.mark.parametrize("command", EVERYDAY)
def test_everyday_commands_are_understood(command):
    assert split(command).unclear is None


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a 1 && b | c; d &", ["a 1", "b", "c", "d"]),
        ("""g"i"t 'pu'sh o\\rigin""", ["git push origin"]),
        ("git >log push", ["git push"]),
        ("a | git 2>&1 push", ["a", "git push"]),
        ("python - <<E\nb\nE", ["python -"]),
        ("a <<'E'\n$(b) `c`\nE", ["a"]),
        ("a <<E\nb $(c)\nE", ["a", "c"]),
        ("a <<E\nb `c`\nE", ["a", "c"]),
        ("sudo -nu root X=1 a -x", ["sudo -nu root X=1 a -x", "X=1 a -x"]),
        ("bash -eo pipefail -c 'a; b'", ["bash -eo pipefail -c a; b", "a", "b"]),
        ("command -v git", ["command -v git"]),
    ],
)
def test_parts_are_what_bash_would_run(command, expected):
    assert commands(command) == expected


def test_redirections_are_told_from_descriptors():
    found = split("a <in >out 2>>log 2>&1 >/dev/null &>all")
    assert (found.reads, found.writes) == (["in"], ["out", "log", "all"])


@pytest.mark.parametrize(
    "command",
    [
        "V=$ zap",
        'zap y$""',
        "za``p",
        "aa <<E\n$(zap 'y\\\nz')\nE",
        "time \\V=1 bb",
        "aa <<E \\ bb\nx\nE",
        ">g]\\!p",
        "1V=1 z=ap",
        "time E[ $(aa) ]]",
        'aa "$\\\n{u:-x}"',
        "aa <<'E'-\nx\nE\nzap",
        "V=\\\n zap",
        "aa <(>$ zap)",
        "aa\n\\zap x",
        "za\\\np",
        "aa\\\n#; zap",
        "'V=1' zap",
        "!'-a'p",
        "[! -n x ] && aa",
        "[ a > f ]",
        "! zap >|g{\\y",
        "aa ${x:-`zap`}",
        'aa "${x#$(zap)}"',
        "aa `bb \\`zap\\``",
        "aa `bb 'x\\\n'`",
        "aa -<<'E'\nx\nE",
        'aa <<-E\n\t`aa "$(zap)"`\n\tE',
        "aa <<E\n  $(zap)\nE",
        "aa <<E\n E\naa '\nE\nzap\n'",
        "aa $((1+$(case x in x) aa;; esac)))",
        "V=$(aa <<E\nx\nE\nzap;y)",
    ],
)
def test_where_the_grammar_and_bash_differ_nothing_runs_unseen(command):
    assert unseen(command) == []


def test_seeded_commands_run_nothing_unseen():
    chance = random.Random(7)
    samples = [mutated(chance) for _ in range(300)]
    assert sum(split(command).unclear is None for command in samples) > 100
    assert [command for command in samples if unseen(command)] == []


@pytest.mark.parametrize(
    "command", ["$(" * 5000, "env " * 5000 + "a", "eval " * 5000 + "a", "a " * 100_000, "a\0b"]
)
def test_absurd_commands_are_unclear_and_do_not_crash(command):
    assert split(command).unclear
