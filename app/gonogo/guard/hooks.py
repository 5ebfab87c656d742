"""Runs the user's own programs around tool calls, tasks and gates."""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gonogo.guard.bash.judge import may_restrict, restricts
from gonogo.guard.bash.split import split
from gonogo.guard.bash.words import plain
from gonogo.guard.claude_hooks import condition_fits, matcher_fits, message_for, objection
from gonogo.guard.policy import names_tool
from gonogo.spec.base import Json
from gonogo.spec.config.claude.rules import split_rule
from gonogo.spec.config.settings import Hook, HookEvent
from gonogo.tools.paging import both_ends
from gonogo.workspace.process.run import run_process
from gonogo.workspace.protected import Protected

_REASON_CHARS = 4000


class Hooks:
    def __init__(self, hooks: Sequence[Hook], project: Path, protected: Protected) -> None:
        self._hooks, self._project, self._protected = hooks, project, protected

    async def fire(
        self, event: HookEvent, payload: Json, tool: str | None = None, command: str | None = None
    ) -> str | None:
        """None if every matching hook passed; else the reason of the first that did not."""
        due = [
            hook
            for hook in self._hooks
            if hook.event == event and hook.agent in (None, payload.get("agent"))
            if tool is None or self._is_due(hook, payload, tool, command)
        ]
        if not due:
            return None
        message = payload | {"event": event}
        if command is not None:
            found = split(command)
            message["commands"] = [list(map(plain, part.argv)) for part in found.parts if part.argv]
            message["understood"] = not found.unclear and all(p.is_known for p in found.parts)
        stdin = f"{json.dumps(message, default=str)}\n".encode()
        reasons = []
        for hook in due:
            if hook.dialect == "claude-code" and tool:
                reason = await self._run_as_claude(hook, tool, payload)
            else:
                reason = await self._run(hook, stdin)
            if reason:
                reasons.append(reason)
                if event == "before_tool":
                    break
        return "\n".join(reasons) or None

    def _is_due(self, hook: Hook, payload: Json, tool: str, command: str | None) -> bool:
        if hook.dialect == "gonogo":
            return _matches(hook.match, tool, command)
        # They are about what a model does, and after a call only about one that worked.
        if not payload.get("agent") or payload.get("result", {}).get("is_error"):
            return False
        name, pattern = split_rule(hook.only_if or "*")
        return (
            matcher_fits(hook.match, tool)
            and condition_fits(hook, tool, payload, self._project)
            and (name != "Bash" or not pattern or _matches(f"shell({pattern})", tool, command))
        )

    async def _run_as_claude(self, hook: Hook, tool: str, payload: Json) -> str | None:
        folder = (self._project / hook.folder).resolve()
        message = message_for(hook, tool, payload, self._project)
        result = await run_process(
            ["bash", "-c", hook.command],
            cwd=folder,
            env=self._protected.environment() | {"CLAUDE_PROJECT_DIR": str(folder)},
            timeout_s=hook.timeout_s,
            stdin=f"{json.dumps(message)}\n".encode(),
            capture_stdout=True,
        )
        reason = objection(hook, result, message["tool_input"])
        return reason and both_ends(reason, "The hook said more.", _REASON_CHARS)

    async def _run(self, hook: Hook, stdin: bytes) -> str | None:
        result = await run_process(
            ["bash", "-c", hook.command],
            cwd=self._project,
            env=self._protected.environment(),
            timeout_s=hook.timeout_s,
            stdin=stdin,
        )
        if result.exit_code == 0:
            return None
        if result.exit_code is None:
            return f"The hook `{hook.command}` gave no answer in {hook.timeout_s:g} s."
        said = both_ends(result.output.strip(), "The hook said more.", _REASON_CHARS)
        return f"The hook `{hook.command}` exited {result.exit_code}" + (
            f": {said}" if said else "."
        )


def _matches(match: str, tool: str, command: str | None) -> bool:
    if rule := re.fullmatch(r"shell\((.+)\)", match, re.DOTALL):
        if command is None:
            return False
        # When in doubt the hook runs.
        is_unclear = split(command).unclear is not None
        return is_unclear or restricts(rule[1], command) or may_restrict(rule[1], command)
    # A pattern on another tool narrows nothing, so that no hook is silently off.
    names = re.split(r"[|,\s]+", re.sub(r"\(.*?\)", "", match).strip() or "*")
    return any(
        fnmatchcase(tool, name.replace(".*", "*")) or names_tool(name, tool) for name in names
    )
