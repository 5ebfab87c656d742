"""A small project, and a scripted team that delivers a change to it."""

import shlex
import sys

from gonogo.demo.script import item_of, version_of
from gonogo.workspace.sandbox.confine import sandbox_problem
from tests.support.programs import missing
from tests.support.provider import calls, submits

UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"
CALC = "def add(a, b):\n    return a + b\n\n\n# Room for more.\n\n\ndef one():\n    return 1\n"
TEST_CALC = """\
import unittest
import calc

class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
"""


def require_sandbox():
    if problem := sandbox_problem():
        missing(f"a sandbox ({problem})")


def lay_out(project, settings=""):
    require_sandbox()
    project.write("calc.py", CALC)
    project.write("test_calc.py", TEST_CALC)
    project.settings(f"test_command = '''{UNITTEST}'''\n{settings}")


def step(name, *writes, needs=(), do="Do it."):
    return {"id": name, "title": name, "do": do, "needs": list(needs), "writes": list(writes)}


def plans(*steps, **fields):
    plan = {
        "scope": "The change.",
        "steps": list(steps),
        "acceptance": ["It works."],
        "ui_checks": [],
        "assumptions": [],
        "stop_conditions": [],
        "estimated_tokens": 1000,
        "estimated_minutes": 1,
        "ceiling_usd": 3,
    }
    return submits("A plan.", output=plan | fields)


def edits(path, old, new):
    """The turns of an executor that makes one edit."""
    edit = ("edit_file", {"path": path, "old": old, "new": new})
    return [calls(("read_file", {"path": path}), edit), built()]


def creates(path, content="new\n"):
    return [calls(("write_file", {"path": path, "content": content})), built()]


def built(**fields):
    return submits("Built.", output={"checked": []}, **fields)


def critical(title, detail=""):
    return {"title": title, "detail": detail, "severity": 95}


def reviews(met="yes", **fields):
    criteria = [{"criterion": "It works.", "met": met, "how": "I read it"}]
    output = {"criteria": criteria, "title": "Change the calculator", "description": "Because."}
    return [calls(("glob", {"pattern": "*.py"})), submits("Fine.", output=output, **fields)]


def _play(turns, asked):
    if callable(turns):
        return turns(asked)
    return turns[min(asked.turn, len(turns) - 1)] if isinstance(turns, list) else turns


def by_item(**turns):
    return lambda asked: _play(turns[item_of(asked.prompt)["id"]], asked)


def by_version(*turns):
    return lambda asked: _play(turns[min(version_of(asked.prompt), len(turns)) - 1], asked)


def crew(**own):
    """Everyone agrees, and the one step adds new.txt, unless `own` says otherwise."""
    return {
        "clarifier": submits("Clear.", output={"goal": "The change.", "decisions": []}),
        "planner": plans(step("first", "new.txt")),
        "challenger": submits("Sound.", output={"verdict": "sound", "checked": ["All."]}),
        "executor": creates("new.txt"),
        "reviewer": reviews(),
    } | {name.replace("_", "-"): script for name, script in own.items()}


def waiting_at(state):
    """The gate that waits, with a readable failure if there is none."""
    assert state.pending_gates, (state.status, state.reason)
    return state.pending_gates[0].opened


def shown(state):
    return "\n".join(f"{each.title}\n{each.body}" for each in waiting_at(state).exhibits)


async def deliver(project, **launch):
    """Approves the first plan, and goes on until a person is needed again."""
    return await project.run("Change it.", mission="deliver", approve=("go",), **launch)
