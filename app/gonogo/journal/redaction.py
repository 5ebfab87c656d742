"""Keeps keys out of the journal, even where a file or an error message holds one."""

import os
from collections.abc import Callable, Iterable

# Shorter values are placeholders such as "none", which ordinary text holds too.
MIN_KEY_CHARS = 12


def scrubber(secret_env: Iterable[str]) -> Callable[[str], str]:
    values = {os.environ.get(name, "").strip(): name for name in secret_env}
    keys = {value: name for value, name in values.items() if len(value) >= MIN_KEY_CHARS}

    def scrub(text: str) -> str:
        for value, name in keys.items():
            text = text.replace(value, f"[{name}]")
        return text

    return scrub
