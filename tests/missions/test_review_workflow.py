"""docs/github-review.yml, with a stand-in for `gh`."""

import shlex
import subprocess
from pathlib import Path

import yaml

from gonogo.demo.script import item_of
from tests.missions.reviewing import FAULT, lay_out, open_request, posted, reports
from tests.support.programs import require
from tests.support.provider import calls, submits

WORKFLOW = Path(__file__).parents[2] / "docs" / "github-review.yml"


def test_actionlint_finds_nothing():
    done = subprocess.run([require("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_fork_is_reviewed_and_none_of_its_code_runs(project, gonogo, monkeypatch):
    require("bwrap")
    *_, for_forks, reviewing = yaml.safe_load(WORKFLOW.read_text())["jobs"]["review"]["steps"]
    lay_out(project, change={".gonogo/settings.toml": "hooks = []\nsandbox.disposable = true"})
    gh, results = open_request(project, monkeypatch, "github.com"), []

    def skeptic(asked):
        if not asked.turn:
            return calls(("shell", {"command": "python3 report.py"}))
        results.extend(asked.results)
        upheld = {"ruling": "upheld", "reason": "It raises.", "instead": "Guard it."}
        rulings = [upheld | {"id": each["id"]} for each in item_of(asked.prompt)["verdicts"]]
        quoted = {"source": "stats.py", "quote": FAULT["quote"]}
        claim = {"text": "No guard.", "evidence": [quoted]}
        return submits(output={"rulings": rulings}, claims=[claim])

    project.serve({"code-reviewer": reports(FAULT | {"severity": 80}), "skeptic": skeptic})
    subprocess.run(["bash", "-ec", for_forks["run"]], check=True)
    _, *words = shlex.split(reviewing["run"].splitlines()[-1].replace("$NUMBER", "7"))
    gonogo(*words, expect=4)
    assert len(results) == 1 and "Nothing may run for a fork" in results[0]
    [post] = posted(gh)
    assert FAULT["title"] in post["comments"][0]["body"]
