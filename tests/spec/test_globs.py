import subprocess
import sys

import pytest

CHECK = """
import sys
from gonogo.spec.globs import matcher, matches
pattern, path = sys.argv[1:]
assert not matcher(pattern)(path) and not matches(path, [pattern])
"""


@pytest.mark.parametrize("piece", ["*a", "*?", "**/", "**/*/", "**/*a*/", "**/.*/", "**/.?*a/"])
def test_no_pattern_takes_hours_to_fail(piece):
    # In a process of its own, since nothing else can stop a regular expression.
    path = "/".join([".a" * 50] * 60)
    subprocess.run([sys.executable, "-c", CHECK, piece * 25 + "b", path], check=True, timeout=20)
