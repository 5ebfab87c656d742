"""A contract's `output_template`: its output as Markdown, for a person to read."""

import math
from functools import cache
from typing import TYPE_CHECKING

from gonogo.spec.base import Json

if TYPE_CHECKING:
    from jinja2 import Environment, Template


@cache
def _environment() -> "Environment":
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    # A contract may come with a project that nobody has trusted.
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    environment.globals.clear()
    # Jinja works constants out as it parses, and `9 ** 9 ** 9` would never end.
    environment.intercepted_binops = frozenset(["*", "**"])
    environment.binop_table |= {"*": _product, "**": math.pow}
    return environment


def _product(left: float, right: float) -> float:
    return float(left) * float(right)


@cache
def _compiled(template: str) -> "Template":
    return _environment().from_string(template)


@cache
def fields_read(template: str) -> set[str]:
    """Raises ValueError for text that is no template."""
    from jinja2 import TemplateSyntaxError, meta

    try:
        return meta.find_undeclared_variables(_environment().parse(template))
    except TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno} of it is not Jinja: {error.message}") from None


def rendered(template: str, output: Json) -> tuple[str, object]:
    """The text, and what of the output it leaves out. A template that fails leaves out all."""
    try:
        text = _compiled(template).render(output).strip()
    except Exception:
        return "", output
    words, read = " ".join(text.split()), fields_read(template)
    rest = {key: _missing(each, words) if key in read else each for key, each in output.items()}
    return text, {key: each for key, each in rest.items() if each not in _EMPTY}


_EMPTY: tuple[object, ...] = (None, "", [], {})


def _missing(value: object, words: str) -> object:
    if isinstance(value, dict):
        entries = ((key, _missing(each, words)) for key, each in value.items())
        return {key: each for key, each in entries if each not in _EMPTY}
    if isinstance(value, list):
        return [each for each in (_missing(item, words) for item in value) if each not in _EMPTY]
    return value if isinstance(value, str) and " ".join(value.split()) not in words else None
