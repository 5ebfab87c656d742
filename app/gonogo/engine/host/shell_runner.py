"""Runs a task's command, then takes its changes through the same checks as `write_file`."""

from functools import cache, partial
from typing import TYPE_CHECKING

from gonogo.engine.gates.gates import Ask
from gonogo.engine.files.writing import content_of, digest_of, kept
from gonogo.guard.verdict import Asks, Denied
from gonogo.journal import events as ev
from gonogo.spec.globs import matches
from gonogo.tools.base import Access, Ran
from gonogo.tools.files.diffs import unified
from gonogo.workspace.workspace import Change, CommandResult

if TYPE_CHECKING:
    from gonogo.engine.host.task_host import Job

MAX_STREAMED_CHARS = 100_000


async def execute(
    job: "Job",
    command: str,
    timeout_s: float,
    *,
    sandboxed: bool = True,
    stdin: bytes | None = None,
) -> CommandResult:
    """With `stdin`, standard output is kept whole and apart."""
    live, streamed_chars = job.live, 0

    def show(text: str) -> None:
        nonlocal streamed_chars
        if streamed_chars < MAX_STREAMED_CHARS:
            streamed_chars += len(text)
            live.streams.add(job.task.id, "output", text)

    @cache
    def wanted() -> list[str]:
        """The patterns under which even files that git ignores are kept."""
        from gonogo.workspace.ignored import naming_ignored_files

        named = [pattern for patterns in job.writes() for pattern in patterns if pattern != "**"]
        return naming_ignored_files(job.workspace, named) if job.owner.spec.isolation else named

    try:
        return await job.workspace.run(
            command,
            timeout_s=timeout_s,
            sandboxed=sandboxed,
            stdin=stdin or b"",
            capture_stdout=stdin is not None,
            env={"SERVICE_URL": job.service_url} if job.service_url else {},
            ports=[job.service_port] if job.service_port else [],
            readable=job.guard.readable(),
            on_output=show,
            wanted=lambda path: matches(path, wanted()),
        )
    finally:
        live.streams.drop(job.task.id)


def finished_before_restart(job: "Job") -> ev.CommandRan | None:
    for _, _, event in reversed(job.task.attempt_records):
        if isinstance(event, ev.CommandRan | ev.ToolStarted | ev.ToolFinished):
            return event if isinstance(event, ev.CommandRan) else None
    return None


async def run(
    job: "Job",
    command: str,
    timeout_s: float,
    *,
    sandboxed: bool = True,
    stdin: bytes | None = None,
) -> Ran:
    recorder, root = job.live.recorder, job.workspace.root
    if ran := finished_before_restart(job):
        result = CommandResult(ran.exit_code, ran.output, ran.stdout, skipped=ran.skipped)
        blob = partial(recorder.journal.blob, recorder.state.id)
        changes = [
            Change(c.path, await blob(c.after) if c.after else None, c.mode) for c in ran.changes
        ]
        return await _take(job, command, result, changes, ran)
    if not sandboxed and job.owner.spec.isolation:
        return await _run_unconfined_in_worktree(job, command, timeout_s)
    result = await execute(job, command, timeout_s, sandboxed=sandboxed, stdin=stdin)
    changes, dropped = [], []
    for change in result.changes:
        if reason := _why_dropped(job, command, change.path):
            dropped.append((change.path, reason))
        else:
            changes.append(change)
    if not changes:
        return Ran(result, (), (*result.skipped, *dropped))
    pending = tuple(
        ev.FileChange(
            c.path, digest_of(content_of(root / c.path)), kept(recorder, c.content), c.mode
        )
        for c in changes
    )
    skipped = (*result.skipped, *dropped)
    ran = ev.CommandRan(
        job.task.id, result.exit_code, result.output, result.stdout, pending, skipped
    )
    recorder.emit(ran)
    return await _take(job, command, result, changes, ran)


async def _run_unconfined_in_worktree(job: "Job", command: str, timeout_s: float) -> Ran:
    """Its changes are already made. Only those on record are merged, so record them."""
    root = job.workspace.root

    async def uncommitted() -> dict[str, bytes | None]:
        return {path: content_of(root / path) for path in await job.workspace.uncommitted()}

    before = await uncommitted()
    result = await execute(job, command, timeout_s, sandboxed=False)
    taken, dropped = [], []
    for path, content in (await uncommitted()).items():
        if path in before and before[path] == content:
            continue
        if reason := job.refuses(Access("write", path)):
            dropped.append((path, reason))
            continue
        old, new = (kept(job.live.recorder, each) for each in (before.get(path), content))
        job.live.emit(ev.FileWritten(job.task.id, path, old, new, in_place=False))
        taken.append(path)
    return Ran(result, tuple(taken), tuple(dropped))


def _why_dropped(job: "Job", command: str, path: str) -> str | None:
    match job.guard.judge_access(Access("write", path)):
        case Denied(rule, reason):
            job.refusal("shell", command, rule, reason)
            return reason
        case Asks() if not job.task.agent or job.spec.launch.unattended:
            return "the task declares no `writes` that covers it"
    return None


async def _take(
    job: "Job",
    command: str,
    result: CommandResult,
    changes: list[Change],
    ran: ev.CommandRan,
) -> Ran:
    root = job.workspace.root
    dropped: list[tuple[str, str]] = []
    asking = [c for c in changes if not job.permits(Access("write", c.path))]
    if asking and not await _approved(job, command, asking):
        dropped += [(change.path, "the user declined") for change in asking]
    before = {change.path: change.before for change in ran.changes}
    declined = {path for path, _ in dropped}
    taken = []
    for change in (each for each in changes if each.path not in declined):
        current = content_of(root / change.path)
        # The files may have changed while a gate waited.
        if reason := job.refuses(Access("write", change.path)):
            dropped.append((change.path, reason))
        elif current == change.content or digest_of(current) == before[change.path]:
            taken.append(change)
        else:
            dropped.append((change.path, "it changed while the command ran"))
    await job.write(*taken)
    return Ran(result, tuple(change.path for change in taken), (*ran.skipped, *dropped))


async def _approved(job: "Job", command: str, changes: list[Change]) -> bool:
    diffs = (unified(c.path, content_of(job.workspace.root / c.path), c.content) for c in changes)
    exhibits = (
        ev.Exhibit("command", "Command", command),
        ev.Exhibit("diff", "Changes", "".join(diffs)),
    )
    prompt = f"{job.task.agent}'s command changed {len(changes)} file(s). Keep the changes?"
    subject = job.subject(f"{job.call_id}:changes")
    decision = await job.ask(Ask(job.task.id, "tool", subject, prompt, exhibits, "Keep", "Drop"))
    return bool(decision and decision.go)
