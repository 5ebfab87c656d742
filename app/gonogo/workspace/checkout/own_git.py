"""A checkout's own `.git`, which its commands may write.

It has the user's branches and tags, and their history without its secrets. It has no remote, hook
or stash, and none of their configuration, which can hold tokens and name programs.
"""

import json
import os
import re
import shutil
import zlib
from collections.abc import Collection
from pathlib import Path

from gonogo.workspace.checkout.inventory import Inventory
from gonogo.workspace.checkout.layout import read_if_there
from gonogo.workspace.files import make_way
from gonogo.workspace.git.command import Git, null_separated
from gonogo.workspace.git.history import list_objects, pack, secret_blobs, shared_history
from gonogo.workspace.git.store import UNCONVERTED, Store, make_git_folder

_WITHHELD = b"This file may hold secrets, so gonogo leaves it out.\n"
# Copies have other inodes than an index recorded, but the same size and time. A submodule's own
# git folder is absent. Its commits hold the user's uncommitted files, so no push may leave.
_CONFIG = """\
[core]
repositoryformatversion = 1
checkstat = minimal
trustctime = false
[extensions]
objectformat = {}
[diff]
ignoreSubmodules = all
[gc]
auto = 0
[user]
name = gonogo
email = gonogo@localhost
[url "a-checkout-of-gonogo-cannot-push::"]
pushInsteadOf =
"""


def make_own_git(tree: Path, store: Store, commit: str | None, inventory: Inventory) -> None:
    """At `commit`, or with none, at the user's HEAD and index."""
    git, real, folder = store.layout.git, store.layout.repository, tree / ".git"
    if not real:
        return
    branch, users_head = git.answer("symbolic-ref", "-q", "HEAD"), git.commit_of("HEAD")
    head = commit or users_head
    files: dict[str, str | bytes] = {
        "HEAD": f"ref: {branch}\n" if branch else f"{head}\n",
        "info/exclude": read_if_there(store.folder / "info/exclude"),
        "info/attributes": UNCONVERTED if commit else "",
    }
    make_git_folder(folder, files | ({branch: f"{head}\n"} if branch and head else {}))
    withheld = _lend_history(tree, store, commit, users_head, inventory)
    reset_git_settings(tree, store, object_stores(tree))
    own = store.git_in(tree).using(GIT_DIR=folder)
    _stand_in_for(withheld, own, folder)
    if not commit and (real.git_dir / "index").exists():
        for path in (real.git_dir / "index", *real.git_dir.glob("sharedindex.*")):
            shutil.copy2(path, folder)
        own.attempt("update-index", "--no-split-index")


def pass_over(secrets: Collection[str], tree: Path, store: Store) -> None:
    """A tracked secret is not in the checkout, and `git diff` would print it as a deletion."""
    if not secrets or not store.layout.repository:
        return
    own = store.git_in(tree).using(GIT_DIR=tree / ".git")
    if tracked := own.fields("--literal-pathspecs", "ls-files", "-z", "--", *secrets):
        own.attempt(
            "update-index", "--skip-worktree", "-z", "--stdin", stdin=null_separated(tracked)
        )


def _lend_history(
    tree: Path, store: Store, commit: str | None, users_head: str | None, inventory: Inventory
) -> set[str]:
    """Returns the blobs that are left out."""
    layout, protected, folder = store.layout, inventory.protected, tree / ".git"
    stores = (store.folder / "objects", *layout.object_stores())
    git = layout.git.using(
        GIT_ALTERNATE_OBJECT_DIRECTORIES=":".join(
            json.dumps(str(each), ensure_ascii=False) for each in stores
        ),
        GIT_NO_REPLACE_OBJECTS="1",
        GIT_NO_LAZY_FETCH="1",
    )
    # The run's own commits come on top of one of the user's.
    own, roots = [commit or ""], {users_head or ""}
    for each in filter(None, own):
        if (parents := store.parents_of(each)) is not None:
            own += [parent for parent in parents if parent not in own]
        else:
            roots.add(each)
    roots.discard("")
    objects, history = shared_history(git, layout, protected, roots, tree.parent)
    known = [f"^{root}{part}" for root in roots for part in ("", "^{tree}")]
    tips = [commit] if commit else []
    flags = () if commit else ("--indexed-objects",)
    is_staged = not commit and git.answer("diff-index", "--cached", "--quiet", "HEAD") is None
    has_more = is_staged or (commit and commit not in roots)
    listed = list_objects(git, [*tips, *known], *flags) if has_more else {}
    withheld = (
        secret_blobs(store.recalling_git, layout, protected, listed, tips) if listed else set()
    )
    withheld |= {oid for oid, path in listed.items() if path in inventory.secrets and not commit}
    # The run's objects hold what the run may see, which is more than an agent with deny rules may.
    lenders = [objects, *([stores[0]] if commit and not inventory.has_own_rules else [])]
    lent = {o for o in listed for each in lenders[1:] if (each / o[:2] / o[2:]).exists()}
    pack(git, listed.keys() - withheld - lent, folder / "objects")
    (folder / "packed-refs").write_bytes(os.fsencode("".join(f"{r}\n" for r in history.refs)))
    if history.shallow:
        (folder / "shallow").write_text("".join(f"{each}\n" for each in history.shallow))
    _lenders_file(tree).write_bytes(null_separated(map(str, lenders)))
    # A run may have put an old secret's very content into a plain file.
    return (withheld | set(history.withheld)) - (listed.keys() - withheld)


def _stand_in_for(withheld: Collection[str], own: Git, folder: Path) -> None:
    """Git reads a note for each. An object must exist before it can be replaced."""
    if withheld:
        note = own.write_blob(_WITHHELD)
        loose = zlib.compress(b"blob %d\0%s" % (len(_WITHHELD), _WITHHELD))
        with (folder / "packed-refs").open("a") as refs:
            for blob in withheld:
                make_way(folder, f"objects/{blob[:2]}/{blob[2:]}").write_bytes(loose)
                refs.write(f"{note} refs/replace/{blob}\n")


def reset_git_settings(tree: Path, store: Store, objects: Collection[Path]) -> None:
    """Also done before a command leaves the sandbox, where git would obey what a task put here."""
    if not store.layout.repository:
        return
    config = _CONFIG.format(store.object_format)
    for key, value in store.layout.harmless_settings:
        text = " ".join(value.replace("\\", "").replace('"', "").split()) or "true"
        config += '[{}]\n{} = "{}"\n'.format(*key.split("."), text)
    # What .gitmodules says of a submodule wins over the general setting.
    modules = read_if_there(store.layout.top / ".gitmodules").decode(errors="replace")
    config += "".join(
        f"{name}\nignore = all\n" for name in re.findall(r'\[submodule ".+"\]', modules)
    )
    for name in ("hooks", "commondir"):
        make_way(tree, f".git/{name}")
    make_way(tree, ".git/config").write_text(config, errors="surrogateescape")
    lenders = "".join(f"{path}\n" for path in objects)
    make_way(tree, ".git/objects/info/alternates").write_text(lenders, errors="surrogateescape")


def _lenders_file(tree: Path) -> Path:
    """Where no command can write it."""
    return tree.parents[1] / "objects.list"


def object_stores(tree: Path) -> list[Path]:
    """What a checkout's git reads, and so what its sandbox must show."""
    listed = os.fsdecode(read_if_there(_lenders_file(tree))).split("\0")[:-1]
    return [*filter(Path.is_dir, map(Path, listed))]
