"""Lets a reader run a command in another agent's checkout, and leave its work as it was."""

import os

from gonogo.workspace.checkout.checkout import Checkout, Difference
from gonogo.workspace.files import are_same, copy_file, file_in, make_way, remove_tree


class Borrowed:
    """The changes that were under way before the command. Its methods block."""

    def __init__(self, checkout: Checkout | None) -> None:
        self._before = _changes(checkout) if checkout else {}
        if checkout:
            remove_tree(checkout.folder / "borrowed")
            for path, each in self._before.items():
                if each.new:
                    copy_file(each.new, checkout.folder / "borrowed" / path)

    def give_back(self, checkout: Checkout) -> dict[str, int]:
        """New files stay, as scratch. Returns each with its time of change."""
        own = [each for path, each in _changes(checkout).items() if path not in self._before]
        checkout.revert([each for each in own if each.old])
        for path in self._before:
            held, now = file_in(checkout.folder / "borrowed", path), file_in(checkout.tree, path)
            if held and not are_same(held, now):
                copy_file(held, make_way(checkout.tree, path))
            elif now and not held:
                now.unlink()
        return {each.path: each.changed_ns for each in own if not each.old}


def _changes(checkout: Checkout) -> dict[str, Difference]:
    """By paths from the top, without by-products."""
    prefix = checkout.store.layout.prefix
    found = (each for each in checkout.differences() if not each.is_ignored)
    return {os.path.normpath(prefix + each.path): each for each in found}
