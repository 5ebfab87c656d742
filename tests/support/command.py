"""The command line in this process, for tests that would otherwise spend their time starting it."""

import json
from dataclasses import dataclass

import pytest

from gonogo.cli.main import dispatch


@dataclass
class Done:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def gonogo(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)

    def run(*args, expect=0):
        capsys.readouterr()
        code = dispatch(list(map(str, args)))
        done = Done(*capsys.readouterr())
        assert code == expect, done.out + done.err
        return done

    return run
