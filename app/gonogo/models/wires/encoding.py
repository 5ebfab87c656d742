"""JSON to and from a provider."""

import json
from typing import Any

from pydantic_core import PydanticSerializationError, from_json, to_json

from gonogo.spec.base import Json


def encode(value: object) -> bytes:
    try:
        return to_json(value)
    except PydanticSerializationError:
        # Half a surrogate pair, as in an undecodable file name: providers refuse even its escape.
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def decode(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError:
        # Local servers split characters between chunks, which must not cost the whole reply.
        return from_json(encode(json.loads(data.decode(errors="replace"))))


def json_object(text: str) -> Json | None:
    try:
        value = from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError):
        return None
    return value if isinstance(value, dict) else None
