"""What the user wrote before, kept between sittings."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gonogo.journal.redaction import masked, scrubber
from gonogo.spec.secret_names import names_a_secret

MOST_ENTRIES = 200


class Draft(NamedTuple):
    text: str
    mentions: dict[str, str]
    """The words in the text that attach a file, and the path of each."""


class History:
    """One kind of text. It is a convenience, so a file that cannot be used stops nothing."""

    def __init__(self, data: Path, kind: str) -> None:
        self._path = data / "history" / f"{kind}.jsonl"

    def drafts(self) -> list[Draft]:
        """Oldest first."""
        found = []
        with suppress(OSError):
            for row in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    found.append(Draft(**json.loads(row)))
        return found

    def add(self, draft: Draft, secret_env: Iterable[str]) -> None:
        scrub = scrubber([*filter(names_a_secret, os.environ), *secret_env])
        draft = draft._replace(text=masked(scrub(draft.text)))
        if (earlier := self.drafts())[-1:] == [draft]:
            return
        kept = [*(each for each in earlier if each.text != draft.text), draft]
        rows = (json.dumps(each._asdict()) + "\n" for each in kept[-MOST_ENTRIES:])
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            unfinished = self._path.with_suffix(f".{os.getpid()}")
            unfinished.write_text("".join(rows))
            unfinished.replace(self._path)
