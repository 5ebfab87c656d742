"""Hands the terminal to the user's editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from gonogo.spec.problems import BadInput


def edit_file(app: App[Any], path: Path) -> bool:
    """Say whether the editor ended well: `:cq` is how one tells it to drop the edit."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with app.suspend():
            # An exception that left this block would leave the screen suspended.
            try:
                exit_code = subprocess.run([*shlex.split(editor), path], check=False).returncode
                problem = None
            except (OSError, ValueError) as error:
                problem = f"{editor} did not start: {error}. Set EDITOR to your editor."
    except SuspendNotSupported:
        problem = f"This terminal cannot hand over to an editor. The file is {path}."
    if problem:
        raise BadInput(problem)
    return exit_code == 0


def edit_text(app: App[Any], text: str, name: str = "message.md") -> str:
    """The text as the user saved it, without the final line break that editors add."""
    with tempfile.TemporaryDirectory(prefix="gonogo-") as folder:
        path = Path(folder, name)
        path.write_text(text + "\n", encoding="utf-8", errors="replace")
        if not edit_file(app, path):
            return text
        return path.read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n")
