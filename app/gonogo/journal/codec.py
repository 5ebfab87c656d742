"""Events and commands as a stored name and a JSON payload."""

import json
import re
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from gonogo.journal.controls import Command
from gonogo.journal.events import Event

REPLACED = "\N{REPLACEMENT CHARACTER}"
_TYPES: dict[str, type] = {kind.__name__: kind for kind in get_args(Event) + get_args(Command)}


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(_TYPES[name])


def encode(value: Event | Command) -> tuple[str, str]:
    name = type(value).__name__
    adapter = _adapter(name)
    try:
        return name, adapter.dump_json(value, by_alias=True).decode()
    except PydanticSerializationError:
        # A lone surrogate, from a model or a file name, has no UTF-8 form.
        plain = json.dumps(
            adapter.dump_python(value, by_alias=True), ensure_ascii=False, default=str
        )
        return name, re.sub(r"[\ud800-\udfff]", REPLACED, plain)


def decode(name: str, payload: str) -> Any:
    return _adapter(name).validator.validate_json(payload)
