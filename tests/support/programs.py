import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from gonogo.workspace.sandbox.confine import sandbox_problem


def missing(what):
    """Skip for a user who lacks something optional. CI installs it all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def require(program):
    # Some systems have bubblewrap and do not let it make namespaces.
    if program == "bwrap" and (problem := sandbox_problem()):
        missing(f"a sandbox ({problem})")
    return shutil.which(program) or missing(f"{program} on PATH")
