"""Three-way merges, file by file: between commits, and onto the user's working files."""

import os
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gonogo.workspace.git import Git, null_separated
from gonogo.workspace.processes import Change

_ABSENT, _FILES = "000000", ("100644", "100755")

Entry = tuple[str, str]
"""A path's mode and object id in a commit."""


@dataclass(frozen=True)
class Version:
    content: bytes
    is_executable: bool


class Clash:
    """Both sides changed the same thing."""


def differences(git: Git, old: str, new: str) -> dict[str, tuple[Entry, Entry]]:
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", old, new)
    found = {}
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = record.removeprefix(":").split()
        found[path] = (old_mode, old_id), (new_mode, new_id)
    return found


def _merge(
    git: Git, ours: Version | None, base: Version | None, theirs: Version | None, *flags: str
) -> Version | Clash | None:
    if ours in (base, theirs):
        return theirs
    if ours is None or base is None or theirs is None:
        return Clash()
    is_executable = (theirs if ours.is_executable == base.is_executable else ours).is_executable
    if ours.content in (base.content, theirs.content):
        return Version(theirs.content, is_executable)
    if theirs.content == base.content:
        return Version(ours.content, is_executable)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, version in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(version.content)
        done = git.attempt("merge-file", "-p", *flags, *map(str, paths))
    return Clash() if done.returncode else Version(done.stdout, is_executable)


def merge_commits(git: Git, ours: str, theirs: str, *, prefer_theirs: bool) -> str | list[str]:
    """The merged tree, or else the paths that conflict."""
    base = git.text("merge-base", ours, theirs)
    our_side = {path: new for path, (_, new) in differences(git, base, ours).items()}
    merged, conflicts = {}, []
    for path, (old, new) in differences(git, base, theirs).items():
        if our_side.get(path, new) == new:
            merged[path] = new
        elif entry := _merge_entries(git, (our_side[path], old, new), prefer_theirs):
            merged[path] = entry
        elif prefer_theirs:
            merged[path] = new
        else:
            conflicts.append(path)
    if not prefer_theirs:
        files = {path for path, (mode, _) in (our_side | merged).items() if mode != _ABSENT}
        conflicts += files & {str(parent) for path in files for parent in Path(path).parents}
    return sorted(conflicts) or tree_with(git, ours, merged)


def _merge_entries(
    git: Git, sides: tuple[Entry, Entry, Entry], prefer_theirs: bool
) -> Entry | None:
    if any(mode not in _FILES for mode, _ in sides):
        return None
    ours, base, theirs = (
        Version(git.output("cat-file", "blob", blob), mode == _FILES[1]) for mode, blob in sides
    )
    merged = _merge(git, ours, base, theirs, *["--theirs"] * prefer_theirs)
    if not isinstance(merged, Version):
        return None
    blob = git.text("hash-object", "-w", "--stdin", stdin=merged.content)
    return _FILES[merged.is_executable], blob


def tree_with(git: Git, commit: str, entries: dict[str, Entry]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        git = git.using(GIT_INDEX_FILE=Path(folder, "index"))
        git.output("read-tree", commit)
        lines = sorted(f"{mode} {blob}\t{path}" for path, (mode, blob) in entries.items())
        git.output("update-index", "-z", "--index-info", stdin=null_separated(lines))
        return git.text("write-tree")


def merge_onto_files(git: Git, prefix: str, base: str, head: str) -> tuple[list[Change], list[str]]:
    """The changes to the user's files, and the paths that conflict, both from the project."""
    changed = {
        p: sides for p, sides in differences(git, base, head).items() if p.startswith(prefix)
    }
    olds = _as_checked_out(git, base, [p for p, (old, _) in changed.items() if old[0] in _FILES])
    news = _as_checked_out(git, head, [p for p, (_, new) in changed.items() if new[0] in _FILES])
    deleted = {git.folder / path for path in olds.keys() - news.keys()}
    changes, conflicts = [], []
    for path, sides in changed.items():
        relative, real = path.removeprefix(prefix), git.folder / path
        is_plain = all(mode in (_ABSENT, *_FILES) for mode, _ in sides)
        if not is_plain or (path in news and _is_obstructed(real, deleted)) or real.is_symlink():
            conflicts.append(relative)
            continue
        ours = _read(real) if os.path.realpath(real) == str(real) else None
        old, new = _in_endings_of(ours, olds.get(path), news.get(path))
        merged = _merge(git, ours, old, new)
        if isinstance(merged, Clash):
            conflicts.append(relative)
        elif merged != ours:
            content = merged.content if merged else None
            changes.append(Change(relative, content, _new_mode(real, ours, merged)))
    return sorted(changes, key=lambda change: change.content is not None), conflicts


def _as_checked_out(git: Git, commit: str, paths: list[str]) -> dict[str, Version]:
    """With the line endings and filters that the user's files went through."""
    with tempfile.TemporaryDirectory() as folder:
        git = git.using(GIT_INDEX_FILE=Path(folder, "index"))
        git.output("read-tree", commit)
        flags = (f"--prefix={folder}/files/", "-z", "--stdin")
        git.output("checkout-index", *flags, stdin=null_separated(paths))
        return {path: found for path in paths if (found := _read(Path(folder, "files", path)))}


def _read(path: Path) -> Version | None:
    if not path.is_file():
        return None
    return Version(path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))


def _is_obstructed(path: Path, deleted: set[Path]) -> bool:
    in_the_way = (p for p in path.parents if p.is_symlink() or (p.is_file() and p not in deleted))
    return path.is_dir() or any(in_the_way)


def _in_endings_of(
    ours: Version | None, old: Version | None, new: Version | None
) -> tuple[Version | None, Version | None]:
    """Git may have normalised line endings on the way in; the user's file keeps its own."""
    if not ours or not old or b"\0" in old.content or b"\n" not in ours.content:
        return old, new
    is_crlf = b"\r\n" in ours.content
    if is_crlf == (b"\r\n" in old.content):
        return old, new

    def converted(version: Version) -> Version:
        plain = version.content.replace(b"\r\n", b"\n")
        return Version(plain.replace(b"\n", b"\r\n") if is_crlf else plain, version.is_executable)

    return converted(old), converted(new) if new else None


def _new_mode(path: Path, ours: Version | None, merged: Version | None) -> int | None:
    if merged is None or merged.is_executable == bool(ours and ours.is_executable):
        return None
    mode = stat.S_IMODE(path.stat().st_mode) if ours else 0o644
    return mode | (mode & 0o444) >> 2 if merged.is_executable else mode & ~0o111
