"""Replays a real model's commands in plain bash and as a step of `deliver`, and compares them.

    python -m tests.benchmarks.recorded RECORDINGS.jsonl SOURCES VIRTUALENV [INSTANCE...]

Each line of the recordings has `instance`, `django` (a version), `patched` and `commands`. SOURCES
holds Django-VERSION.tar.gz. The virtualenv has Django's dependencies, and a .pth file that names
/testbed, where the commands expect the project. All of it runs in bubblewrap, with no network.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from gonogo.journal import events as ev
from tests.missions.delivery import built, crew, deliver, plans, step
from tests.support.project import Project, events
from tests.support.provider import calls

TESTBED = Path("/testbed")
TIMEOUT_S = 120


def sealed(*words):
    """The machine read-only, under a root that has room for /testbed."""
    folders = [each for each in Path("/").iterdir() if each.name not in ("proc", "dev", "testbed")]
    binds = [word for folder in folders for word in ("--ro-bind-try", folder, folder)]
    own = ["--bind", "/proc", "/proc", "--dev", "/dev", "--unshare-net", "--die-with-parent"]
    return ["bwrap", *binds, *own, *words]


def lay_out(stack, archive):
    shutil.rmtree(TESTBED, ignore_errors=True)
    project = Project(TESTBED, stack)
    subprocess.run(["tar", "xof", archive, "--strip-components=1", "-C", TESTBED], check=True)
    project.write(".gitignore", "*.egg-info\n*.pot\n*.py[co]\n__pycache__\n")
    project.commit()
    return project


def in_bash(commands, venv):
    """Each command's exit code and output."""
    with tempfile.TemporaryDirectory() as tmp:
        mounts = ["--bind", tmp, "/tmp", "--ro-bind", venv, venv, "--bind", TESTBED, TESTBED]
        argv = sealed(
            *mounts, "--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL", "--chdir", TESTBED
        )
        env = {name: os.environ[name] for name in ("PATH", "HOME")}
        for command in commands:
            done = subprocess.run(
                [*argv, "timeout", str(TIMEOUT_S), "bash", "-c", command],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            yield None if done.returncode == 124 else done.returncode, done.stdout[-300:]


async def in_gonogo(project, recording):
    turns = [
        calls(("shell", {"command": c, "timeout_s": TIMEOUT_S})) for c in recording["commands"]
    ]
    project.settings('test_command = "true"')
    planner = plans(step("fix", *recording["patched"]), ceiling_usd=100)
    project.serve(crew(planner=planner, executor=[*turns, built()]))
    project.stays_live = False
    state = await deliver(project, budget_usd=200)
    if [gate.opened.task for gate in state.pending_gates] == ["ship"]:
        state = await project.decide(state)
    return state


def replay(recording, sources, venv):
    archive, paths = sources / f"Django-{recording['django']}.tar.gz", recording["patched"]
    with ExitStack() as stack:
        os.environ["GONOGO_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        plain = lay_out(stack, archive)
        expected = list(in_bash(recording["commands"], venv))
        plain.git("add", "-AN", "--", *filter(os.path.exists, map(TESTBED.joinpath, paths)))
        patch = plain.git("diff", "--", *paths)
        project = lay_out(stack, archive)
        state = asyncio.run(in_gonogo(project, recording))
        project.git("add", "-AN")
        is_same = project.git("diff") == patch
    assert "build/fix" in state.tasks, (state.status, state.reason)
    ran = [each for each in events(state, ev.ToolFinished, "build/fix") if each.tool == "shell"]
    gates = [g.opened.prompt for g in state.gates.values() if g.opened.task not in ("go", "ship")]
    agreeing = 0
    for command, (code, output), ours in zip(recording["commands"], expected, ran, strict=False):
        agreeing += code == ours.exit_code
        if code != ours.exit_code:
            print(f"  {command:.200}\n    bash {code}: {output}")
            print(f"    gonogo {ours.exit_code}: {ours.result.text[-300:]!r}")
    for refusal in events(state, ev.Refused):
        print(f"  refused: {refusal.reason:.400}")
    print(recording["instance"], state.status, f"{agreeing}/{len(expected)}", is_same, gates)
    return agreeing, len(expected), is_same, len(gates), 1


def main(recordings, sources, venv, *names):
    os.environ["PATH"] = f"{venv}/bin:/usr/bin:/bin"
    chosen = map(json.loads, Path(recordings).read_text().splitlines())
    rows = [replay(r, Path(sources), venv) for r in chosen if not names or r["instance"] in names]
    codes, commands, patches, gates, total = map(sum, zip(*rows, strict=True))
    print(f"{codes} of {commands} exit codes, {patches} of {total} patches, {gates} gates")


if __name__ == "__main__":
    if os.environ.get("IS_SEALED"):
        main(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            own = ["--bind", folder, folder, "--setenv", "TMPDIR", folder]
            again = [sys.executable, "-u", "-m", __spec__.name, *sys.argv[1:]]
            sys.exit(subprocess.call(sealed(*own, "--setenv", "IS_SEALED", "1", *again)))
