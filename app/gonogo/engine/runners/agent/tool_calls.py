"""Answers each tool call of a reply exactly once."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from gonogo.engine.host.task_host import TaskHost
from gonogo.engine.runners.agent.submit import SUBMIT, submit
from gonogo.guard.policy import WRITERS
from gonogo.guard.verdict import Denied
from gonogo.journal.messages import ToolCall, ToolResult
from gonogo.spec.model_habits import mend_arguments
from gonogo.tools.base import Outcome, Tool

TURN_FAILED = "Not taken, since {} in this turn failed. Deal with that, then `submit` again."


async def answer_calls(host: TaskHost, tools: dict[str, Tool[Any]]) -> None:
    """In the model's order, but `submit` last, so that it vouches for all the others."""
    calls = sorted(host.task.open_calls.values(), key=lambda call: call.name == SUBMIT)
    most = host.agent.budget.max_tool_calls
    allowance = len(calls) if most is None else most - host.task.attempt.tally.tool_calls
    if "limit" in host.task.attempt.tally.told_at:
        allowance = 0
    allowed = {call.id for call in calls[: max(allowance, 0)]}

    schemas = {tool.name: tool.parameters for tool in host.conversation.started.tools}

    def runs_in_parallel(call: ToolCall) -> bool:
        return call.name in tools and tools[call.name].runs_in_parallel

    async def answer(call: ToolCall) -> None:
        call = replace(call, arguments=mend_arguments(call.arguments, schemas.get(call.name, {})))
        if call.name == SUBMIT and (failure := _failure_in_turn(host)):
            host.answer(call, Outcome.error(TURN_FAILED.format(failure)))
        elif call.name == SUBMIT:
            await submit(host, call)
        elif call.id not in allowed:
            reason = "You are at your limit. Call `submit` with what you have."
            host.answer(call, Outcome.error(reason, "budget"))
        elif call.name in tools:
            await host.call(tools[call.name], call)
        else:
            host.answer(call, _not_offered(host, call, tools))

    for in_parallel, group in groupby(calls, key=runs_in_parallel):
        batch = list(group)
        if in_parallel and len(batch) > 1:
            await host.together([answer(call) for call in batch])
        else:
            for call in batch:
                await answer(call)


def _failure_in_turn(host: TaskHost) -> str | None:
    """The handoff was worded as if it had worked. A last turn is taken anyway."""
    if "limit" in host.task.attempt.tally.told_at:
        return None
    since = host.conversation.since_last_reply()
    failed = {each.call_id for each in since if isinstance(each, ToolResult) and each.is_error}
    calls = next(host.conversation.latest_replies()).calls
    if any(call.id in failed for call in calls if call.name in WRITERS):
        return "a write"
    # An earlier one may be meant to fail, as a new test does before the change.
    commands = [call.id for call in calls if call.name == "shell"]
    return "the last command" if failed.intersection(commands[-1:]) else None


def _not_offered(host: TaskHost, call: ToolCall, tools: dict[str, Tool[Any]]) -> Outcome:
    yours = f"Your tools: {', '.join([*tools, SUBMIT])}."
    if call.name == "delegate" and host.task.is_delegate:
        return Outcome.error(
            f"A delegate cannot delegate. Do the work yourself. {yours}", "nesting"
        )
    verdict = host.guard.judge(call.name, [])
    if isinstance(verdict, Denied):
        return Outcome.error(f"{verdict.reason} {yours}", verdict.rule)
    return Outcome.error(f"{call.name} is not offered to you. {yours}", "menu")
