"""Writes the models that evals chose into the user's registry."""

import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path

import tomlkit

from gonogo.evals.staging import Choice
from gonogo.spec.places import BUILTIN, Places
from gonogo.spec.problems import BadInput
from gonogo.spec.source import read_text, read_toml
from gonogo.workspace.files import replace_file


def assign_roles(places: Places, choices: Mapping[str, Choice]) -> Path:
    """Comments, order and every other value stay as the user wrote them."""
    path = places.config / "registry.toml"
    own = [layer for layer in (BUILTIN / "registry.toml", path) if layer.is_file()]
    families = {name for layer in own for name in read_toml(layer).data.get("families", {})}
    if stray := {choice.family for choice in choices.values()} - families:
        raise BadInput(
            f'was not changed: only this project has the family "{min(stray)}", so other '
            "projects could not read the choice. Set [roles] in .gonogo/registry.toml.",
            path,
        )
    old = read_text(path) if path.exists() else ""
    document, wanted = tomlkit.parse(old), tomllib.loads(old)
    roles = document.setdefault("roles", {})
    for role, choice in choices.items():
        if not isinstance(roles.get(role), MutableMapping):
            roles[role] = tomlkit.inline_table()
        chosen = {"family": choice.family, "tier": choice.tier}
        roles[role].update(chosen)
        before = wanted.setdefault("roles", {}).get(role)
        wanted["roles"][role] = (before if isinstance(before, dict) else {}) | chosen
    text = document.as_string()
    if not _reads_as(text, wanted):
        lines = tomlkit.dumps({"roles": {role: wanted["roles"][role] for role in choices}})
        raise BadInput(f"has a form that gonogo cannot add to. Set this in it:\n\n{lines}", path)
    newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
    replace_file(path.resolve(), text.replace("\n", newline).encode())
    return path


def _reads_as(text: str, wanted: object) -> bool:
    try:
        return tomllib.loads(text) == wanted
    except tomllib.TOMLDecodeError:
        return False
