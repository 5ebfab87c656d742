import os
import shutil

import pytest

from gonogo.workspace.sandbox.confine import sandbox_problem


def missing(what):
    """Skip for a user who lacks something optional. CI installs it all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


def require(program):
    # Some systems have bubblewrap and do not let it make namespaces.
    if program == "bwrap" and (problem := sandbox_problem()):
        missing(f"a sandbox ({problem})")
    return shutil.which(program) or missing(f"{program} on PATH")
