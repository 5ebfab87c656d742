import gc
import os
import re
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from gonogo.workspace.sandbox import mounts
from tests.support.command import gonogo  # noqa: F401
from tests.support.project import Project


def pytest_configure():
    """As the command does. A worker holds every SDK, and each full collection would visit them."""
    gc.set_threshold(50_000, 10, 10)


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """A third of a test's time is spent waiting for the disk, a child or the engine's next look."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores * 3 // 2


@pytest.fixture(autouse=True, scope="session")
def machine_is_searched_once(tmp_path_factory):
    """Each sandbox searches the toolchains for secrets, and only a test's own ones change."""
    search, own = mounts.secrets_in, tmp_path_factory.getbasetemp()
    found = {}

    def secrets_in(shown, protected, *, are_tools):
        fixed = tuple(each for each in shown if are_tools and not each.path.is_relative_to(own))
        if fixed not in found:
            found[fixed] = [*search(fixed, protected, are_tools=True)]
        rest = [each for each in shown if each not in fixed]
        return [*found[fixed], *search(rest, protected, are_tools=are_tools)]

    with patch.object(mounts, "secrets_in", secrets_in):
        yield


@pytest.fixture(autouse=True)
def no_real_account(monkeypatch, tmp_path_factory):
    """No test reads the user's own journal, or can spend their money."""
    for name in list(os.environ):
        if re.search(r"_API_KEY$|^(OPENAI|ANTHROPIC)_", name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GONOGO_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def project(tmp_path, no_real_account):
    with ExitStack() as stack:
        yield Project(tmp_path / "my project", stack)


@pytest.fixture(params=["live", "restarted"])
async def both_ways(request, project):
    """Each gate is answered while its engine waits; and, in a second run, while there is none."""
    project.stays_live = request.param == "live"
    yield
    await project.stop_engine()
