"""Runs the user's own programs around tool calls, tasks and gates. Whatever goes wrong blocks."""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gonogo.guard.bash.judge import may_restrict, restricts
from gonogo.guard.bash.split import split
from gonogo.guard.bash.words import plain
from gonogo.guard.policy import names_tool
from gonogo.spec.base import Json
from gonogo.spec.config.settings import Hook, HookEvent
from gonogo.tools.paging import both_ends
from gonogo.workspace.processes import run_process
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
            if hook.event == event and (tool is None or _matches(hook.match, tool, command))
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
            if reason := await self._run(hook, stdin):
                reasons.append(reason)
                if event == "before_tool":
                    break
        return "\n".join(reasons) or None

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
