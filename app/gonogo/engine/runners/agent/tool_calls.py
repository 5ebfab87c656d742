"""Answers each tool call of a reply exactly once."""

import time
from dataclasses import replace
from itertools import groupby
from typing import Any

from gonogo.engine.host import shell_runner as commands
from gonogo.engine.host.task_host import Job
from gonogo.engine.host.permission import Intent, clear, may_repeat
from gonogo.engine.runners.agent.submit import SUBMIT, submit
from gonogo.engine.files.writing import content_of, digest_of
from gonogo.guard.policy import WRITERS
from gonogo.guard.verdict import Denied
from gonogo.journal import events as ev
from gonogo.journal.messages import Reply, ToolCall, ToolResult
from gonogo.tools.base import Outcome, Tool

UNKNOWN_OUTCOME = (
    "The engine stopped while this ran, so its outcome is unknown. The user chose not to repeat it."
)
WRITE_FAILED = "Not taken, since a write in this turn failed. Deal with that, then `submit` again."
# Their time is spent waiting for a person or for another agent, which no timeout counts.
_UNTIMED = ("delegate", "ask_user")


async def answer_calls(job: Job, tools: dict[str, Tool[Any]]) -> None:
    """In the model's order, but `submit` last, so that it vouches for all the others."""
    calls = sorted(job.task.open_calls.values(), key=lambda call: call.name == SUBMIT)
    allowance = job.agent.budget.max_tool_calls - job.task.effort.tool_calls
    if "limit" in job.task.effort.told_at:
        allowance = 0
    allowed = {call.id for call in calls[: max(allowance, 0)]}

    def runs_in_parallel(call: ToolCall) -> bool:
        return call.name in tools and tools[call.name].runs_in_parallel

    async def answer(call: ToolCall) -> None:
        if call.name == SUBMIT and _a_write_failed(job):
            finish(job, call, Outcome.error(WRITE_FAILED))
        elif call.name == SUBMIT:
            await submit(job, call)
        elif call.id in allowed:
            await _answer(replace(job, call_id=call.id), call, tools)
        else:
            reason = "You are at your limit. Call `submit` with what you have."
            finish(job, call, job.refusal(call.name, call.arguments, "budget", reason))

    for in_parallel, group in groupby(calls, key=runs_in_parallel):
        batch = list(group)
        if in_parallel and len(batch) > 1:
            await job.live.activity.together([answer(call) for call in batch])
        else:
            for call in batch:
                await answer(call)


def _a_write_failed(job: Job) -> bool:
    """In this turn, so the handoff was worded as if it had worked. A last turn is taken anyway."""
    failed: set[str] = set()
    for message in reversed(job.task.messages):
        if isinstance(message, Reply):
            writes = {call.id for call in message.calls if call.name in WRITERS}
            return bool(writes & failed) and "limit" not in job.task.effort.told_at
        if isinstance(message, ToolResult) and message.is_error:
            failed.add(message.call_id)
    return False


def finish(job: Job, call: ToolCall, outcome: Outcome, elapsed_s: float = 0) -> None:
    if outcome.rule:
        outcome = job.refusal(call.name, call.arguments, outcome.rule, outcome.text)
    result = ToolResult(call.id, outcome.text, outcome.is_error, outcome.images)
    facts = (outcome.source, outcome.digest, outcome.exit_code, outcome.diff)
    job.live.emit(ev.ToolFinished(job.task.id, call.name, result, *facts, elapsed_s))


async def _answer(job: Job, call: ToolCall, tools: dict[str, Tool[Any]]) -> None:
    tool = tools.get(call.name)
    if tool is None:
        return finish(job, call, _not_offered(job, call, tools))
    try:
        arguments = tool.parse(call.arguments)
    except ValueError as mistake:
        return finish(job, call, Outcome.error(str(mistake)))
    accesses = tool.accesses(arguments)
    intent = Intent(
        call.id, call.name, call.arguments, accesses, lambda: tool.preview(arguments, job)
    )
    if tool.effect == "file" and (written := _written_before_restart(job, call)):
        return finish(job, call, written)
    if outcome := await begin(job, intent, tool.effect):
        return finish(job, call, outcome)
    started = time.monotonic()
    try:
        outcome = await tool.run(arguments, job)
    except OSError as error:
        outcome = Outcome.error(f"{call.name} failed: {error}")
    elapsed_s = 0 if call.name in _UNTIMED else time.monotonic() - started
    return finish(job, call, await after_hooks(job, intent, outcome), elapsed_s)


async def begin(job: Job, intent: Intent, effect: str) -> Outcome | None:
    """Get permission and journal the intent. Returns an outcome if the call must not run."""
    if effect == "other" and intent.call_id in job.task.started_calls:
        if commands.finished_before_restart(job):
            return None
        if not await may_repeat(job, intent):
            return Outcome.error(UNKNOWN_OUTCOME)
    if refusal := await clear(job, job.guard, intent):
        return refusal
    if effect != "none":
        job.live.emit(ev.ToolStarted(job.task.id, intent.call_id))
    if effect == "other":
        await job.live.commit()
    return None


async def after_hooks(job: Job, intent: Intent, outcome: Outcome) -> Outcome:
    if not job.live.has_hooks("after_tool"):
        return outcome
    result = {"text": outcome.text, "is_error": outcome.is_error, "exit_code": outcome.exit_code}
    payload = intent.hook_payload(job) | {"result": result}
    problem = await job.live.hooks.fire("after_tool", payload, intent.tool, intent.command)
    return replace(outcome, text=f"{outcome.text}\n\n{problem}") if problem else outcome


def _not_offered(job: Job, call: ToolCall, tools: dict[str, Tool[Any]]) -> Outcome:
    yours = f"Your tools: {', '.join([*tools, SUBMIT])}."
    if call.name == "delegate" and job.task.is_delegate:
        return Outcome.error(
            f"A delegate cannot delegate. Do the work yourself. {yours}", "nesting"
        )
    verdict = job.guard.judge(call.name, [])
    if isinstance(verdict, Denied):
        return Outcome.error(f"{verdict.reason} {yours}", verdict.rule)
    return Outcome.error(f"{call.name} is not offered to you. {yours}", "menu")


def _written_before_restart(job: Job, call: ToolCall) -> Outcome | None:
    if call.id not in job.task.started_calls:
        return None
    for _, _, event in reversed(job.task.attempt_records):
        if isinstance(event, ev.ToolStarted):
            break
        if isinstance(event, ev.FileWritten):
            if digest_of(content_of(job.workspace.root / event.path)) == event.after:
                return Outcome(f"Wrote {event.path}.", source=event.path, digest=event.after)
    return None
