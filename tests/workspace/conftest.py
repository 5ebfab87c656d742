import os
import subprocess

import pytest

from gonogo.spec.config.settings import Settings
from gonogo.spec.places import Places
from gonogo.workspace import sandbox
from gonogo.workspace.branch import Branch
from gonogo.workspace.files import replace_file
from gonogo.workspace.protected import Protected
from gonogo.workspace.workspace import Workspace
from tests.support.programs import missing


class Site:
    """A home folder with a project in it."""

    def __init__(self, home):
        self.home, self.project = home, home / "my project"
        self.project.mkdir(parents=True)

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

    def parts(self, **settings):
        places, settings = Places.of(self.project), Settings.model_validate(settings)
        return places.scratch("r1"), Protected(places, settings, ["VENDOR"]), settings

    def workspace(self, root=None, **settings):
        scratch, protected, settings = self.parts(**settings)
        return Workspace(self.project, scratch, protected, settings.sandbox, root)

    def branch(self, **settings):
        scratch, protected, settings = self.parts(**settings)
        return Branch(self.project, "r1", scratch, protected, settings.worktree)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GONOGO_HOME", str(tmp_path / "gonogo"))
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    return Site(tmp_path / "home")


@pytest.fixture
def bubblewrap():
    if not sandbox.can_mount():
        missing("a working bubblewrap")


@pytest.fixture(params=["bubblewrap", "no sandbox"])
def either_way(request, monkeypatch):
    if request.param == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    else:
        monkeypatch.setattr(sandbox, "sandbox_problem", lambda: "none")
