"""A call that a task means to make, in the form that the guard, gates and hooks take."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gonogo.journal import events as ev
from gonogo.tools.base import Access, Outcome

_VERBS = {
    "read": "read",
    "write": "change",
    "command": "run",
    "unsandboxed": "run, outside the sandbox,",
    "url": "open",
    "search": "search the web for",
    "external": "call",
    "delegate": "delegate to",
}


@dataclass(frozen=True)
class Intent:
    call_id: str
    tool: str
    arguments: str
    accesses: Sequence[Access]
    preview: Callable[[], list[ev.Exhibit] | Outcome]

    @classmethod
    def to_run(cls, call_id: str, command: str) -> "Intent":
        exhibits = [ev.Exhibit("command", "Command", command)]
        arguments = json.dumps({"command": command})
        return cls(call_id, "shell", arguments, [Access("command", command)], lambda: exhibits)

    @property
    def command(self) -> str | None:
        return next((a.target for a in self.accesses if a.kind in ("command", "unsandboxed")), None)

    def describe(self) -> str:
        if not self.accesses:
            return f"call {self.tool}"
        access = self.accesses[-1]
        target = " ".join(access.target.split())
        return f"{_VERBS[access.kind]} {target:.120}{'…' if len(target) > 120 else ''}"
