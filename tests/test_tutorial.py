"""Follows both pages of the tutorial in order: saves each file, and runs each command."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from gonogo.spec.agent.file import declared_id
from tests.missions.delivery import built, require_sandbox
from tests.support.provider import calls, submits

DOCS = Path(__file__).parents[1] / "docs"
WAITS = 3

PERCENT = "sum(prices) * (100 - discount) / 100"
OLD_TEST = "self.assertEqual(total([20, 30]), 50)\n"
NEW_TEST = """
    def test_takes_a_percentage_off(self):
        self.assertEqual(total([20, 30], discount=10), 45)
"""


def edit(path, old, new):
    return "edit_file", {"path": path, "old": old, "new": new}


def executor(asked):
    if "Round the total to cents." in asked.last:
        return calls(edit("prices.py", PERCENT, f"round({PERCENT}, 2)"))
    if asked.turn == 0:
        return calls(
            edit("prices.py", "sum(prices) - discount", PERCENT),
            edit("test_prices.py", OLD_TEST, OLD_TEST + NEW_TEST),
        )
    return built()


def doc_checker(asked):
    path = re.search(r"Check (\w+\.py)\.", asked.prompt)[1]
    if asked.turn == 0:
        return calls(("read_file", {"path": path}))
    if "def " not in asked.last:
        return submits(f"There is no {path}.", status="blocked")
    verdict = "misleading" if "milliseconds" in asked.last else "true-to-code"
    evidence = {"source": path, "quote": re.search(r"def \w+", asked.last)[0]}
    claim = {"text": "It has this function.", "evidence": [evidence]}
    return submits(output={"verdict": verdict}, claims=[claim])


def blocks():
    for name in ("tutorial.md", "tutorial-team.md"):
        tokens = MarkdownIt().parse((DOCS / name).read_text())
        yield from ((each.info, each.content) for each in tokens if each.type == "fence")


@pytest.fixture
def no_input():
    with Path(os.devnull).open() as empty:
        yield empty


def test_the_tutorial_can_be_followed(project, gonogo, monkeypatch, no_input):
    require_sandbox()
    identity = project.write(project.home / "gitconfig", "[user]\nname = A\nemail = a@a.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(identity))
    monkeypatch.setattr("sys.stdin", no_input)
    project.serve(
        {
            "executor": executor,
            "doc-checker": doc_checker,
            "explainer": submits("Mend none.", output={"answered": "not at all"}),
        }
    )
    # Each start stops at its gate, and so does the resume after the revision.
    exit_codes = {"run": iter([WAITS, WAITS]), "resume": iter([WAITS, 0])}

    def run(line):
        program, *words = shlex.split(line)
        if program == "cd":
            os.chdir(*words)
            return ""
        if program == "gonogo":
            done = gonogo(*words, expect=next(exit_codes.get(words[0], iter([0]))))
            return done.out + done.err
        done = subprocess.run([program, *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    printed = ""
    for language, text in blocks():
        if language == "sh":
            printed = "".join(map(run, text.splitlines()))
        elif language == "text":
            assert [line for line in text.splitlines() if line not in printed] == [], printed
        elif language == "markdown":
            project.write(Path.cwd() / f".gonogo/agents/{declared_id(text)}.md", text)
        else:
            project.write(Path.cwd() / re.match(r"# (\S+)\n", text)[1], text)

    assert "round(" in project.git("-C", "shop", "show", "percent-discount:prices.py")
    assert [each["status"] for each in gonogo("runs", "--json").json] == ["succeeded"] * 2
