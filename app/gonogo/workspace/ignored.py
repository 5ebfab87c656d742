"""What a worktree does about files that git keeps off its branch."""

import os
from collections.abc import Iterable
from pathlib import Path

from gonogo.spec.globs import fixed_part, matches
from gonogo.workspace.git import Git
from gonogo.workspace.layout import ANY_NAME, BUILD_OUTPUT, DEPENDENCIES
from gonogo.workspace.survey import entries_of
from gonogo.workspace.workspace import Location, Workspace


def lent(workspace: Workspace, location: Location) -> Location:
    """Dependencies, submodules and generated code are read where commands get them from.

    A link there may lead to another path of the project, which the caller must judge anew.
    """
    if location.relative is None or _is_present(location.real):
        return location
    real = Path(os.path.realpath(workspace.project / location.relative))
    own = workspace.locate(str(real))
    if own.relative is None or workspace.project / own.relative != real:
        return location
    if _is_present(own.real):
        return own
    names = set(own.relative.split("/"))
    is_lent = (
        workspace.submodule_around(own.relative)
        or names & DEPENDENCIES
        or (not names & BUILD_OUTPUT and _ignores(workspace, workspace.project, own.relative))
    )
    return Location(real, own.relative) if is_lent else location


def naming_ignored_files(workspace: Workspace, patterns: Iterable[str]) -> list[str]:
    """`web/**` means the sources there, and not `web/dist`. `gen/**` can only mean `gen`."""

    def covers_sources(pattern: str) -> bool:
        inside = "/".join([*fixed_part(pattern), ANY_NAME])
        return matches(inside, [pattern]) and not _ignores(workspace, workspace.root, inside)

    return [pattern for pattern in patterns if not covers_sources(pattern)]


def _is_present(path: Path) -> bool:
    """A submodule's place in a worktree is an empty folder."""
    return bool(entries_of(path)) if os.path.isdir(path) else os.path.exists(path)


def _ignores(workspace: Workspace, folder: Path, relative: str) -> bool:
    git = Git.at(folder, workspace.protected.environment())
    return git.answer("check-ignore", "-q", f"./{relative}") is not None
