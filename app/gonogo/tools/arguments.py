"""Tools whose arguments are a pydantic model."""

from functools import cache
from typing import Any, ClassVar, TypeVar, cast

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gonogo.journal.messages import ToolSchema
from gonogo.spec.base import Json
from gonogo.spec.problems import suggestion
from gonogo.tools.base import Tool

A = TypeVar("A", bound=BaseModel)

# Every request pays for the schemas. A call that breaks a bound is told of it then.
# llama.cpp also turns `maxLength` into a grammar too large to parse, and then enforces none.
_NOISE = {"title", "$defs", "minimum", "exclusiveMinimum", "minLength", "maxLength"}


class TypedTool(Tool[A]):
    name: ClassVar[str]
    description: ClassVar[str]
    Arguments: ClassVar[type[BaseModel]]

    @property
    def schema(self) -> ToolSchema:
        return ToolSchema(self.name, self.description, compact_schema(self.Arguments))

    def parse(self, arguments: str) -> A:
        try:
            return cast(A, self.Arguments.model_validate_json(arguments.strip() or "{}"))
        except ValidationError as error:
            problems = " ".join(map(self._explain, error.errors()[:5]))
            fields = self.Arguments.model_fields
            names = [name if info.is_required() else f"{name}?" for name, info in fields.items()]
            raise ValueError(f"{problems} Call {self.name}({', '.join(names)}) again.") from None

    def _explain(self, error: ErrorDetails) -> str:
        name = ".".join(map(str, error["loc"]))
        match error["type"]:
            case "missing":
                return f'"{name}" is missing.'
            case "extra_forbidden":
                known = self.Arguments.model_fields
                hint = f" {suggestion(name, known)}" if len(error["loc"]) == 1 else ""
                return f'"{name:.100}" is not a parameter.{hint}'
        message = error["msg"].removeprefix("Value error, ").rstrip(".")
        return f'"{name}": {message}.' if name else f"The arguments do not fit. {message}."


@cache
def compact_schema(model: type[BaseModel]) -> Json:
    """With references written out, since several providers reject them."""
    schema = model.model_json_schema()
    schema.pop("description", None)
    return _compact(schema, schema.get("$defs", {}))


def _compact(schema: Json, definitions: Json) -> Json:
    schema = dict(schema)
    options = [each for each in schema.pop("anyOf", ()) if each != {"type": "null"}]
    if len(options) == 1:
        schema = options[0] | schema
    elif options:
        schema["anyOf"] = [_compact(each, definitions) for each in options]
    if reference := schema.pop("$ref", None):
        schema = definitions[reference.rpartition("/")[2]] | schema
    compact: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "properties":
            compact[key] = {name: _compact(each, definitions) for name, each in value.items()}
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            compact[key] = _compact(value, definitions)
        elif key not in _NOISE and (value or key not in ("default", "additionalProperties")):
            compact[key] = value
    return compact
