"""One delivery that meets every kind of stop, told alike to the release and to today's source."""

import sqlite3
from contextlib import closing
from dataclasses import replace

from gonogo.demo.script import item_of
from tests.missions.delivery import CALC, TEST_CALC, built, crew, plans, step
from tests.support.project import agent_of, team
from tests.support.provider import Tokens, calls

NEUTRAL = "/released"
ADDRESS = "http://provider.invalid"
SETTINGS = """
    test_command = "python3 -m unittest"
    [permissions]
    ask = ["shell(touch *)"]
"""
COMMITTED = {"calc.py": CALC, "test_calc.py": TEST_CALC, "log.txt": "old\n", "gone.txt": "old\n"}
UNCOMMITTED = {"notes.txt": "The user's own.\n"}
BEFORE = COMMITTED | UNCOMMITTED
AFTER = {name: text for name, text in BEFORE.items() if name != "gone.txt"} | {
    "first.txt": "first\n",
    "calc.py": CALC.replace("return 1", "return 2 - 1"),
    "log.txt": "old\nonce\n",
    "extra.txt": "extra\n",
    "stamp": "",
}
GATES = ("question", "plan", "amendment", "command", "overbilling", "budget", "apply")
KILLED_AT = "executor second 2"

_EXECUTOR = {
    "first": [calls(("write_file", {"path": "first.txt", "content": "first\n"})), built()],
    "second": [
        calls(
            ("read_file", {"path": "calc.py"}),
            ("edit_file", {"path": "calc.py", "old": "return 1", "new": "return 2 - 1"}),
        ),
        calls(("shell", {"command": "echo once >> log.txt && rm gone.txt"})),
        calls(("write_file", {"path": "extra.txt", "content": "extra\n"})),
        calls(("shell", {"command": "touch stamp"})),
        # More than a call can cost, and enough to use up the plan's ceiling.
        replace(built(), tokens=Tokens(input=1000, output=200_000)),
    ],
}
_QUESTION = calls(("ask_user", {"questions": [{"question": "Tabs?", "default": "No."}]}))
_SECOND = step("second", "calc.py", "log.txt", "gone.txt", "stamp", needs=["first"])

script = team(
    crew(
        clarifier=[_QUESTION, crew()["clarifier"]],
        planner=plans(step("first", "first.txt"), _SECOND),
        executor=lambda asked: _EXECUTOR[_step_of(asked)][asked.turn],
    )
)


def _step_of(asked):
    # A conversation that is under way has the release's prompt, which `item_of` need not read.
    if asked.calls:
        return "first" if asked.calls[0][0] == "write_file" else "second"
    return item_of(asked.prompt)["id"]


def name_of(asked):
    """Says which call of the story a request is."""
    agent = agent_of(asked)
    return (
        f"{agent} {_step_of(asked)} {asked.turn}"
        if agent == "executor"
        else f"{agent} {asked.turn}"
    )


def relocate(folders, moves):
    """Rewrites the places that a run stored whole: folders, and the provider's address."""

    def moved(text):
        for old, new in moves.items():
            text = text.replace(str(old), str(new))
        return text

    for path in [path for folder in folders for path in folder.rglob("*") if path.is_file()]:
        if path.name == "journal.db":
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                database.create_function("moved", 1, moved)
                database.execute("UPDATE events SET payload = moved(payload)")
                database.execute("UPDATE runs SET project = moved(project)")
                database.execute("VACUUM")
        elif not path.name.startswith("journal.db"):
            text = path.read_bytes().decode("latin-1")
            if moved(text) != text:
                path.write_bytes(moved(text).encode("latin-1"))
