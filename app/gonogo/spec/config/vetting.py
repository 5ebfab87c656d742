"""Decides whether a file that a project imports or links to may go to a model."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gonogo.spec.config import trust
from gonogo.spec.places import Places
from gonogo.spec.problems import LeftOut


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


@dataclass
class Vetting:
    places: Places
    is_closed: Callable[[Path], bool]
    """Whether the file is a secret, or a rule keeps it from agents."""
    left_out: list[LeftOut] = field(default_factory=list)
    waiting: list[trust.Power] = field(default_factory=list)

    def admits(self, path: Path, named_in: Path, folder: Path) -> bool:
        """`named_in` is one of the project's files, and `folder` the one that it speaks for.

        A file above the project may name what is below itself. Any other way out needs trust.
        """
        target = real(path)
        if self.is_closed(target):
            name = os.path.relpath(target, self.places.project)
            what = f"{name}: it may hold secrets, or a rule keeps it from agents"
            self.left_out.append(LeftOut(named_in, what, is_fault=True))
            return False
        if target.is_relative_to(self.places.project) or target.is_relative_to(folder):
            return True
        power = trust.power_of(named_in, "sends to the model", target)
        waiting = trust.untrusted(self.places, [power])
        self.waiting += waiting
        return not waiting
