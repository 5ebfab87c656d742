"""JMESPath expressions, and the `{{ expression }}` placeholders of missions."""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from gonogo.spec.base import Json

if TYPE_CHECKING:
    import jmespath

LITERALS = "Values are written as 'text', `2` and `true`."
_PLACEHOLDER = re.compile(r"\{\{(.+?)\}\}")


class ExpressionError(ValueError):
    pass


@cache
def _options() -> "jmespath.Options":
    import jmespath
    from jmespath.functions import Functions, signature

    class Extended(Functions):
        @signature({"types": ["array"]})
        def _func_unique(self, values: list[Any]) -> list[Any]:
            return list({json.dumps(value, sort_keys=True): value for value in values}.values())

        @signature({"types": []}, {"types": ["string"]})
        def _func_matches(self, value: object, pattern: str) -> bool:
            return value is not None and re.search(pattern, as_text(value)) is not None

    return jmespath.Options(custom_functions=Extended())


def evaluate(expression: str, scope: Json) -> Any:
    import jmespath

    try:
        return jmespath.search(expression.strip(), scope, _options())
    except (ValueError, TypeError, re.error) as error:
        raise ExpressionError(f"`{expression.strip()}` cannot be evaluated: {error}") from None


def holds(expression: str, scope: Json) -> bool:
    return bool(evaluate(expression, scope))


@lru_cache(1024)
def well_formed(expression: str) -> str:
    import jmespath

    def negates_too_little(node: Any) -> bool:
        children = [child for child in node["children"] if isinstance(child, dict)]
        is_step = node["type"] in ("subexpression", "projection", "filter_projection", "flatten")
        return (is_step and children[0]["type"] == "not_expression") or any(
            map(negates_too_little, children)
        )

    try:
        is_trap = negates_too_little(jmespath.compile(expression.strip()).parsed)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"`{expression.strip()}` is not JMESPath. {LITERALS}\n{error}") from None
    if is_trap:
        raise ValueError(f"in `{expression.strip()}`, !a.b would mean (!a).b. Write !(a.b).")
    return expression


def paths_read(expression: str) -> set[tuple[str, ...]]:
    """The dotted names that an expression reads from its scope, such as ("params", "mode")."""
    import jmespath

    def walk(node: Any) -> set[tuple[str, ...]]:
        children = [child for child in node["children"] if isinstance(child, dict)]
        match node["type"]:
            case "field":
                return {(node["value"],)}
            case "subexpression" if all(child["type"] == "field" for child in children[:2]):
                return {(children[0]["value"], children[1]["value"])}
            case "subexpression" | "pipe" | "projection" | "filter_projection" | "value_projection":
                # What follows is relative to the left side, not to the scope.
                return walk(children[0])
            case "expref":
                return set()
        return set().union(*map(walk, children))

    return walk(jmespath.compile(expression.strip()).parsed)


def placeholders(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def fill(template: str, scope: Json, quote: Callable[[str], str] = str) -> str:
    return _PLACEHOLDER.sub(lambda found: quote(as_text(evaluate(found[1], scope))), template)
