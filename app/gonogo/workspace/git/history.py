"""The history that a checkout's git may read: the user's, without their secrets.

Their own objects are never shown, since those hold every stash, whatever was once staged, and each
secret that was ever committed. A project has a folder of objects that were checked instead. It is
made of hard links where it can be, and serves every task until a branch or a rule changes.
"""

import fcntl
import json
import os
import re
import subprocess
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from gonogo.workspace import credentials
from gonogo.workspace.checkout.inventory import is_closed
from gonogo.workspace.checkout.layout import Layout, read_if_there
from gonogo.workspace.files import digest, entries_of, remove_tree
from gonogo.workspace.git.command import Git, line_separated
from gonogo.workspace.git.store import Store
from gonogo.workspace.protected import Protected

PATIENCE_S = 5.0
"""For each try but the last, which takes only the commits that tasks start from."""
_DEPTHS = (20_000, 300)
_MOST_LOOSE = 2_000
_RULES = Path(credentials.__file__)
_KEPT_REF = re.compile(r"\S+ refs/(heads|tags|remotes)/(?!gonogo/)")


@dataclass(frozen=True)
class History:
    refs: list[str] = field(default_factory=list)
    """Lines of `packed-refs`."""
    shallow: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    """The blobs that it lacks."""


def shared_history(
    git: Git, layout: Layout, protected: Protected, roots: Collection[str], user: Path
) -> tuple[Path, History]:
    """Its objects stay for as long as the folder `user` does. `roots` are commits it must have."""
    refs = [*filter(_KEPT_REF.match, (git.answer("show-ref", "-d") or "").split("\n"))]
    cut = layout.history_ends()
    keyed = sorted(protected.files_with_keys)
    rules = (protected.denied, protected.seeded, keyed, layout.prefix, read_if_there(_RULES))
    project = protected.places.data / "git-history" / digest(bytes(layout.top))[:16]
    folder = project / digest(repr((refs, sorted(roots), cut, rules)).encode())[:16]
    with _held(project):
        if not (record := folder / "history.json").exists():
            for depth in (*_DEPTHS, 0):
                remove_tree(folder)
                timed = replace(git, deadline=time.monotonic() + PATIENCE_S if depth else None)
                with suppress(subprocess.TimeoutExpired):
                    made = _gather(timed, layout, protected, refs, roots, depth, folder / "objects")
                    break
            made.shallow.extend(cut)
            (folder / "users").mkdir()
            (folder / "draft").write_text(json.dumps(asdict(made)))
            (folder / "draft").rename(record)
        with suppress(FileExistsError):
            (folder / "users" / digest(bytes(user))[:16]).symlink_to(user)
        return folder / "objects", History(**json.loads(record.read_text()))


def drop_unused_histories(data: Path) -> None:
    for project in data.glob("git-history/*/"):
        with _held(project):
            pass


@contextmanager
def _held(project: Path) -> Iterator[None]:
    """Afterwards, what no checkout uses is removed."""
    project.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (project / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
        for other in project.iterdir():
            users = entries_of(other / "users").values()
            if other.is_dir() and not any(each.is_dir() for each in users):
                (other / "history.json").unlink(missing_ok=True)
                remove_tree(other)


def _gather(
    git: Git,
    layout: Layout,
    protected: Protected,
    refs: list[str],
    roots: Collection[str],
    depth: int,
    objects: Path,
) -> History:
    """The newest `depth` commits: of all branches if that is all there are, or else of `roots`."""
    (objects / "pack").mkdir(parents=True)

    def walk(tips: Iterable[str]) -> list[list[str]]:
        flags = ("--parents", f"--max-count={depth}", "--stdin")
        lines = git.text("rev-list", *flags, stdin=line_separated(tips)).splitlines()
        return [line.split() for line in lines]

    walked = walk([*roots, *(line.split()[0] for line in refs)])
    walked = walked if len(walked) < depth else walk(roots)
    parents = {root: ["unknown"] for root in roots} | {each[0]: each[1:] for each in walked}
    # A tag's own line comes first, and then one for what it points to.
    named = {name: oid for oid, name in (line.split(" ", 1) for line in refs)}
    kept = {
        name: oid
        for name, oid in named.items()
        if not name.endswith("^{}") and named.get(f"{name}^{{}}", oid) in parents
    }
    listed = list_objects(git, [*parents, *kept.values()], "--no-walk")
    withheld = secret_blobs(git, layout, protected, listed, roots)
    wanted = listed.keys() - withheld
    pack(git, wanted - _link(git, layout, wanted, objects), objects)
    return History(
        [f"{oid} {name}" for name, oid in kept.items()],
        [commit for commit, before in parents.items() if not parents.keys() >= set(before)],
        sorted(withheld),
    )


def list_objects(git: Git, revisions: Iterable[str], *flags: str) -> dict[str, str]:
    """Each with one of its paths. What a partial clone lacks is not fetched."""
    flags = ("--objects", "--missing=allow-any", *flags, "--stdin")
    lines = git.text("rev-list", *flags, stdin=line_separated(revisions)).split("\n")
    return {oid: path for oid, _, path in (line.partition(" ") for line in lines) if oid}


def secret_blobs(
    git: Git, layout: Layout, protected: Protected, listed: dict[str, str], tips: Collection[str]
) -> set[str]:
    """Of those listed. What a tip has under a plain path is no secret under another."""

    def is_doubtful(path: str) -> bool:
        return bool(path) and is_suspect(path, layout, protected) is not False

    suspects = {(oid, path) for oid, path in listed.items() if is_doubtful(path)}
    # A blob is listed once, perhaps under a name that it has since lost.
    now = git.files_of(tips)
    suspects |= {(o, p) for o, p in now if o in listed and listed[o] != p and is_doubtful(p)}
    found = secrets_among(git, layout, protected, suspects)
    blobs = {oid for oid, _ in found}
    return blobs - {oid for oid, _ in now - found if oid in blobs}


def secrets_committed(store: Store, protected: Protected, trees: Iterable[str]) -> set[str]:
    layout, files = store.layout, store.git.files_of(trees)
    doubtful = [each for each in files if is_suspect(each[1], layout, protected) is not False]
    return {path for _, path in secrets_among(store.git, layout, protected, doubtful)}


def is_suspect(path: str, layout: Layout, protected: Protected) -> bool | None:
    """Whether a committed file is secret; None if that depends on its content."""
    folder, _, name = path.rpartition("/")
    if is_closed(path, layout, protected):
        return True
    if ("/." in path or path[0] == ".") and any(map(credentials.is_secret_name, folder.split("/"))):
        return True
    if credentials.is_ordinary(name):
        return False
    is_named = credentials.is_credential_name(path)
    if not is_named and not credentials.may_hold_credentials(path):
        return False
    # A fixture that has since been deleted may have been a mistake.
    is_fixture = credentials.is_for_tests(path) and (layout.top / path).exists()
    if is_fixture or protected.is_seeded(path.removeprefix(layout.prefix)):
        return False
    return is_named or None


def secrets_among(
    git: Git, layout: Layout, protected: Protected, files: Collection[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Of pairs of an object and a path for which `is_suspect` does not say no."""
    sizes = git.blob_sizes({oid for oid, _ in files})
    blobs = [(oid, path) for oid, path in files if sizes.get(oid)]
    found = {each for each in blobs if is_suspect(each[1], layout, protected)}
    unsure = sorted(e for e in blobs if e not in found and sizes[e[0]] <= credentials.MAX_BYTES)
    read = zip(unsure, git.read_blobs([oid for oid, _ in unsure]), strict=True)
    return found | {each for each, text in read if credentials.holds_credentials(each[1], text)}


def _link(git: Git, layout: Layout, wanted: set[str], objects: Path) -> set[str]:
    """Links each file of the user's that holds only wanted objects, and returns those."""
    linked: set[str] = set()
    for store in layout.object_stores():
        for index in store.glob("pack/*.idx"):
            # Another disk, or a `git gc` that has just removed it.
            with suppress(OSError):
                if index.stat().st_size > 2000 + 60 * len(wanted):
                    continue
                rows = git.text("show-index", stdin=index.read_bytes()).split()
                if wanted.issuperset(inside := rows[1::3]):
                    for file in (index.with_suffix(".pack"), index):
                        os.link(file, objects / "pack" / file.name)
                    linked.update(inside)
        for folder in store.glob("??") if len(wanted) - len(linked) > _MOST_LOOSE else ():
            with suppress(OSError):
                (objects / (start := folder.name)).mkdir(exist_ok=True)
                for name in os.listdir(folder):
                    if start + name in wanted:
                        os.link(f"{folder}/{name}", f"{objects}/{start}/{name}")
                        linked.add(start + name)
    return linked


def pack(git: Git, wanted: Collection[str], objects: Path) -> None:
    if wanted:
        # Git drafts a pack among the objects that it writes to, which must not be the user's.
        git = git.using(GIT_OBJECT_DIRECTORY=objects)
        flags = ("-q", "--window=1", "--compression=1", f"{objects}/pack/pack")
        git.output("pack-objects", *flags, stdin=line_separated(wanted))
