"""Records what release 0.1 leaves on disk: python -m tests.journal.released.make_deliver

The release's own code delivers `story`, and its project and data folder are copied at each stop.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.journal.released import story
from tests.support.project import Project, wait_until
from tests.support.provider import stall

RELEASE = "d31405e"
ARCHIVE = Path(__file__).parent / "deliver-0.1.tar.xz"
WAITING = 3


class Recording:
    def __init__(self, folder, stack):
        self.folder, self.answered, self.was_killed = folder, [], False
        self.project = Project(folder / "project", stack)
        self.project.serve(self.reply)

    def reply(self, asked):
        if story.name_of(asked) == story.KILLED_AT and not self.was_killed:
            self.was_killed = True
            return stall()
        self.answered.append(story.name_of(asked))
        return story.script(asked)

    def record(self):
        project = self.project
        project.settings(story.SETTINGS)
        for name, text in story.COMMITTED.items():
            project.write(name, text)
        project.git("init", "-q", "-b", "main", "--template=")
        project.git("add", "-A")
        project.git("commit", "-q", "-m", "Start")
        for name, text in story.UNCOMMITTED.items():
            project.write(name, text)

        project.cli("run", "Change it.", "-m", "deliver", expect=WAITING)
        for name in story.GATES:
            self.keep(f"{name}-pending")
            [gate] = project.json("gates", "last")
            print(name, gate["kind"], gate["prompt"])
            project.cli("approve", "last", gate["id"], expect=0)
            self.keep(f"{name}-approved")
            if name == "plan":
                engine = project.spawn("resume", "last")
                wait_until(lambda: self.was_killed)
                engine.kill()
                engine.wait()
                self.keep("interrupted")
            project.cli("resume", "last", expect=0 if name == "apply" else WAITING)
        self.keep("applied")

    def keep(self, name):
        kept = self.folder / "stops" / name
        for part in ("project", "home"):
            shutil.copytree(self.folder / part, kept / part, symlinks=True)
        facts = {"shown": self.project.json("show", "last"), "calls": self.answered}
        (kept / "facts.json").write_text(json.dumps(facts))
        moves = {
            self.folder: story.NEUTRAL,
            sys.prefix: f"{story.NEUTRAL}/venv",
            self.project.provider.url: story.ADDRESS,
        }
        # A gate's digest covers what it shows, so that must be stored exactly as it was.
        assert not any(str(old) in json.dumps(facts["shown"]["gates"]) for old in moves)
        story.relocate([kept], moves)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with tempfile.TemporaryDirectory() as made, ExitStack() as stack:
        folder = Path(made).resolve()
        source = subprocess.run(["git", "archive", RELEASE], capture_output=True, check=True)
        with tarfile.open(fileobj=io.BytesIO(source.stdout)) as archive:
            archive.extractall(folder / "source", filter="data")
        os.environ.update(
            PYTHONPATH=str(folder / "source/app"),
            GONOGO_HOME=str(folder / "home"),
            LOGNAME="user",
            GIT_COMMITTER_NAME="Test",
            GIT_COMMITTER_EMAIL="test@example.invalid",
        )
        Recording(folder, stack).record()
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for stop in sorted((folder / "stops").iterdir()):
                archive.add(stop, stop.name, filter=anonymous)


if __name__ == "__main__":
    main()
