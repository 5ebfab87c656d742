"""What models write in place of what was asked for, where the meaning is plain."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from gonogo.spec.base import Json

CALLS_NOT_PARSED = (
    "The server is not parsing tool calls. Start llama.cpp with --jinja, or vLLM with "
    "--enable-auto-tool-choice and --tool-call-parser, or choose a model whose template has tools."
)

_MOST_INDIRECTIONS = 8
_THOUGHT = re.compile(
    r"(\s*<(think|thinking|thought)>)(.*?)(</\2>\s*|\Z)"
    # Some chat templates open the tag themselves, so that the reply only closes it.
    r"|()()((?:(?!<think>|```).)*?\n)(</think>(?:\n\s*|\Z))",
    re.DOTALL,
)
# How each line of models opens a call, as a server that does not parse it passes it on.
_CALL_OPENINGS = (
    r"<[|｜]?(?:\w+[:｜])?(?:tool[_▁]?(?:call|use|code)|function|invoke|python_tag)"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|```tool_(?:call|code)|\bto=functions\."
)
_JSON_TYPES = {
    dict: {"object"},
    list: {"array"},
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    type(None): {"null"},
}


def split_thought(text: str) -> tuple[str, str, str, str] | None:
    """The opening tag, the thinking, the closing tag and the rest, which add up to `text`."""
    found = _THOUGHT.match(text) if "think" in text or "<thought>" in text else None
    if not found:
        return None
    opening, _, thought, closing = (group for group in found.groups() if group is not None)
    return opening, thought, closing, text[found.end() :]


def writes_call_as_text(text: str, tool_names: Iterable[str]) -> bool:
    name = "|".join(map(re.escape, tool_names))
    shapes = (
        rf"(?:{_CALL_OPENINGS}).{{0,200}}?(?<![a-z])(?:{name})\b",
        rf"^[ \t]*(?:{_CALL_OPENINGS})(?:s?[|｜]?>|=|\b)",
        rf'"(?:name|tool)"\s*:\s*"(?:{name})"\s*,\s*"(?:arguments|parameters|args|input)"',
        rf'^[ \t]*<(?:{name})>|\A\W*(?:{name})\s*\(\s*(?:\w+\s*=|[{{"])',
    )
    return any(re.search(shape, text, re.DOTALL | re.MULTILINE) for shape in shapes)


def mend_arguments(arguments: str, schema: Json) -> str:
    """Unwraps JSON that was sent as a string, and drops a null that stands for "not given".

    Only what the schema would refuse is changed.
    """
    # An MCP server's schema can be malformed too.
    with suppress(ValueError, RecursionError, TypeError, AttributeError):
        given = json.loads(arguments)
        if (mended := _mended(given, schema, schema)) != given:
            return json.dumps(mended)
    return arguments


def _mended(value: object, schema: object, root: Json) -> object:
    options = list(_options(schema, root))
    if isinstance(value, str) and not _fitting(value, options):
        with suppress(ValueError):
            if _fitting(unwrapped := json.loads(value), options):
                value = unwrapped
    if not isinstance(value, dict | list) or len(fitting := _fitting(value, options)) != 1:
        return value
    if isinstance(value, list):
        return [_mended(item, fitting[0].get("items"), root) for item in value]
    fields, required = fitting[0].get("properties") or {}, fitting[0].get("required") or ()
    return {
        name: _mended(item, fields.get(name), root)
        for name, item in value.items()
        if item is not None or name in required or _fitting(None, _options(fields.get(name), root))
    }


def _options(schema: object, root: Json, depth: int = 0) -> Iterator[Json]:
    """The alternatives that a schema allows, with references followed."""
    if not isinstance(schema, dict) or depth > _MOST_INDIRECTIONS:
        yield {}
    elif isinstance(reference := schema.get("$ref"), str):
        target: object = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        yield from _options(target, root, depth + 1)
    elif "type" not in schema and (choices := schema.get("anyOf") or schema.get("oneOf")):
        for choice in choices:
            yield from _options(choice, root, depth + 1)
    else:
        yield schema


def _fitting(value: object, options: Iterable[Json]) -> list[Json]:
    def fits(option: Json) -> bool:
        if value is None and option.get("nullable"):
            return True
        if not (kind := option.get("type")):
            return value in option.get("enum", [value])
        return not _JSON_TYPES[type(value)].isdisjoint(kind if isinstance(kind, list) else [kind])

    return list(filter(fits, options))
