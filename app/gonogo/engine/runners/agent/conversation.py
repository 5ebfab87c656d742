"""Starts an agent's conversations: the first, one after a full context, one after escalation."""

import json
from typing import Any

from gonogo.engine.runners.agent import prompts
from gonogo.engine.spend.calls import NoReply
from gonogo.engine.host.task_host import Job
from gonogo.engine.run import TaskFailed
from gonogo.engine.checks.verdicts import side_reply
from gonogo.engine.checks.signals import signals_of
from gonogo.engine.runners.agent.submit import submit_schema
from gonogo.journal import events as ev
from gonogo.journal.messages import Message, Reply
from gonogo.spec.config.rules import CHANGING_TOOLS
from gonogo.tools.base import Access, Tool

NOTE_REQUEST = (
    "Write a note for the fresh conversation that will continue this task. It will have the "
    "first message and your note, and nothing else. Say what you found and changed, with paths "
    "and the exact quotes that you mean to cite; what remains; and the next step. "
    "Reply in plain text and call no tool."
)


def tools_of(job: Job) -> dict[str, Tool[Any]]:
    available = dict(job.live.tools)
    if job.agent.delegates_to and not job.task.is_delegate:
        from gonogo.engine.runners.agent.delegation import Delegate

        available["delegate"] = Delegate(job.agent, job.spec.agents)
    return {name: available[name] for name in job.guard.offered(available)}


async def start(job: Job, *, taking_over: str = "") -> None:
    """`taking_over` says why the task has come to this agent, after another failed at it."""
    state, task, agent = job.live.state, job.task, job.agent
    tools = tools_of(job)
    await _read_primary_sources(job)
    can_write = any(name in tools for name in CHANGING_TOOLS)
    facts = [f"The service for this task runs at {job.service_url}"] if job.service_url else []
    if job.spec.test_command and "shell" in tools:
        facts.append(f"The project's tests run with: {job.spec.test_command}")
    prompt = prompts.first_message(
        state,
        task,
        agent,
        signals=signals_of(job),
        writes=job.writes() if can_write else None,
        facts=facts,
    )
    job.live.emit(
        ev.ConversationStarted(
            task.id,
            agent.id,
            prompts.system_prompt(job.spec, agent),
            (*(tool.schema for tool in tools.values()), submit_schema(job)),
            prompts.joined([prompt, prompts.section("You are taking over", taking_over)]),
            agent.effort,
            "escalation" if taking_over else "start",
        )
    )


async def _read_primary_sources(job: Job) -> None:
    for source in job.agent.primary_sources:
        reader = job.live.reader
        if job.permits(Access("read", source)):
            outcome = await reader.run(reader.parse(json.dumps({"path": source})), job)
            read = ev.SourceRead(
                job.task.id, outcome.source or source, outcome.text, outcome.digest
            )
            if outcome.is_error:
                job.live.emit(ev.Noted(f"{job.agent.id} has no {source} to read.", job.task.id))
        else:
            reason = job.refuses(Access("read", source)) or "Reading it needs approval."
            read = ev.SourceRead(job.task.id, source, f"Not read. {reason}")
        job.live.emit(read)


def continue_from(job: Job, note: str) -> None:
    task = job.task
    first = [each for each in task.events(ev.ConversationStarted) if each.cause != "context"][-1]
    title = "Your note from an earlier conversation, which ran out of context"
    prompt = prompts.joined([first.prompt, prompts.section(title, note)])
    job.live.emit(
        ev.ConversationStarted(
            task.id, first.agent, first.system, first.tools, prompt, first.effort, "context"
        )
    )


async def note_from_excerpts(job: Job) -> str | NoReply:
    """For a conversation that no longer fits: the model writes its note from a shortened copy."""
    messages, models = job.task.messages, job.spec.models[job.agent.id]
    if len(messages) == 1:
        raise TaskFailed(
            f"its first message does not fit the context of {models[0].id}. "
            "Give it less, or a model with a larger context."
        )
    # The provider's real limit may be lower than the one on record, so go by what it last took.
    room_chars = min(models[0].context_tokens, job.task.context_tokens or 8_000)
    share = max(room_chars // len(messages), 200)
    excerpts = "\n\n".join(_excerpt(message, share) for message in messages)[-2 * room_chars :]
    system = "These are excerpts of your own work on a task, which ran out of context."
    reply = await side_reply(job, models, "note", system, f"{excerpts}\n\n{NOTE_REQUEST}")
    return reply if isinstance(reply, NoReply) else reply.text or excerpts[-4_000:]


def _excerpt(message: Message, chars: int) -> str:
    text = message.text
    if isinstance(message, Reply):
        text += "".join(f"\n{call.name}({call.arguments})" for call in message.calls)
    return text if len(text) <= chars else f"{text[: chars // 2]} […] {text[-chars // 2 :]}"
