import pytest

from gonogo.workspace.sandbox import confine as sandbox
from tests.tools.conftest import project

__all__ = ["project"]


@pytest.fixture
def with_sandbox(monkeypatch):
    monkeypatch.setattr(sandbox, "sandbox_problem", lambda: None)


@pytest.fixture
def without_sandbox(with_sandbox, monkeypatch):
    monkeypatch.setattr(sandbox, "sandbox_problem", lambda: "bubblewrap is not installed")
