"""Claude Code's permission rules as gonogo's. A restriction may grow on the way; a grant never."""

import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from gonogo.spec.config.rules import MCP_PREFIX, UNSANDBOXED, Rule

TOOLS = {
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "edit_file",
    "Glob": "glob",
    "Grep": "grep",
    "Bash": "shell",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "Agent": "delegate",
    "Task": "delegate",
    "AskUserQuestion": "ask_user",
}
_READERS = ("Read", "Glob", "Grep", "LS", "NotebookRead")
_WRITERS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_RULE = re.compile(r"([\w*.:-]+)\s*(?:\((.*)\))?", re.DOTALL)
_CLASS = re.compile(r"(?<!\\)\[[^\]/]+\]")


class NoSuchTool(ValueError):
    """The rule is about something that no agent here can do."""


def split_rule(text: object) -> tuple[str, str]:
    """The tool, and the pattern or "" for all its calls."""
    found = _RULE.fullmatch(text.strip()) if isinstance(text, str) else None
    if not found:
        raise ValueError("it is not written as Tool or Tool(pattern)")
    pattern = (found[2] or "").strip()
    return found[1], "" if pattern in ("*", ":*", "*:*", "domain:*") else pattern


def translate(text: object, kind: str, folder: Path, project: Path) -> list[str]:
    """`kind` is allow, ask or deny, and `folder` holds the `.claude` that the rule came from.

    Raises ValueError with the reason where nothing corresponds.
    """
    tool, pattern = split_rule(text)
    restricts = kind != "allow"
    if restricts:
        tool = tool.removesuffix(":*")
        tool = next((name for name in TOOLS if name.lower() == tool.lower()), tool)
        # A rule that was pasted from a web page may hold no-break spaces.
        pattern = pattern.replace("\u00a0", " ")
    if tool.startswith(MCP_PREFIX):
        if not restricts and (pattern or "*" in tool.split("__")[1]):
            raise ValueError("Claude Code does not take it as an allow rule either")
        rules = [re.sub(r"[^\w*-]", "_", tool)]
    elif "*" in tool and restricts:
        rules = [rule for name in TOOLS if fnmatchcase(name, tool) for rule in _whole(name, True)]
        rules += [f"{MCP_PREFIX}*"] if fnmatchcase(f"{MCP_PREFIX}a__b", tool) else []
    elif not pattern:
        rules = _whole(tool, restricts)
    elif tool in (*_READERS, *_WRITERS):
        if not restricts and tool not in ("Read", "Edit"):
            raise ValueError("Claude Code takes a path only for Read and Edit")
        names = ["read_file" if tool in _READERS else "write_file"]
        # What may not be read may not be changed either.
        names += ["write_file"] if (tool, kind) == ("Read", "deny") else []
        paths = path_patterns(pattern, restricts, folder, project)
        rules = [f"{name}({path})" for name in names for path in paths]
    elif tool == "Bash" and re.match(r"dangerouslyDisableSandbox\s*:", pattern) and restricts:
        rules = [UNSANDBOXED]
    elif re.match(r"(run_in_background|model|isolation)\s*:", pattern):
        rules = []
    else:
        rules = [f"{TOOLS[tool]}({pattern})"] if tool in TOOLS else []
    if not rules:
        raise NoSuchTool("gonogo has no such tool")
    for rule in rules:
        Rule.parse(rule)
    return rules


def _whole(tool: str, restricts: bool) -> list[str]:
    if tool == "NotebookEdit":
        return ["write_file(**/*.ipynb)"]
    if tool == "Edit":
        return ["write_file"]
    if tool == "WebFetch" and restricts:
        return ["web_fetch", "screenshot"]
    return [TOOLS[tool]] if tool in TOOLS else []


def path_patterns(pattern: str, restricts: bool, folder: Path, project: Path) -> list[str]:
    """From gitignore's syntax with Claude Code's anchors: `//` is the root, and `/` is `folder`."""
    if pattern.startswith("!"):
        raise ValueError("a rule cannot make an exception to another")
    # Brackets are literal in gonogo's patterns.
    spellings = [pattern, _CLASS.sub("?", pattern)] if restricts else [pattern]
    found = []
    for each in (re.sub(r"\\([\[\]() !#])", r"\1", each) for each in spellings):
        if each.startswith("//"):
            found += _seen_from(project, Path("/"), each)
        elif each.startswith("~"):
            inside = _seen_from(project, Path.home(), each[1:])
            found += [each, *(path for path in inside if not path.startswith("/"))]
        elif each.startswith("/"):
            found += _seen_from(project, folder, each)
        else:
            relative = each.removeprefix("./") or "**"
            name = relative.removesuffix("/**") if restricts else relative
            if "/" not in name.rstrip("/") and name not in (".", "..", "**"):
                found.append(f"**/{relative}")
            else:
                found += _seen_from(project, folder, relative)
                # Claude Code reads it from the folder that it was started in.
                found += _seen_from(project, project, relative) if restricts else []
    return list(dict.fromkeys(found))


def _seen_from(project: Path, anchor: Path, pattern: str) -> list[str]:
    """The part inside the project is made relative, so that it holds in a task's checkout too."""
    parts = list(PurePosixPath(pattern.lstrip("/")).parts)
    whole = anchor.joinpath(*parts).as_posix()
    if not project.is_relative_to(anchor):
        return [whole]
    below = project.relative_to(anchor).parts
    for name in below:
        if not parts or parts[0] == "**":
            break
        if not fnmatchcase(name, parts.pop(0)):
            return [whole]
    inside = "/".join(parts) or "**"
    inside = inside if "/" in inside or inside == "**" else f"./{inside}"
    return [inside] if Path(whole).is_relative_to(project) else [inside, whole]
