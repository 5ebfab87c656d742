"""JSON Schemas for editors. They describe files as people write them, shorthands included."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from gonogo.spec.agent.contract import Agent
from gonogo.spec.agent.file import DECORATIVE, DERIVED, SYNONYMS, TRANSLATED
from gonogo.spec.base import Json
from gonogo.spec.config.registry import Registry
from gonogo.spec.config.settings import Settings
from gonogo.spec.evals.cases import Evals
from gonogo.spec.mission.tasks import Mission

MODELS: dict[str, type[BaseModel]] = {
    "agent": Agent,
    "mission": Mission,
    "registry": Registry,
    "settings": Settings,
    "evals": Evals,
}


class _AsWritten(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> Json:
        """Each of the spec's `before` validators accepts a string in place of the long form."""
        return {"anyOf": [{"type": "string"}, super().function_before_schema(schema)]}

    def model_schema(self, schema: Any) -> Json:
        found = super().model_schema(schema)
        if "anyOf" in found:
            found["anyOf"][1]["additionalProperties"] = found.pop("additionalProperties")
        return found

    def decimal_schema(self, schema: Any) -> Json:
        return {"type": "number", "minimum": 0}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_of(kind: str) -> Json:
    schema = MODELS[kind].model_json_schema(schema_generator=_AsWritten)
    fields = schema["properties"]
    if kind == "mission":
        del fields["path"]
    elif kind == "agent":
        for name in DERIVED:
            del fields[name]
        for name in ("inputs", "output"):
            fields[name] = {"type": ["object", "array", "string", "null"]}
        fields["model"]["enum"] += ["fable", "opus", "sonnet", "haiku", "inherit"]
        fields |= {synonym: fields[own] for synonym, own in SYNONYMS.items()}
        fields |= {name: {} for name in (*TRANSLATED, *DECORATIVE)}
        del schema["required"]
        schema["allOf"] = [
            {"anyOf": [{"required": [name]} for name in names]}
            for names in (("id", "name"), ("use_when", "description"))
        ]
    return {"$schema": _AsWritten.schema_dialect} | schema | {"title": f"gonogo {kind}"}
