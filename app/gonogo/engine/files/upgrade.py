"""Takes over the work of a task that release 0.1 left in a git worktree."""

import json
from collections.abc import Collection
from pathlib import Path

from gonogo.workspace.checkout.checkout import Checkout
from gonogo.workspace.files import copy_file, file_in, make_way, remove_tree, task_folder


def _worktree(scratch: Path, name: str) -> Path:
    return scratch / "trees" / f"{scratch.name}-{task_folder(scratch, name).name}"


def start_of(scratch: Path, name: str) -> str | None:
    record = Path(f"{_worktree(scratch, name)}.json")
    return str(json.loads(record.read_bytes())["start"]) if record.exists() else None


def adopt(checkout: Checkout, name: str, written: Collection[str]) -> None:
    scratch, layout = checkout.store.folder.parent, checkout.store.layout
    if not start_of(scratch, name) or not layout.repository:
        return
    old = _worktree(scratch, name)
    for path in (layout.prefix + each for each in written):
        if file := file_in(old, path):
            copy_file(file, make_way(checkout.tree, path))
        elif file := file_in(checkout.tree, path):
            file.unlink()
    checkout.agree(written, is_with_user=False)
    Path(f"{old}.json").unlink()
    remove_tree(layout.repository.common_dir / "worktrees" / old.name)
    remove_tree(old)
