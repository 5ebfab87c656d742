"""Submodules, ignored files and installed dependencies, as a task in a worktree meets them."""

import re
import subprocess

import pytest

from tests.support.programs import require
from tests.support.provider import calls, submits

MISSION = """
    task = [
        {id = "build", agent = "w", isolation = "worktree"},
        {id = "final", gate = "Apply?", needs = ["build"], apply = true},
    ]
"""


@pytest.fixture(autouse=True)
def repository(project):
    require("bwrap")
    project.mission(MISSION)
    project.write(".gitignore", "node_modules\ndist/\ngen/\n*.tsbuildinfo\n*.csv\n")
    project.write("web/app.js", "old")
    project.commit()


@pytest.fixture
def submodule(project):
    origin = project.write("../lib/lib.py", "answer = 42\n").parent
    subprocess.run(["git", "init", "-q", origin], check=True)
    project.git("-C", origin, "add", "-A")
    project.git("-C", origin, "commit", "-qm", "Start")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", origin, "vendor/lib")
    project.commit()


async def results(project, *steps, writes="**"):
    """What the agent is told for each call; a string is a command. The run must then apply."""
    project.agent("w", autonomy="auto", writes=writes.split())
    steps = [("shell", {"command": s}) if isinstance(s, str) else s for s in steps]
    project.serve({"w": [*map(calls, steps), submits()]})
    state = await project.run(approve=["final"])
    assert state.status == "succeeded"
    return project.asked("w")[-1].results


def read(path):
    return "read_file", {"path": path}


@pytest.mark.parametrize("setting", ["", "ignore = untracked\n"])
async def test_git_shows_the_tasks_edits_beside_a_submodule(project, submodule, setting):
    project.write(".gitmodules", project.read(".gitmodules") + setting)
    [said] = await results(project, "echo new > web/app.js; git status -s && git diff")
    assert " M web/app.js" in said and "+new" in said


async def test_a_submodule_is_read_and_a_write_in_it_costs_no_other_work(project, submodule):
    text, listed, refused, _ = await results(
        project,
        read("vendor/lib/lib.py"),
        ("glob", {"pattern": "vendor/lib/*.py"}),
        ("write_file", {"path": "vendor/lib/new.py", "content": "x"}),
        "echo new > web/app.js",
    )
    assert "42" in text and listed == "vendor/lib/lib.py" and "submodule" in refused
    assert project.read("web/app.js") == "new\n"


async def test_dependencies_and_generated_code_are_read_from_the_users_folder(project):
    project.write("node_modules/kit/README.md", "Call start().")
    project.write("gen/api.js", "generated")
    (project.root / "node_modules/web").symlink_to("../web")
    docs, hits, generated, _, linked = await results(
        project,
        read("node_modules/kit/README.md"),
        ("grep", {"pattern": "start", "path": "node_modules/kit"}),
        read("gen/api.js"),
        "echo new > web/app.js",
        read("node_modules/web/app.js"),
    )
    assert "start()" in docs and hits == "node_modules/kit/README.md:1:Call start()."
    assert "generated" in generated and "new" in linked


async def test_nothing_else_is_read_from_the_users_folder(project):
    project.settings('[permissions]\ndeny = ["read_file(gen/private/**)"]')
    for path in ("../outside", "gen/.env", "gen/private/a", "dist/app.js"):
        project.write(path, "hush")
    for name, target in {"a": "../../outside", "b": ".env", "c": "private/a"}.items():
        (project.root / "gen" / name).symlink_to(target)
    paths = ["gen/a", "gen/b", "gen/c", "gen/.env", "gen/private/a", "dist/app.js"]
    *told, _, deleted = await results(
        project,
        *map(read, paths),
        ("grep", {"pattern": "h.sh", "path": "gen"}),
        "rm web/app.js",
        read("web/app.js"),
    )
    assert "hush" not in "".join(told) and "does not exist" in deleted


async def test_a_builds_by_products_stay_off_the_branch_unless_writes_names_them(project):
    project.write("web/dist/app.js", "the user's build")
    made = "web/app.js web/dist/app.js web/a.tsbuildinfo gen/api.js out/a.csv b.csv"
    await results(
        project,
        f"mkdir -p web/dist gen out; echo new | tee {made}",
        writes="web/** gen/** out/*.csv b.csv",
    )
    applied = re.findall(r"^\+\+\+ b/(.*)", project.cli("diff", "last").stdout, re.MULTILINE)
    assert sorted(applied) == ["b.csv", "gen/api.js", "out/a.csv", "web/app.js"]
    assert project.read("web/dist/app.js") == "the user's build"


def test_a_worktree_follows_a_project_that_moved(project):
    project.agent("w", autonomy="auto", writes=["**"])
    edit = calls(("shell", {"command": "echo new > web/app.js"}))
    asks = calls(("shell", {"command": "git status -s", "unsandboxed": True}))
    provider = project.serve(
        {"w": [edit, asks, calls(("shell", {"command": "git diff"})), submits()]}
    )
    project.cli("run", "-m", "m", "Go.", "--approve", "final", expect=3)
    moved = project.root.rename(project.root.with_name("moved"))
    project.cli("approve", "last", "g1", cwd=moved, expect=0)
    project.cli("resume", "last", "--project", ".", cwd=moved, expect=0)
    _, status, diff = provider.requests[-1].results
    assert " M web/app.js" in status and "+new" in diff
    assert (moved / "web/app.js").read_text() == "new\n"
