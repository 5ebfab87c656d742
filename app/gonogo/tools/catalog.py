"""The standard tools by name. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import Any

from gonogo.spec.run import RunSpec
from gonogo.tools.base import Tool

_CLASSES = {
    "read_file": "files.read_file:ReadFile",
    "write_file": "files.write_file:WriteFile",
    "edit_file": "files.edit_file:EditFile",
    "glob": "files.glob:Glob",
    "grep": "files.grep:Grep",
    "shell": "shell:Shell",
    "web_search": "web.web_search:WebSearch",
    "web_fetch": "web.web_fetch:WebFetch",
    "screenshot": "web.screenshot:Screenshot",
    "skill": "skill:LoadSkill",
}
NAMES = tuple(_CLASSES)


def standard_tool(name: str, spec: RunSpec) -> Tool[Any]:
    kind = resolve_name(f"gonogo.tools.{_CLASSES[name]}")
    tool: Tool[Any] = kind(spec.skills) if name == "skill" else kind()
    return tool
