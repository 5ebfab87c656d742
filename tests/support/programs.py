import os
import shutil

import pytest


def missing(what):
    """Skip for a user who lacks something optional. CI installs it all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


def require(program):
    return shutil.which(program) or missing(f"{program} on PATH")
