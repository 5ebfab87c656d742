"""Runs a task's command in its checkout."""

import time
from dataclasses import dataclass

from gonogo.engine.host.changes import Changes
from gonogo.engine.host.permission import Permission
from gonogo.engine.spend.streaming import Streams
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import TaskState
from gonogo.tools.base import Ran
from gonogo.workspace.process.run import Command, CommandResult
from gonogo.workspace.workspace import Workspace

MAX_STREAMED_CHARS = 100_000


@dataclass(frozen=True)
class ShellRunner:
    _recorder: Recorder
    _streams: Streams
    _permission: Permission
    _changes: Changes
    _task: TaskState
    _workspace: Workspace
    _service_url: str | None

    def finished_before_restart(self) -> ev.CommandRan | None:
        for _, _, event in reversed(self._task.attempt_records):
            if isinstance(event, ev.CommandRan | ev.ToolStarted | ev.ToolFinished):
                return event if isinstance(event, ev.CommandRan) else None
        return None

    async def run(
        self,
        call_id: str,
        command: str,
        timeout_s: float,
        *,
        sandboxed: bool = True,
        background: bool = False,
        stdin: bytes | None = None,
    ) -> Ran:
        if self._changes.is_guest:
            async with self._changes.leaving_no_trace():
                return Ran(await self._execute(command, timeout_s, sandboxed, background, stdin))
        if not self._changes.are_judged_after_each_command:
            return Ran(await self._execute(command, timeout_s, sandboxed, background, stdin))
        async with self._changes.turn():
            started_ns = time.time_ns()
            if ran := self.finished_before_restart():
                await self._changes.put_back(ran.changes)
                result = CommandResult(ran.exit_code, ran.output, ran.stdout)
                return await self._changes.after_command(call_id, command, result, 0, None)
            result = await self._execute(command, timeout_s, sandboxed, background, stdin)
            ran = ev.CommandRan(self._task.id, result.exit_code, result.output, result.stdout)
            return await self._changes.after_command(call_id, command, result, started_ns, ran)

    async def observe(self, command: str, timeout_s: float) -> CommandResult:
        """It sees the changes that have passed, and what it changes is thrown away."""
        if self._changes.is_guest:
            return (await self.run("", command, timeout_s)).result
        async with self._changes.turn():
            await self._changes.undo(since_ns=(started_ns := time.time_ns()))
            result = await self._execute(command, timeout_s, True, False, None)
            await self._changes.undo(started_ns)
        return result

    async def _execute(
        self, text: str, timeout_s: float, sandboxed: bool, background: bool, stdin: bytes | None
    ) -> CommandResult:
        streamed_chars = 0

        def show(output: str) -> None:
            nonlocal streamed_chars
            if streamed_chars < MAX_STREAMED_CHARS:
                streamed_chars += len(output)
                self._streams.add(self._task.id, "output", output)

        env = {"SERVICE_URL": self._service_url} if self._service_url else {}
        readable = self._permission.guard(self._permission.agent).readable()
        command = Command(text, timeout_s, sandboxed, background, stdin, env, readable, show)
        try:
            return await self._workspace.run(command)
        finally:
            self._streams.drop(self._task.id)
