"""Schemas that others wrote, in a form that every provider takes. One refusal fails every turn."""

from typing import Any

from gonogo.spec.base import Json

COMBINERS = ("oneOf", "anyOf", "allOf")
_NAMED = ("properties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", *COMBINERS)


def with_items(schema: Any) -> Any:
    """OpenAI refuses a list that does not say what it holds."""
    if isinstance(schema, list):
        return [with_items(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kind = schema.get("type")
    is_list = kind == "array" or (isinstance(kind, list) and "array" in kind)
    mended = schema | {key: with_items(schema[key]) for key in _NESTED if key in schema}
    for key in _NAMED:
        if isinstance(schema.get(key), dict):
            mended[key] = {name: with_items(each) for name, each in schema[key].items()}
    return {"items": {}} | mended if is_list else mended


def one_object(schema: Json) -> Json:
    """A choice at the top is refused, so this offers the properties of all its options."""
    properties: Json = {}
    for option in (*(each for key in COMBINERS for each in schema.get(key, ())), schema):
        if isinstance(option, dict):
            properties |= option.get("properties") or {}
    kept = {key: value for key, value in schema.items() if key not in (*COMBINERS, "$schema")}
    return kept | {"type": "object", "properties": properties}
