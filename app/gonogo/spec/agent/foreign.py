"""The rules and hooks of agent files that were written for Claude Code or opencode."""

import re
from fnmatch import fnmatchcase

from gonogo.spec.base import Json
from gonogo.spec.config.claude.hooks import translate_hooks
from gonogo.spec.config.rules import MCP_PREFIX
from gonogo.spec.parse.source import Source

OPENCODE_FIELDS = ("permission", "steps", "maxSteps", "disable")
_NOT_TOOLS = ("external_directory", "doom_loop")
_OPENCODE_TOOLS = {
    "read": "read_file",
    "glob": "glob",
    "grep": "grep",
    "edit": "write_file",
    "write": "write_file",
    "patch": "write_file",
    "bash": "shell",
    "webfetch": "web_fetch",
    "websearch": "web_search",
    "task": "delegate",
    "question": "ask_user",
}


def translate_claude_hooks(source: Source, passed_over: list[str]) -> None:
    if isinstance(table := source.data.get("hooks"), dict):
        source.data["hooks"], left_out = translate_hooks(table)
        passed_over += [f'the field "hooks" in part: {what}' for what in left_out]


def translate_opencode(source: Source, passed_over: list[str]) -> None:
    """What it switches off or asks about binds. What it allows unasked is not carried over."""
    data = source.data
    if data.pop("disable", None) is True:
        raise source.problem(
            "is an opencode agent that is switched off. Remove this line.", "disable"
        )
    for key in ("maxSteps", "steps"):
        if key in data:
            data["maxTurns"] = data.pop(key)
    actions: Json = {}
    if isinstance(data.get("tools"), dict):
        switches = data.pop("tools")
        if not all(isinstance(is_on, bool) for is_on in switches.values()):
            raise source.problem("tools: each should be true or false.", "tools")
        actions = {name: "allow" if is_on else "deny" for name, is_on in switches.items()}
    permission = data.pop("permission", None) or {}
    actions |= permission if isinstance(permission, dict) else {"*": permission}
    rules: dict[str, list[str]] = {"ask": [], "deny": []}
    for name, tool in _OPENCODE_TOOLS.items():
        # The last entry that fits decides, and `edit` stands for every way to change a file.
        spellings = (name, "edit") if tool == "write_file" else (name,)
        fitting = [key for key in actions if any(fnmatchcase(each, key) for each in spellings)]
        own = [key for key in fitting if key == name] or fitting
        action = actions[own[-1]] if own else "allow"
        for pattern, each in (action if isinstance(action, dict) else {"*": action}).items():
            if each not in ("allow", "ask", "deny"):
                message = f'permission: "{name}" should be allow, ask or deny.'
                raise source.problem(message, "permission")
            if each != "allow":
                rules[each].append(tool if pattern in ("*", "**") else f"{tool}({pattern})")
            elif pattern != "*" and name in actions:
                passed_over.append(f'the field "permission" in part: {name} allows {pattern}')
    for key, action in actions.items():
        # opencode names an MCP tool server_tool.
        if action in ("ask", "deny") and re.fullmatch(r"[\w-]*\*|[\w-]+_[\w-]+", key):
            rules[action] += [] if key in _NOT_TOOLS else [f"{MCP_PREFIX}{key.replace('_', '_*')}"]
    if actions:
        data["permissions"] = {kind: list(dict.fromkeys(each)) for kind, each in rules.items()}
