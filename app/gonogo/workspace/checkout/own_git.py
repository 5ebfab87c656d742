"""A checkout's own `.git`, which its commands may write.

It borrows the objects, and has the user's branches and tags. It has no remote, hook or stash, and
none of their configuration, which can hold tokens and name programs.
"""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from gonogo.workspace.checkout.layout import read_if_there
from gonogo.workspace.files import make_way
from gonogo.workspace.git.command import null_separated
from gonogo.workspace.git.store import UNCONVERTED, Store, make_git_folder

_KEPT_SETTINGS = (
    r"^(core\.(autocrlf|eol|filemode|ignorecase|precomposeunicode)|user\.(name|email))$"
)
_KEPT_REF = re.compile(r"\S+ refs/(heads|tags|remotes)/(?!gonogo/)")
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


def make_own_git(tree: Path, store: Store, commit: str | None, secrets: Collection[str]) -> None:
    """At `commit`, or with none, at the user's HEAD and index."""
    git, real, folder = store.layout.git, store.layout.repository, tree / ".git"
    if not real:
        return
    branch, head = git.answer("symbolic-ref", "-q", "HEAD"), commit or git.commit_of("HEAD")
    files: dict[str, str | bytes] = {
        "HEAD": f"ref: {branch}\n" if branch else f"{head}\n",
        "packed-refs": "".join(
            f"{line}\n"
            for line in (git.answer("show-ref") or "").split("\n")
            if _KEPT_REF.match(line)
        ),
        "shallow": read_if_there(real.common_dir / "shallow"),
        "info/exclude": read_if_there(store.folder / "info/exclude"),
        "info/attributes": UNCONVERTED if commit else "",
    }
    make_git_folder(folder, files | ({branch: f"{head}\n"} if branch and head else {}))
    reset_git_settings(tree, store, object_stores(store))
    own = store.git_in(tree).using(GIT_DIR=folder)
    if not commit and (real.git_dir / "index").exists():
        for path in (real.git_dir / "index", *real.git_dir.glob("sharedindex.*")):
            shutil.copy2(path, folder)
        own.attempt("update-index", "--no-split-index")
    # A tracked secret is not in the checkout, and `git diff` would print it as a deletion.
    if secrets and (tracked := own.fields("--literal-pathspecs", "ls-files", "-z", "--", *secrets)):
        own.attempt(
            "update-index", "--skip-worktree", "-z", "--stdin", stdin=null_separated(tracked)
        )


def reset_git_settings(tree: Path, store: Store, objects: Collection[Path]) -> None:
    """Also done before a command leaves the sandbox, where git would obey what a task put here."""
    git, config = store.layout.git, _CONFIG.format(store.object_format)
    if not store.layout.repository:
        return
    for setting in (git.answer("config", "-z", "--get-regexp", _KEPT_SETTINGS) or "").split("\0")[
        :-1
    ]:
        key, _, value = setting.partition("\n")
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


def object_stores(store: Store) -> list[Path]:
    """What a checkout's git reads, and so what its sandbox must show."""
    return [store.folder / "objects", *store.layout.object_stores()]
