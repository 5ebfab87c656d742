"""The JSON Schemas of `inputs` and `output`, and their shorthand."""

import re

from gonogo.spec.base import Json

_TYPES = ("string", "integer", "number", "boolean", "object", "array")
_KEYWORD = re.compile(
    r"title|description|default|examples|enum|const|format|pattern|required|items|contains|"
    r"multipleOf|(min|max)[A-Zi]\w+|exclusive\w+|\w+(Items|Properties)"
)
_SCHEMA_KEYS = {"$schema", "$ref", "anyOf", "oneOf", "allOf"}


def expand(shape: object) -> Json:
    """`{title: string, "tags?": [string], size: "small | large (a note)"}` as JSON Schema."""
    match shape:
        case dict() if _is_schema(shape):
            return _valid_schema(shape)
        case dict():
            names = [str(key) for key in shape]
            fields = zip(names, shape.values(), strict=True)
            return {
                "type": "object",
                "properties": {name.removesuffix("?"): expand(value) for name, value in fields},
                "required": [name for name in names if not name.endswith("?")],
            }
        case [item]:
            return {"type": "array", "items": expand(item)}
        case str():
            kind, _, note = (part.strip() for part in shape.partition("("))
            described = {"description": note.removesuffix(")")} if note else {}
            if kind in _TYPES:
                return {"type": kind, **described}
            if "|" in kind:
                choices = [choice.strip() for choice in kind.split("|")]
                return {"type": "string", "enum": choices, **described}
    raise ValueError(
        f"{shape!r:.60} is not a type. Write one of {', '.join(_TYPES)}, "
        '"a | b" for a choice, [type] for a list, or a JSON Schema.'
    )


def _is_schema(shape: Json) -> bool:
    if _SCHEMA_KEYS & shape.keys():
        return True
    kinds = shape.get("type")
    if not all(
        kind in (*_TYPES, "null") for kind in (kinds if isinstance(kinds, list) else [kinds])
    ):
        return False
    # `{type: string, title: string}` is shorthand with a field that is called "type".
    others = {key: value for key, value in shape.items() if key != "type"}
    if kinds == "object" and isinstance(others.get("properties"), dict):
        return True
    return all(_KEYWORD.fullmatch(key) and value not in _TYPES for key, value in others.items())


def _valid_schema(schema: Json) -> Json:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(
            f"is not valid JSON Schema at {error.json_path}: {error.message}"
        ) from None
    return schema


def mismatches(value: object, schema: Json, name: str) -> list[str]:
    """How a value departs from a schema, in words that its author can act on."""
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry keeps a "$ref" from fetching an address.
    validator = Draft202012Validator(schema, registry=Registry())
    try:
        errors = list(validator.iter_errors(value))
    except Unresolvable as error:
        return [f"{name}: its schema refers to {error.ref}, which is not part of it"]
    return [f"{name}{error.json_path[1:]}: {error.message:.300}" for error in errors[:10]]
