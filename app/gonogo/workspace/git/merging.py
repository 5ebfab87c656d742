"""Git's own merge, which follows renames, between two of a run's commits."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

from gonogo.workspace.git.command import GitFailed
from gonogo.workspace.git.store import ABSENT, GONE, Entry, Store

# Where a file and a folder want one path, git puts the file beside it, named for its commit.
SET_ASIDE = re.compile(r"~[0-9a-f]{40,64}$")
Stages = Mapping[str, Mapping[str, Entry]]
"""For each path that conflicts: "1" as it was, "2" ours and "3" theirs, where they have it."""


@dataclass(frozen=True)
class Conflict:
    paths: tuple[str, ...]
    """From the project."""
    sides: Mapping[str, str]
    """The diff of each side, by whose it is."""


def merge_candidate(
    store: Store, head: str, candidate: str, task: str, prefer_task: bool
) -> str | Conflict:
    merged = merge(store, head, candidate, f"Merge {task}\n", prefer_theirs=prefer_task)
    if isinstance(merged, str):
        return merged
    base = store.merge_base(head, candidate)
    ours, theirs = (store.diff(base, end, merged) for end in (head, candidate))
    paths = tuple(map(store.layout.in_project, merged))
    return Conflict(paths, {"The run's": ours, f"{task}'s": theirs})


def merge(
    store: Store,
    ours: str,
    theirs: str,
    message: str,
    *,
    prefer_theirs: bool = False,
    settle: Callable[[str, Stages], str | list[str]] | None = None,
) -> str | list[str]:
    """The merged commit, or else the paths that conflict. `settle` may mend git's tree."""
    base = store.merge_base(ours, theirs)
    if base in (ours, theirs):
        return theirs if base == ours else ours
    done = store.git.attempt("merge-tree", "--write-tree", "-z", "--no-messages", ours, theirs)
    if done.returncode > 1 or not done.stdout:
        raise GitFailed(f"git merge-tree failed: {done.stderr.decode(errors='replace').strip()}")
    tree, *lines = done.stdout.decode(errors="surrogateescape").rstrip("\0").split("\0")
    stages: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for head, path in (line.split("\t", 1) for line in lines):
        mode, blob, stage = head.split()
        stages[path][stage] = mode, blob
    stages.update(_dropped_edits(store, base, ours, theirs))
    if stages and settle:
        if not isinstance(settled := settle(tree, stages), str):
            return settled
        tree = settled
    elif stages and not prefer_theirs:
        return sorted({SET_ASIDE.sub("", path) for path in stages})
    elif stages:
        taken = dict.fromkeys(stages, GONE)
        for path, sides in stages.items():
            if "3" in sides:
                taken[SET_ASIDE.sub("", path)] = _their_lines(store, sides)
        tree = store.tree_with(tree, taken)
    return store.commit(tree, _merged_modes(store, base, ours, theirs), message, ours, theirs)


def _dropped_edits(
    store: Store, base: str, ours: str, theirs: str
) -> Iterator[tuple[str, dict[str, Entry]]]:
    """Git reports no conflict where one side moves a file to where the other has copied it.

    It deletes the original, with any edit that the other side has made there.
    """
    for stage, editor, mover in (("2", ours, theirs), ("3", theirs, ours)):
        edits, others = store.differences(base, editor), store.differences(base, mover)
        gone = {path for path, (_, new) in others.items() if new[0] == ABSENT}
        edited = {path for path in gone & edits.keys() if edits[path][1][0] != ABSENT}
        for old, new in store.moves(base, mover).items() if edited else ():
            if old in edited and edits.get(new) == others[new]:
                yield old, {"1": edits[old][0], stage: edits[old][1]}


def _merged_modes(store: Store, base: str, ours: str, theirs: str) -> dict[str, int]:
    """A file that one side made private stays so where the other side moved it."""
    before, mine, other = map(store.modes, (base, ours, theirs))
    changed = {path for path, _ in before.items() ^ other.items()}
    modes = {path: mode for path, mode in mine.items() if path not in changed}
    modes |= {path: other[path] for path in changed if path in other}
    for side, mover in ((mine, theirs), (other, ours)):
        if chmodded := dict(side.items() - before.items()):
            moves = store.moves(base, mover).items()
            modes |= {new: chmodded[old] for old, new in moves if old in chmodded}
    return modes


def _their_lines(store: Store, sides: dict[str, Entry]) -> Entry:
    """Our side keeps the lines that theirs did not touch."""
    if len(sides) < 3 or not all(mode.startswith("100") for mode, _ in sides.values()):
        return sides["3"]
    done = merge_file(store, sides, "--theirs")
    return sides["3"] if done.returncode else (sides["3"][0], store.git.write_blob(done.stdout))


def merge_file(store: Store, sides: Mapping[str, Entry], *flags: str) -> CompletedProcess[bytes]:
    """Prints the merged lines. A stage that is lacking counts as empty."""
    with TemporaryDirectory() as folder:
        files = {stage: Path(folder, stage) for stage in "213"}
        for stage, file in files.items():
            file.write_bytes(store.git.read_blob(sides[stage][1]) if stage in sides else b"")
        return store.git.attempt("merge-file", "-p", *flags, *map(str, files.values()))
