"""Times each command on small and large inputs: python -m tests.benchmarks.commands"""

import asyncio
import os
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tests.support.project import GONOGO, Project
from tests.support.provider import APIS, calls, in_turns, submits

REPEATS = 7
BASELINE = [sys.executable, "-c", "import pydantic, aiosqlite; pydantic.BaseModel"]


def timed(name, argv, cwd, repeats=REPEATS):
    walls, cpus = [], []
    for _ in range(repeats):
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run(argv, cwd=cwd, capture_output=True, stdin=subprocess.DEVNULL)
        walls.append(time.perf_counter() - started)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpus.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        assert done.returncode in (0, 3), done.stderr.decode()
    print(
        f"| {name} | {statistics.median(walls):.2f} | {statistics.median(cpus):.2f} |", flush=True
    )


def command(project, name, *args, **options):
    timed(name, [*GONOGO, *args], project.root, **options)


@contextmanager
def scratch_project():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["GONOGO_HOME"] = f"{folder}/home"
        project = Project(Path(folder) / "project", stack)
        project.agent("w")
        yield project


def recorded_run(project, tasks, turns):
    for number in range(turns):
        project.write(f"{number}.txt", f"line of file {number}\n" * 100)
    reads = (calls(("read_file", {"path": f"{number}.txt"})) for number in range(turns))
    project.serve(in_turns(*reads, submits()))
    listed = "".join(f'[[task]]\nid = "t{n}"\nagent = "w"\n' for n in range(tasks))
    project.mission(listed + '[[task]]\nid = "go"\ngate = "Go?"\nneeds = ["t0"]')
    return asyncio.run(project.run(budget_usd=1000)).id


def copy_run(project, run_id, copies):
    with closing(sqlite3.connect(project.home / "journal.db")) as database, database:
        row = database.execute("SELECT * FROM runs WHERE id = ?", (run_id,)).fetchone()
        for number in range(copies):
            name = f"copy{number:04}"
            database.execute(
                f"INSERT INTO runs VALUES (?{', ?' * (len(row) - 1)})", (name, *row[1:])
            )
            copy = "INSERT INTO events SELECT ?, seq, at, type, payload FROM events WHERE run = ?"
            database.execute(copy, (name, run_id))


def stored_runs():
    with scratch_project() as project:
        run_id = recorded_run(project, tasks=11, turns=10)
        copy_run(project, run_id, 999)
        timed("the baseline: importing pydantic and aiosqlite", BASELINE, project.root)
        for args in (["--help"], ["runs"], ["gates"], ["stats"], ["plan", "-m", "m"]):
            command(project, f"`{args[0]}`, 1,000 runs stored", *args)
        command(project, "`show`, 121 calls, 1,000 runs stored", "show", run_id)


def one_run(tasks):
    with scratch_project() as project:
        run_id = recorded_run(project, tasks, turns=10)
        size = f"{tasks * 11:,} calls"
        for name, *args in (
            ("show", run_id),
            ("export", run_id, "--format", "html"),
            ("compare", run_id, run_id),
            ("fork", run_id, "--from", "go"),
        ):
            command(project, f"`{name}`, {size}", name, *args, repeats=3)


def authoring():
    with scratch_project() as project:
        command(project, "`lint`, the built-in files", "lint", repeats=3)
        for number in range(500):
            project.agent(f"agent-{number}", "A prompt. " * 500, output={"verdict": "yes | no"})
        project.serve()
        command(project, "`lint`, 500 agents more", "lint", repeats=3)
        command(project, "`agents`, 500 more", "agents", repeats=3)
        command(project, "`run -a`, 500 agents more", "run", "-a", "w", "Go.", repeats=3)


def wires():
    for api in APIS:
        with scratch_project() as project:
            recorded_run(project, tasks=1, turns=10)
            project.serve(project.provider.script, api)
            for tasks in (1, 11):
                project.mission(
                    "".join(f'[[task]]\nid = "t{n}"\nagent = "w"\n' for n in range(tasks))
                )
                name = f"`run`, {tasks * 11} calls on `{api}`"
                command(project, name, "run", "-m", "m", "--budget", "100", repeats=3)


def searching(files):
    with scratch_project() as project:
        for number in range(files):
            project.write(f"src/{number % 500}/f{number}.py", f"def f{number}(): pass\n" * 40)
        project.commit()
        for tool, pattern in (("glob", "**/f1?.py"), ("grep", r"f1\d\(")):
            project.serve(in_turns(calls((tool, {"pattern": pattern})), submits()))
            name = f"`run` with one `{tool}`, {files:,} files"
            command(project, name, "run", "-a", "w", "Go.", repeats=3)


if __name__ == "__main__":
    print("| command | wall s | CPU s |\n|---|---|---|")
    parts = {
        "stored": stored_runs,
        "run": lambda: (one_run(11), one_run(500)),
        "authoring": authoring,
        "wires": wires,
        "searching": lambda: (searching(200), searching(50_000)),
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
