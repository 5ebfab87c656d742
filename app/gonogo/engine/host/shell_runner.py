"""Runs a task's command, then takes its changes through the same checks as `write_file`."""

from dataclasses import dataclass
from functools import cache

from gonogo.engine.activity import Slot
from gonogo.engine.files.writing import content_of, digest_of, write_files
from gonogo.engine.gates.gates import Decision, Gates
from gonogo.engine.gates.request import GateRequest
from gonogo.engine.host.permission import Permission
from gonogo.engine.spend.streaming import Streams
from gonogo.guard.verdict import Allowed, Asks, Denied, Verdict
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import TaskState
from gonogo.spec.globs import matches
from gonogo.tools.base import Access, Ran
from gonogo.tools.files.diffs import unified
from gonogo.workspace.files import replace_file
from gonogo.workspace.services import RunningService
from gonogo.workspace.workspace import Change, CommandResult, Workspace

MAX_STREAMED_CHARS = 100_000


@dataclass(frozen=True)
class ShellRunner:
    _recorder: Recorder
    _gates: Gates
    _streams: Streams
    _permission: Permission
    _task: TaskState
    _workspace: Workspace
    _slot: Slot
    _service: RunningService | None

    @property
    def _is_isolated(self) -> bool:
        return bool(self._recorder.state.owner_of(self._task).spec.isolation)

    def _judge(self, path: str) -> Verdict:
        return self._permission.guard(self._permission.agent).judge_access(Access("write", path))

    async def write(self, *changes: Change) -> None:
        root, project = self._workspace.root, self._workspace.project
        recorder, task = self._recorder, self._task.id
        if self._is_isolated or root == project:
            await write_files(recorder, task, root, changes, in_place=root == project)
            return
        # A task that only looks at the run's branch still writes to the user's folder.
        for change in changes:
            expected = (content_of(root / change.path), change.content)
            if content_of(project / change.path) not in expected:
                raise FileExistsError(
                    f"{change.path} differs between the project and the run's branch, "
                    'so only a task with isolation = "worktree" can change it'
                )
        await write_files(recorder, task, project, changes, in_place=True)
        for change in changes:
            replace_file(root / change.path, change.content, change.mode)

    async def execute(
        self, command: str, timeout_s: float, *, sandboxed: bool = True, stdin: bytes | None = None
    ) -> CommandResult:
        """With `stdin`, standard output is kept whole and apart."""
        streamed_chars, service, agent = 0, self._service, self._permission.agent

        def show(text: str) -> None:
            nonlocal streamed_chars
            if streamed_chars < MAX_STREAMED_CHARS:
                streamed_chars += len(text)
                self._streams.add(self._task.id, "output", text)

        @cache
        def wanted() -> list[str]:
            """The patterns under which even files that git ignores are kept."""
            from gonogo.workspace.ignored import naming_ignored_files

            named = [
                p for patterns in self._permission.writes(agent) for p in patterns if p != "**"
            ]
            return naming_ignored_files(self._workspace, named) if self._is_isolated else named

        try:
            return await self._workspace.run(
                command,
                timeout_s=timeout_s,
                sandboxed=sandboxed,
                stdin=stdin or b"",
                capture_stdout=stdin is not None,
                env={"SERVICE_URL": service.url} if service else {},
                ports=[service.port] if service else [],
                readable=self._permission.guard(agent).readable(),
                on_output=show,
                wanted=lambda path: matches(path, wanted()),
            )
        finally:
            self._streams.drop(self._task.id)

    def finished_before_restart(self) -> ev.CommandRan | None:
        for _, _, event in reversed(self._task.attempt_records):
            if isinstance(event, ev.CommandRan | ev.ToolStarted | ev.ToolFinished):
                return event if isinstance(event, ev.CommandRan) else None
        return None

    async def run(
        self, call_id: str, command: str, timeout_s: float, sandboxed: bool, stdin: bytes | None
    ) -> Ran:
        recorder, root = self._recorder, self._workspace.root
        if ran := self.finished_before_restart():
            result = CommandResult(ran.exit_code, ran.output, ran.stdout, skipped=ran.skipped)
            changes = [Change(c.path, await recorder.blob(c.after), c.mode) for c in ran.changes]
            return await self._take(call_id, command, result, changes, ran)
        if not sandboxed and self._is_isolated:
            return await self._run_unconfined_in_worktree(command, timeout_s)
        result = await self.execute(command, timeout_s, sandboxed=sandboxed, stdin=stdin)
        dropped = {c.path: why for c in result.changes if (why := self._why_dropped(command, c))}
        changes = [change for change in result.changes if change.path not in dropped]
        skipped = (*result.skipped, *dropped.items())
        if not changes:
            return Ran(result, (), skipped)
        store = recorder.store_blob
        pending = tuple(
            ev.FileChange(c.path, digest_of(content_of(root / c.path)), store(c.content), c.mode)
            for c in changes
        )
        printed = (result.output, result.stdout)
        ran = ev.CommandRan(self._task.id, result.exit_code, *printed, pending, skipped)
        recorder.emit(ran)
        return await self._take(call_id, command, result, changes, ran)

    async def _run_unconfined_in_worktree(self, command: str, timeout_s: float) -> Ran:
        """Its changes are already made. Only those on record are merged, so record them."""
        root = self._workspace.root

        async def uncommitted() -> dict[str, bytes | None]:
            return {path: content_of(root / path) for path in await self._workspace.uncommitted()}

        before = await uncommitted()
        result = await self.execute(command, timeout_s, sandboxed=False)
        taken, dropped = [], []
        for path, content in (await uncommitted()).items():
            if path in before and before[path] == content:
                continue
            if isinstance(verdict := self._judge(path), Denied):
                dropped.append((path, verdict.reason))
                continue
            old, new = map(self._recorder.store_blob, (before.get(path), content))
            self._recorder.emit(ev.FileWritten(self._task.id, path, old, new, in_place=False))
            taken.append(path)
        return Ran(result, tuple(taken), tuple(dropped))

    def _why_dropped(self, command: str, change: Change) -> str | None:
        match self._judge(change.path):
            case Denied(rule, reason):
                self._permission.refuse("shell", command, rule, reason)
                return reason
            case Asks() if not self._task.agent:
                return "the task declares no `writes` that covers it"
        return None

    async def _take(
        self,
        call_id: str,
        command: str,
        result: CommandResult,
        changes: list[Change],
        ran: ev.CommandRan,
    ) -> Ran:
        root, task = self._workspace.root, self._task
        asking = [change for change in changes if self._judge(change.path) != Allowed()]

        async def current() -> GateRequest | None:
            diff = "".join(unified(c.path, content_of(root / c.path), c.content) for c in asking)
            shown = (ev.Exhibit("command", "Command", command), ev.Exhibit("diff", "Changes", diff))
            prompt = f"{task.agent}'s command changed {len(asking)} file(s). Keep the changes?"
            return GateRequest(task.id, "tool", prompt, shown, "Keep", "Drop") if asking else None

        decision = await self._gates.decide(task.subject(f"{call_id}:changes"), current, self._slot)
        is_declined = isinstance(decision, Decision) and not decision.go
        dropped = {change.path: "it was not approved" for change in asking if is_declined}
        before = {change.path: change.before for change in ran.changes}
        for change in (each for each in changes if each.path not in dropped):
            now = content_of(root / change.path)
            # The files may have changed while a gate waited.
            if isinstance(verdict := self._judge(change.path), Denied):
                dropped[change.path] = verdict.reason
            elif now != change.content and digest_of(now) != before[change.path]:
                dropped[change.path] = "it changed while the command ran"
        taken = [change for change in changes if change.path not in dropped]
        await self.write(*taken)
        return Ran(result, tuple(c.path for c in taken), (*ran.skipped, *dropped.items()))
