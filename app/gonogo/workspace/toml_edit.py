"""Changes a TOML file of the user's, and leaves their comments and layout as they are."""

import tomllib
from codecs import BOM_UTF8
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w
import tomlkit

from gonogo.spec.parse.source import read_text, read_toml
from gonogo.spec.problems import BadInput
from gonogo.workspace.files import replace_file

Table = MutableMapping[str, Any]


def edit_toml(path: Path, change: Callable[[Table], None]) -> None:
    """Raises BadInput, and changes nothing, if the result would say anything else."""
    old = path.read_bytes() if path.exists() else b""
    wanted = read_toml(path).data if old else {}
    change(wanted)
    text = tomli_w.dumps(wanted)
    if old:
        document = tomlkit.parse(read_text(path))
        change(document)
        text = document.as_string()
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(text) == wanted:
            mark = BOM_UTF8 if old.startswith(BOM_UTF8) else b""
            newline = "\r\n" if b"\r\n" in old else "\n"
            return replace_file(path.resolve(), mark + text.replace("\n", newline).encode())
    alone: dict[str, Any] = {}
    change(alone)
    raise BadInput(f"has a form that gonogo cannot add to. Add:\n\n{tomli_w.dumps(alone)}", path)
