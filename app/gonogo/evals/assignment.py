"""Writes the models that evals chose into the user's registry."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path

import tomlkit

from gonogo.evals.staging import Choice
from gonogo.spec.parse.source import read_toml
from gonogo.spec.places import BUILTIN, Places
from gonogo.spec.problems import BadInput
from gonogo.workspace.toml_edit import Table, edit_toml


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

    def assign(registry: Table) -> None:
        roles = registry.setdefault("roles", {})
        for role, choice in choices.items():
            if not isinstance(roles.get(role), MutableMapping):
                roles[role] = tomlkit.inline_table()
            roles[role].update(family=choice.family, tier=choice.tier)

    edit_toml(path, assign)
    return path
