"""Writes the models that evals chose into the user's registry."""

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
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    roles = document.setdefault("roles", {})
    for role, choice in choices.items():
        if not isinstance(roles.get(role), MutableMapping):
            roles[role] = tomlkit.inline_table()
        roles[role].update({"family": choice.family, "tier": choice.tier})
    newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
    replace_file(path.resolve(), document.as_string().replace("\n", newline).encode())
    return path
