"""Takes one task from its start to its end, whatever its kind."""

import asyncio
import logging
from contextlib import AsyncExitStack

from gonogo.engine.activity import Seat
from gonogo.engine.runners.agent.loop import work_as_agent
from gonogo.engine.runners.command import work_as_command
from gonogo.engine.runners.gate import work_as_gate
from gonogo.engine.files.run_branch import Isolation, has_begun
from gonogo.engine.host.task_host import Job
from gonogo.engine.run import Run, TaskFailed
from gonogo.engine.scope import Scope
from gonogo.journal import events as ev
from gonogo.journal import transitions
from gonogo.journal.state import RunState, TaskState
from gonogo.journal.store import JournalError
from gonogo.spec.expressions import ExpressionError, as_text
from gonogo.spec.globs import inside_project
from gonogo.spec.handoff import Finding
from gonogo.spec.problems import BadInput
from gonogo.workspace.git import GitFailed
from gonogo.workspace.workspace import Workspace

MAX_OBJECTION_CHARS = 8_000
_EXPECTED = (TaskFailed, ExpressionError, GitFailed, BadInput, OSError)

log = logging.getLogger(__name__)


async def work(live: Run, isolation: Isolation, task: TaskState, shared: Workspace | None) -> None:
    """`shared` is the workspace of the task that delegated to this one."""
    try:
        await _work(live, isolation, task, shared)
        ending = _ending(task)
    except asyncio.CancelledError:
        # A task that was only interrupted keeps its worktree for the resume.
        if task.has_ended:
            await isolation.release(task)
        raise
    except JournalError:
        raise
    except _EXPECTED as problem:
        ending = ev.TaskEnded(task.id, "failed", str(problem))
    except Exception as error:
        # One task's bug must not cost the others their calls in flight.
        log.exception("task %s", task.id)
        ending = ev.TaskEnded(task.id, "failed", f"a fault in gonogo: {error!r}")
    await isolation.release(task)
    # A task that fails as it resumes may leave a delegate or a gate behind.
    live.emit(
        *transitions.ending(live.state, [task.id], "cancelled", f"{task.id} ended")[:-1], ending
    )
    if live.has_hooks("task_end"):
        payload = {"task": task.id, "agent": task.agent, "status": task.status}
        live.in_background(live.notify("task_end", payload))


async def _work(live: Run, isolation: Isolation, task: TaskState, shared: Workspace | None) -> None:
    spec = task.spec
    seats = {"agent": live.agent_seats, "command": live.command_seats}.get(spec.kind)
    seat = Seat(live.activity, seats)
    async with AsyncExitStack() as held:
        if spec.resource:
            lock = live.locks[f"resource:{spec.resource}"]
            if lock.locked():
                live.emit(ev.TaskHeld(task.id, f"waiting for its turn at {spec.resource}"))
            await held.enter_async_context(live.activity.holding(lock))
        if seat.is_contested:
            live.emit(ev.TaskHeld(task.id, "waiting for a free place (--jobs)"))
        await seat.take()
        held.callback(seat.leave)
        if task.status == "pending":
            await live.gates.cleared()
            live.emit(
                ev.TaskStarted(task.id, _writes(live.state, task), isolation.sees_branch(task))
            )
        elif task.reason:
            live.emit(ev.TaskHeld(task.id, ""))
        if spec.kind == "gate":
            return await work_as_gate(live, isolation, task)
        workspace = shared or await held.enter_async_context(isolation.workspace(task))
        job = Job(live, task, workspace, seat)
        if live.has_hooks("task_start") and not has_begun(task):
            await live.commit()
            if problem := await live.hooks.fire("task_start", job.hook_payload()):
                raise TaskFailed(f"a task_start hook failed: {problem}")
        if spec.service and not task.handoff:
            await _start_service(job, spec.service, held)
        await (work_as_agent(job) if spec.kind == "agent" else work_as_command(job))
        if spec.isolation and task.handoff and task.handoff.status == "done":
            await isolation.merge(job)
    return None


def _writes(state: RunState, task: TaskState) -> tuple[str, ...] | None:
    if task.spec.writes is None:
        return None
    scope = Scope(state, task)
    try:
        return inside_project(tuple(map(scope.text, task.spec.writes)))
    except ValueError as error:
        raise TaskFailed(f"writes: {error}") from None


async def _start_service(job: Job, template: str, held: AsyncExitStack) -> None:
    from gonogo.workspace.services import ServiceFailed

    name = Scope(job.live.state, job.task).text(template)
    service = job.spec.settings.services.get(name)
    if service is None:
        raise TaskFailed(
            f"there is no service {name!r}. Add [services.{name or 'web'}] to settings.toml."
        )
    job.live.emit(ev.TaskHeld(job.task.id, f"starting the service {name}"))
    try:
        running = await held.enter_async_context(job.workspace.service(service))
    except ServiceFailed as failure:
        raise TaskFailed(f"the service {name} did not start: {failure}") from None
    job.service_port, job.service_url = running.port, running.url
    job.live.emit(ev.TaskHeld(job.task.id, ""))


def _ending(task: TaskState) -> ev.TaskEnded:
    handoff = task.handoff
    assert handoff, "work ends with a handoff, or raises"
    objection = [finding for finding in handoff.findings if finding.is_critical]
    if handoff.status == "done":
        return ev.TaskEnded(
            task.id, "succeeded", "", tuple(objection) if task.spec.send_back else ()
        )
    is_command = task.spec.kind == "command" and isinstance(handoff.output, dict)
    detail = as_text(handoff.output.get("text")) if is_command else "\n".join(handoff.needs)
    title = f"{task.id}: {handoff.summary}"
    objection.insert(0, Finding(title=title, detail=detail[-MAX_OBJECTION_CHARS:], severity=100))
    reason = f"blocked: {handoff.summary}" if task.spec.kind == "agent" else handoff.summary
    return ev.TaskEnded(task.id, "failed", reason, tuple(objection) if task.spec.send_back else ())
