"""A mission with every kind of work in it, and a model whose replies depend only on the request."""

import json
import re

from tests.support.project import team
from tests.support.provider import calls, in_turns, submits

LINGERER = "sleep 86399"
"""A child that each command leaves behind. None may outlive its engine."""

MISSION = """
    [[task]]
    id = "plan"
    agent = "planner"
    writes = ["notes/plan.md"]

    [[task]]
    id = "study"
    agent = "lead"

    [[task]]
    id = "prepare"
    command = "echo prepare >> {effects}/log; echo built > built.txt; {lingerer} & sleep 0.05"
    writes = ["built.txt"]

    [[task]]
    id = "go"
    gate = "Build it?"
    needs = ["plan", "study", "prepare"]

    [[task]]
    id = "build"
    agent = "builder"
    needs = ["go"]
    for_each = "plan.output"
    isolation = "worktree"

    [[task]]
    id = "check"
    command = "echo check >> {effects}/log; cat a.txt b.txt c.txt made-a.txt"
    needs = ["build"]

    [[task]]
    id = "final"
    gate = "Apply it?"
    needs = ["check"]
    apply = true
"""
STEPS = [
    {"id": "a", "writes": ["a.txt", "made-a.txt"]},
    {"id": "b", "writes": ["b.txt", "made-b.txt"]},
    {"id": "c", "writes": ["c.txt", "made-c.txt"], "needs": ["a"]},
]
EFFECTS = {"prepare": "prepare", "check": "check"} | {f"build/{s['id']}": s["id"] for s in STEPS}
"""For each task, the line that its command adds to the log."""


def streamed(*tool_calls):
    return calls(*tool_calls, text="Working on it.", gap_s=0.002)


def set_up(project, api):
    effects = project.root.parent / "effects"
    effects.mkdir()
    for step in STEPS:
        project.write(f"{step['id']}.txt", "start\n")
    project.commit()
    project.write("a.txt", "uncommitted\nstart\n")
    project.settings(f'[sandbox]\ncaches = ["{effects}"]')
    project.mission(MISSION.format(effects=effects, lingerer=LINGERER))
    project.agent("planner")
    project.agent("lead", tools=[], delegates_to=["scout"])
    project.agent("scout", tools=["read_file"])
    project.agent("builder", autonomy="auto")

    def builder(asked):
        name = json.loads(re.search(r"# Your item\n\n(.*)", asked.prompt)[1])["id"]
        path = f"{name}.txt"
        command = f"echo {name} >> {effects}/log; cp {path} made-{path}; {LINGERER} & sleep 0.05"
        return in_turns(
            streamed(("read_file", {"path": path})),
            # Done twice, this edit would leave two new lines.
            streamed(("edit_file", {"path": path, "old": "start\n", "new": f"start\n{name}\n"})),
            streamed(("shell", {"command": command})),
            submits(f"Built {name}."),
        )(asked)

    briefs = (("delegate", {"agent": "scout", "brief": f"Look at {name}."}) for name in "ab")
    note = ("write_file", {"path": "notes/plan.md", "content": "The plan.\n"})
    scripts = {
        "planner": [streamed(note), submits("Planned.", output=STEPS)],
        "lead": [streamed(*briefs), submits("Studied.")],
        "scout": [streamed(("read_file", {"path": "b.txt"})), submits("Looked.")],
        "builder": builder,
    }
    project.serve(team(scripts), api)
    return effects / "log"
