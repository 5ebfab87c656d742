"""The standard tools by name. Each lives in the module of that name, loaded when asked for."""

from importlib import import_module
from typing import Any

from gonogo.spec.run import RunSpec
from gonogo.tools.base import Tool

_CLASSES = {
    "read_file": "ReadFile",
    "write_file": "WriteFile",
    "edit_file": "EditFile",
    "glob": "Glob",
    "grep": "Grep",
    "shell": "Shell",
    "web_search": "WebSearch",
    "web_fetch": "WebFetch",
    "screenshot": "Screenshot",
    "skill": "LoadSkill",
}
NAMES = tuple(_CLASSES)


def standard_tool(name: str, spec: RunSpec) -> Tool[Any]:
    kind = getattr(import_module(f"gonogo.tools.{name}"), _CLASSES[name])
    tool: Tool[Any] = kind(spec.skills) if name == "skill" else kind()
    return tool
