"""YAML as data with line numbers, and without the features that surprise or explode."""

from pathlib import Path
from typing import Any

import yaml

from gonogo.spec.base import MAX_NESTING
from gonogo.spec.parse.source import Place
from gonogo.spec.problems import BadInput

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_AS_TEXT = ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:binary")


def parse_yaml(text: str, path: Path, first_line: int = 1) -> tuple[Any, dict[Place, int]]:
    """Returns the data, and the line on which each key and list item stands."""
    lines: dict[Place, int] = {}

    def refuse(message: str, mark: Any) -> BadInput:
        return BadInput(message, path, first_line + (mark.line if mark else 0))

    def build(node: yaml.Node, place: Place) -> Any:
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                lines[(*place, index)] = first_line + item.start_mark.line
            return [build(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            mapping = {}
            for key, value in node.value:
                # Keys are always text: "on" and "no" are field names, not booleans.
                if not isinstance(key.value, str) or key.value in mapping:
                    raise refuse(
                        f"the key {key.value!r:.60} is repeated or is no name.", key.start_mark
                    )
                lines[(*place, key.value)] = first_line + key.start_mark.line
                mapping[key.value] = build(value, (*place, key.value))
            return mapping
        return node.value if node.tag in _AS_TEXT else loader.construct_object(node)

    try:
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise refuse("is nested too deeply to read. Flatten it.", event.start_mark)
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                message = "YAML tags and aliases are not read. Write the value out, or quote it."
                raise refuse(message, event.start_mark)
        loader = _Loader(text)
        root = loader.get_single_node()
        return (root and build(root, ())), lines
    except (yaml.YAMLError, ValueError) as error:
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        advice = 'Indent with spaces, and put text that holds ": " or starts with "*" in quotes.'
        mark = getattr(error, "problem_mark", None)
        raise refuse(f"is not valid YAML: {problem}. {advice}", mark) from None
