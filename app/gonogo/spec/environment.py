"""Reads a key from the environment, even once it has been taken out of there."""

import os
import re
from collections.abc import Iterable

_withheld: dict[str, str] = {}


def read_key(variable: str | None) -> str:
    return os.environ.get(variable, _withheld.get(variable, "")).strip() if variable else ""


def read_token(variable: str) -> str | None:
    """None unless a header can hold it: an HTTP library would quote any other in its error."""
    token = read_key(variable)
    return token if re.fullmatch(r"[!-~]+", token) else None


def withhold(variables: Iterable[str]) -> None:
    """Takes them out of the environment, where a library would find them. A family still can."""
    _withheld.update({name: os.environ.pop(name) for name in variables if name in os.environ})
