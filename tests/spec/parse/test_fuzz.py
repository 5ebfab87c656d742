"""Damaged files give an error with a place, never a traceback or a wider permission.

For a longer hunt: FUZZ_CASES=200000 pytest tests/spec/parse/test_fuzz.py
"""

import os
import random

import pytest

from gonogo.spec.agent.file import read_agent
from gonogo.spec.config.settings import merge_settings
from gonogo.spec.mission.file import read_mission
from gonogo.spec.parse.source import read_toml
from gonogo.spec.places import BUILTIN
from gonogo.spec.problems import BadInput

CASES = int(os.environ.get("FUZZ_CASES", "300"))
PIECES = [
    *"\n\n\n:[]{}\"'#*&!|>-,.?=`\\@%\t\0\x85\u2028 ",
    *("---", "{{", "}}", "null", "true", "1e999", "-1", "0x", "2027-13-45", "[]", "{}", "''"),
    *(
        "!!set ",
        "!!int ",
        "!!timestamp ",
        "? ",
        "<<: ",
        "\\ud800",
        "type: ",
        "$ref: ",
        "[0]",
        "[::0]",
    ),
    *("\nmodel: ", "\npermissionMode: ", "\nmaxTurns: ", "\nbudget: ", "\nid: ", "\noutput: "),
]
AGENT = """---
name: a
description: Use when: it fits.
inputs: {path: string, "n?": [integer]}
output: {type: object, properties: {x: {type: string, pattern: "^a"}}}
delegates_to: [b (when needed)]
success_signals: [named, {file: a.md, contains: [x]}, {expr: "length(claims[?x == `1`]) > `0`"}]
budget:
  max_turns: 3
writes: [docs/**]
---
Prompt.
"""
SETTINGS = """
reminders = ["a"]
[permissions]
allow = ["shell(pytest *)"]
[worktree]
copy = [".env.test"]
[services.web]
command = "serve"
[[hooks]]
event = "before_tool"
command = "./check.sh"
[mcp.tracker]
command = ["tracker"]
[signals.named]
expr = "output.x"
"""
READERS = {
    "agent": (AGENT, read_agent),
    "mission": ((BUILTIN / "agents/missions/deliver.toml").read_text(), read_mission),
    "settings": (SETTINGS, lambda path: merge_settings([read_toml(path)])),
}


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text))
        text = (
            text[:start] + rng.choice(["", *PIECES]) + text[start + rng.choice([0, 0, 1, 5, 20]) :]
        )
    return text


@pytest.mark.parametrize("kind", READERS)
def test_a_damaged_file_loads_or_is_refused(kind, tmp_path):
    sample, read = READERS[kind]
    path, rng = tmp_path / "file", random.Random(kind)
    for _ in range(CASES):
        path.write_text(text := damaged(sample, rng))
        try:
            read(path)
        except BadInput as problem:
            assert problem.path == path
        except Exception as error:
            pytest.fail(f"{error!r} for {text!r}")


def test_no_description_hides_the_tools_line_after_it(tmp_path):
    path, rng = tmp_path / "file", random.Random(0)
    for _ in range(CASES):
        description = "".join(rng.choices([*PIECES, "word", "user: "], k=rng.randint(1, 6)))
        path.write_text(text := f"---\nname: a\ndescription: {description}\ntools: Read\n---\n")
        try:
            agent, _ = read_agent(path)
        except BadInput:
            continue
        assert agent.menu == ("read_file",), text
