"""`--param` values, read as the type that the mission's default has."""

import json
from typing import TYPE_CHECKING, Any

from gonogo.spec.problems import BadInput, suggestion

if TYPE_CHECKING:
    from gonogo.spec.base import Json
    from gonogo.spec.mission.tasks import Mission

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def settle_params(mission: "Mission", given: "Json") -> "Json":
    params = dict(mission.params)
    for name, value in given.items():
        if name not in params:
            message = f'--param: {mission.name} has no param "{name}". {suggestion(name, params)}'
            raise BadInput(message, mission.path)
        params[name] = _like(params[name], value, name) if isinstance(value, str) else value
    for name, choices in mission.choices.items():
        if params.get(name) not in choices:
            value = str(params.get(name))
            raise BadInput(f'--param {name}: not "{value}". {suggestion(value, choices)}')
    return params


def _like(default: object, text: str, name: str) -> Any:
    try:
        match default:
            case bool():
                return BOOLEANS[text.lower()]
            case int() | float():
                return type(default)(text)
            case list() if not text.lstrip().startswith("["):
                return [part.strip() for part in text.split(",") if part.strip()]
            case list() | dict():
                return type(default)(json.loads(text))
    except (KeyError, ValueError, TypeError):
        example = json.dumps(default)
        raise BadInput(f'--param {name}: "{text}" should be a value like {example}.') from None
    return text


def example_of(schema: "Json") -> object:
    """An empty value of an input's type, so that an agent's inputs can be given as params."""
    empty = {"boolean": False, "integer": 0, "number": 0.0, "array": [], "object": {}}
    return empty.get(str(schema.get("type")), "")
