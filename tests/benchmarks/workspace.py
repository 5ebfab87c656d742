"""What a task's checkout costs: `python -m tests.benchmarks.workspace FILES`.

Commands are timed through the engine, from the reply that asks for one to its result.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from gonogo.journal import events as ev
from tests.support.project import Project
from tests.support.provider import calls, submits

KINDS = {
    "apart": ('isolation = "worktree"', ["**"]),
    "a reader": ("", []),
    "in place": ("", ["**"]),
}
COMMANDS = 21


def fill(project, files):
    for number in range(files):
        path = project / f"d{number // 2500}/e{number // 25}/f{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"n = {number}\n" * 100)
    commit = "git -c gc.auto=0 -c user.name=b -c user.email=b@example.com commit -qm files"
    # The pause keeps git from treating every file as possibly changed.
    script = f"git init -q && sleep 1 && git add -A && {commit}"
    subprocess.run(script, shell=True, cwd=project, check=True)


def disk_mb(folder, *flags):
    return int(subprocess.check_output(["du", "-sk", *flags, folder]).split()[0]) / 1024


def seconds_between(task, first, last, number=0):
    starts, ends = ([r.at for r in task.transcript if type(r.event) is k] for k in (first, last))
    return ends[number] - starts[number]


async def measure(project, label, isolation, writes):
    disk = []

    def script(asked):
        if asked.turn < COMMANDS:
            return calls(("shell", {"command": f"echo {asked.turn}"}))
        if asked.turn == COMMANDS:
            disk.append(disk_mb(project.home / "work"))
            return calls(("shell", {"command": "date > new.txt"}))
        return submits()

    project.agent("w", autonomy="auto", writes=writes)
    project.mission(f'[[task]]\nid = "t"\nagent = "w"\n{isolation}')
    project.serve(script)
    task = (await project.run()).tasks["t"]
    commands = [seconds_between(task, ev.Replied, ev.ToolFinished, n) for n in range(COMMANDS + 1)]
    start = seconds_between(task, ev.TaskStarted, ev.ToolFinished)
    end = task.ended_at - [r.at for r in task.transcript if type(r.event) is ev.Replied][-1]
    print(
        f"{label:9} start and first command {start:.2f} s, "
        f"a later one {median(commands) * 1e3:.1f} ms, "
        f"one that writes {commands[-1] * 1e3:.0f} ms, end {end:.2f} s, disk {disk[0]:.0f} MB"
    )
    while any(project.home.glob("work/*/tasks/.trash*")):
        time.sleep(0.1)


def main(folder, files):
    with ExitStack() as stack:
        os.environ["GONOGO_HOME"] = str(folder / "home")
        project = Project(folder / "project", stack)
        fill(project.root, files)
        for label, kind in KINDS.items():
            os.sync()
            started = time.perf_counter()
            project.git("worktree", "add", "-q", "--detach", folder / label)
            spent = time.perf_counter() - started
            print(f"git worktree add {spent:.2f} s, disk {disk_mb(folder / label):.0f} MB")
            os.sync()
            asyncio.run(measure(project, label, *kind))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve(), int(sys.argv[1]))
