"""A run whose change waits at its last gate, for the tests of applying and committing it."""

from tests.support.provider import calls, in_turns, submits

LINES = "".join(f"line {number}\n" for number in range(1, 31))
MISSION = """
    result = "edit"
    [[task]]
    id = "edit"
    agent = "editor"
    isolation = "worktree"
    writes = ["**"]
    [[task]]
    id = "ship"
    gate = "Apply?"
    needs = ["edit"]
    apply = true
"""


def changed(text=LINES, **lines):
    """`l2="x"` replaces line 2."""
    for name, new in lines.items():
        text = text.replace(f"line {name[1:]}\n", f"{new}\n")
    return text


def writes(files):
    reads = [("read_file", {"path": path}) for path in files]
    new = [("write_file", {"path": path, "content": text}) for path, text in files.items()]
    return in_turns(calls(*reads), calls(*new), submits("It reads better now."))


def lay_out(project, mission=MISSION):
    project.agent("editor", writes=["**"])
    project.mission(mission)
    project.write("a.txt", LINES)
    project.write("b.txt", LINES)
    project.commit()
    project.git("config", "user.name", "Ada Example")
    project.git("config", "user.email", "ada@example.invalid")


def serve(project, files, merger=None):
    own = writes(files)
    project.serve({"editor": lambda asked: (merger if "markers" in asked.prompt else own)(asked)})


async def waiting(project, files, merger=None):
    serve(project, files, merger)
    state = await project.run("Reword two lines.")
    assert state.pending_gates, state.reason
    return state
