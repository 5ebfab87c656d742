"""The names of tools, and the syntax of permission rules. `guard` gives rules their meaning."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from gonogo.spec.base import Strings
from gonogo.spec.problems import suggestion

STANDARD_TOOLS = (
    "read_file",
    "glob",
    "grep",
    "write_file",
    "edit_file",
    "shell",
    "web_search",
    "web_fetch",
    "screenshot",
    "delegate",
    "ask_user",
)
CHANGING_TOOLS = ("write_file", "edit_file", "shell")
MCP_PREFIX = "mcp__"
UNSANDBOXED = "unsandboxed"
"""Names, in a rule, the commands that may run outside the sandbox."""

_RULE = re.compile(r"([\w*.-]+)(?:\((.+)\))?", re.DOTALL)


class Rule(NamedTuple):
    tool: str
    pattern: str | None

    @classmethod
    def parse(cls, text: str) -> "Rule":
        found = _RULE.fullmatch(text.strip())
        if not found:
            raise ValueError(f'"{text}" is not a rule. Write tool or tool(pattern): shell(make *).')
        known = (*STANDARD_TOOLS, UNSANDBOXED)
        if found[1] not in known and not found[1].startswith(MCP_PREFIX):
            raise ValueError(f'"{text}" names no tool. {suggestion(found[1], known)}')
        return cls(found[1], found[2] and found[2].strip())


def _all_parse(rules: tuple[str, ...]) -> tuple[str, ...]:
    for rule in rules:
        Rule.parse(rule)
    return rules


Rules = Annotated[Strings, AfterValidator(_all_parse)]
