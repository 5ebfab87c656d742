import os
import subprocess

import pytest

from gonogo.spec.config.settings import Settings
from gonogo.spec.places import Places
from gonogo.workspace.files import replace_file
from gonogo.workspace.process.run import Command
from gonogo.workspace.protected import Protected
from gonogo.workspace.run_files import RunFiles
from gonogo.workspace.sandbox import confine as sandbox
from gonogo.workspace.workspace import Workspace
from tests.support.programs import missing
from tests.workspace.mac import stand_in


class Site:
    """A home folder with a project in it."""

    def __init__(self, home):
        self.home, self.project = home, home / "my project"
        self.project.mkdir(parents=True)
        self.opened = []

    def write(self, files, root=None):
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            replace_file((root or self.project) / name, data)

    def git(self, *args):
        argv = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args]
        return subprocess.run(
            argv, cwd=self.project, check=True, capture_output=True
        ).stdout.decode()

    def commit(self, files):
        self.write(files)
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "user commit")

    def files(self, **settings):
        places, settings = Places.of(self.project), Settings.model_validate(settings)
        protected = Protected(places, settings, ["VENDOR"])
        return RunFiles(places.scratch("r1"), protected), protected, settings

    def workspace(self, commit=None, name="", **settings):
        """With `commit=True`, it starts from a snapshot. Without, it follows the user's files."""
        files, protected, settings = self.files(**settings)
        commit = files.first_commit(settings.worktree.base) if commit is True else commit
        name = name or f"task-{len(self.opened)}"
        self.opened.append(Workspace(protected, settings, lambda: files, name, commit, not commit))
        return self.opened[-1]


async def run(workspace, command, timeout_s=30, **options):
    return await workspace.run(Command(command, timeout_s, **options))


@pytest.fixture
async def site(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GONOGO_HOME", str(tmp_path / "gonogo"))
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    yield (made := Site(tmp_path / "home"))
    for workspace in made.opened:
        await workspace.close()


@pytest.fixture
def bubblewrap():
    if not sandbox.can_mount():
        missing("a working bubblewrap")


@pytest.fixture
def mac(site, tmp_path, monkeypatch):
    return stand_in(site, tmp_path, monkeypatch)


@pytest.fixture(params=["bubblewrap", "mac", "no sandbox"])
def either_way(request, monkeypatch):
    if request.param != "no sandbox":
        request.getfixturevalue(request.param)
    else:
        monkeypatch.setattr(sandbox, "sandbox_problem", lambda: "none")
