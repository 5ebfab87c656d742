"""Times the private copy and worktrees: python tests/benchmarks/workspace.py FILES"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gonogo.spec.config.settings import Settings
from gonogo.spec.places import Places
from gonogo.workspace.git.repository import Branch
from gonogo.workspace.protected import Protected
from gonogo.workspace.workspace import Workspace


async def timed(label, work):
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    result = await work
    print(f"{label:20}{time.perf_counter() - start:7.2f} s {sum(os.times()[:4]) - cpu:7.2f} s CPU")
    return result


def fill(project, files):
    for number in range(files):
        path = project / f"d{number // 2500}/e{number // 25}/f{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"n = {number}\n" * 100)
    commit = "git -c gc.auto=0 -c user.name=b -c user.email=b@example.com commit -qm files"
    # The pause keeps git from treating every file as possibly changed.
    script = f"git init -q && sleep 1 && git add -A && {commit}"
    subprocess.run(script, shell=True, cwd=project, check=True)


async def main(folder, files):
    project, scratch, settings = folder / "project", folder / "scratch", Settings()
    fill(project, files)
    protected = Protected(Places(project, scratch, scratch), settings, [])
    workspace = Workspace(project, scratch, protected, settings.sandbox)
    for label, command in [
        ("first command", "true"),
        ("next", "true"),
        ("git status", "git status"),
    ]:
        assert (await timed(label, workspace.run(command, timeout_s=60))).exit_code == 0
    await timed("close", workspace.close())
    branch = Branch(project, "run", scratch, protected, settings.worktree)
    first = await timed("start branch", branch.start())
    root, _ = await timed("make worktree", branch.checkout("task"))
    (root / "new.py").write_text("new")
    head = await timed("merge", branch.merge("task", "Add", ["new.py"]))
    await timed("apply", branch.to_apply(first, head))
    await timed("release", branch.release("task"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary).resolve(), int(sys.argv[1])))
