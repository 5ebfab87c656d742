"""An agent's turns. Each step follows from the task's state alone, so a resume needs no other."""

from dataclasses import replace
from itertools import takewhile

from gonogo.engine.runners.agent import conversation
from gonogo.engine.spend.calls import USEFUL_OUTPUT_TOKENS, Call, NoReply
from gonogo.engine.inputs import task_input_problems
from gonogo.engine.host.task_host import Job
from gonogo.engine.runners.agent.repetition import REPEATS, cycle_length
from gonogo.engine.run import TaskFailed
from gonogo.engine.checks.signals import signals_of
from gonogo.engine.runners.agent.submit import output_schema, unmet
from gonogo.engine.runners.agent.tool_calls import answer_calls
from gonogo.insight.results import handoff_markdown
from gonogo.journal import events as ev
from gonogo.journal.messages import Reply, ToolResult, UserMessage
from gonogo.spec.handoff import Handoff

FIRST_OUTPUT_CAP_TOKENS = 16_000
CONTEXT_SHARE = 0.8
MAX_REMINDERS = 3
MAX_REPLIES_WITHOUT_A_CALL = 6

REMINDER = "You called no tool. Go on with your tools, or end the task by calling `submit`."
CUT = "Your reply was cut off at the output limit, so none of its calls ran. Take smaller steps."
LOOPING = (
    f"You have made the same calls with the same results {REPEATS} times. Do something else, or "
    "`submit` what you have. If you repeat them again you will be stopped."
)


class Stuck(Exception):
    """This agent cannot finish the task, though another might."""


async def work_as_agent(job: Job) -> None:
    """Ends with a handoff on record, or raises TaskFailed."""
    task = job.task
    if not task.conversation:
        if not task.is_delegate and (
            faults := task_input_problems(job.live.state, task, job.agent)
        ):
            raise TaskFailed(f"{job.agent.id} cannot start: {'; '.join(faults)}")
        await conversation.start(job)
    elif job.service_url:
        job.notices.append(f"The service was restarted, and now runs at {job.service_url}")
    await _converse_or_escalate(job)


async def _converse_or_escalate(job: Job) -> None:
    task = job.task
    try:
        await _converse(job)
    except Stuck as stuck:
        successor = job.agent.on_failure.escalate_to
        has_escalated = any(c.cause == "escalation" for c in task.events(ev.ConversationStarted))
        if successor not in job.spec.agents or has_escalated:
            raise TaskFailed(str(stuck)) from None
        handed = handoff_markdown(task.handoff, exact=True) if task.handoff else ""
        reason = f"{task.agent} could not finish this task: {stuck}\n\n{handed}".strip()
        await conversation.start(replace(job, successor=successor), taking_over=reason)
        await _converse_or_escalate(job)


async def _converse(job: Job) -> None:
    task, tools = job.task, conversation.tools_of(job)
    while task.open_calls or not task.handoff:
        last = task.messages[-1]
        if isinstance(last, Reply) and _just_answered(job, "context") and not _submits(last):
            await _continue_afresh(job, last.text)
        elif task.open_calls:
            await answer_calls(job, tools)
        elif _just_answered(job, "limit"):
            _hand_over_what_exists(job)
        elif isinstance(last, Reply):
            await _respond_to_plain_reply(job, last)
        else:
            if isinstance(last, ToolResult):
                _check_progress(job)
            await _take_turn(job)
    if task.handoff.status == "partial":
        raise Stuck(_limit_reached(job) or "it handed over only part of the work")


def _just_answered(job: Job, cause: str) -> bool:
    effort = job.task.effort
    return effort.told_at.get(cause) == effort.turns - 1


def _submits(reply: Reply) -> bool:
    return any(call.name == "submit" for call in reply.calls)


async def _take_turn(job: Job) -> None:
    task, emit = job.task, job.live.emit
    await job.live.gates.cleared()
    while job.notices:
        emit(ev.Told(task.id, job.notices.pop(), "notice"))
    if task.inbox:
        emit(ev.Told(task.id, "The user says: " + "\n\n".join(task.inbox), "person"))
    told_at = task.effort.told_at
    if "limit" not in told_at and told_at.get("context") != task.effort.turns:
        if limit := _limit_reached(job):
            text = f"This is your last turn: {limit}. Call `submit` with what you have, as partial."
            emit(ev.Told(task.id, text, "limit"))
        elif _context_is_nearly_full(job):
            emit(
                ev.Told(
                    task.id, f"Your context is nearly full. {conversation.NOTE_REQUEST}", "context"
                )
            )
    match await job.live.caller.reply(_next_call(job)):
        case NoReply("overflow"):
            await _continue_afresh(job, "")
        case NoReply(_, reason):
            raise TaskFailed(reason)


def _next_call(job: Job) -> Call:
    task, started = job.task, job.task.conversation
    assert started
    growth = 2 ** min(task.effort.cut_replies, 8)
    left_tokens = job.agent.budget.max_tokens - task.effort.output_tokens
    cap = min(FIRST_OUTPUT_CAP_TOKENS * growth, max(left_tokens, USEFUL_OUTPUT_TOKENS))
    models, floor = job.spec.models[job.agent.id], USEFUL_OUTPUT_TOKENS * growth
    return Call(
        task, models, started.system, started.tools, task.messages, cap, floor, started.effort
    )


def _context_is_nearly_full(job: Job) -> bool:
    model = job.spec.models[job.agent.id][0]
    # With only one exchange behind it, a fresh conversation would be as full.
    has_history = sum(isinstance(each, Reply) for each in job.task.messages[:200]) > 1
    return has_history and _next_call(job).size(model).likely > model.context_tokens * CONTEXT_SHARE


async def _continue_afresh(job: Job, note: str) -> None:
    written = note.strip() or await conversation.note_from_excerpts(job)
    if isinstance(written, NoReply):
        raise TaskFailed(written.reason)
    conversation.continue_from(job, written)


def _limit_reached(job: Job) -> str | None:
    effort, limits = job.task.effort, job.agent.budget
    reached = {
        f"max_turns ({limits.max_turns})": effort.turns >= limits.max_turns,
        # One that used its last call may still finish; one that asked for another may not.
        f"max_tool_calls ({limits.max_tool_calls})": effort.tool_calls > limits.max_tool_calls,
        f"max_tokens ({limits.max_tokens})": effort.output_tokens >= limits.max_tokens,
        f"timeout_s ({limits.timeout_s:g})": effort.busy_s >= limits.timeout_s,
        f"max_usd ({limits.max_usd})": limits.max_usd is not None
        and effort.spent_usd >= limits.max_usd,
    }
    return next((f"the limit {name} is reached" for name, hit in reached.items() if hit), None)


def _hand_over_what_exists(job: Job) -> None:
    texts = [
        each.text for each in job.task.messages if isinstance(each, Reply) and each.text.strip()
    ]
    summary = texts[-1] if texts else "The agent handed over nothing."
    job.live.emit(ev.HandoffAccepted(job.task.id, Handoff(summary=summary, status="partial")))


def _check_progress(job: Job) -> None:
    task = job.task
    if task.effort.refused_handoffs > job.agent.on_failure.retries:
        last = task.events(ev.HandoffRefused)[-1]
        raise Stuck(f"its handoff failed {last.rule}: {last.reason}")
    if length := cycle_length(task.messages):
        told_at = task.effort.told_at.get("loop")
        if told_at is None:
            job.live.emit(ev.Told(task.id, LOOPING, "loop"))
        elif task.effort.turns >= told_at + length:
            reply = next(each for each in reversed(task.messages) if isinstance(each, Reply))
            reason = "it kept repeating the same calls with the same results"
            job.refusal(reply.calls[0].name, reply.calls[0].arguments, "loop", reason)
            raise Stuck(reason)


async def _respond_to_plain_reply(job: Job, reply: Reply) -> None:
    task = job.task
    if reply.stop == "refusal":
        raise Stuck(f"the model refused: {reply.text or 'it gave no reason'}")
    replies = (each for each in reversed(task.messages) if isinstance(each, Reply))
    if len([*takewhile(lambda each: not each.calls, replies)]) > MAX_REPLIES_WITHOUT_A_CALL:
        raise Stuck(
            f"it made no call in {MAX_REPLIES_WITHOUT_A_CALL} replies, some of them cut off"
        )
    if reply.stop == "cut":
        return job.live.emit(ev.Told(task.id, CUT, "cut"))
    texts = _plain_replies(job)
    summary = max(texts, key=len).strip()
    if len(texts) > 1 and summary and not output_schema(job) and not signals_of(job):
        handoff = Handoff(summary=summary)
        if not await unmet(job, handoff):
            if not task.effort.tool_calls:
                note = f"{task.id} answered without calling any tool, so nothing backs its answer."
                job.live.emit(ev.Noted(note, task.id))
            return job.live.emit(ev.HandoffAccepted(task.id, handoff))
    if len(texts) > MAX_REMINDERS:
        said = " ".join(reply.text.split()) or "nothing"
        raise Stuck(f"it never called submit. It last said: {said:.200}")
    return job.live.emit(ev.Told(task.id, REMINDER, "reminder"))


def _plain_replies(job: Job) -> list[str]:
    """The texts of the replies, counting back from the last, that called no tool."""
    texts = []
    for message in reversed(job.task.messages):
        if isinstance(message, Reply) and not message.calls and message.stop == "done":
            texts.append(message.text)
        elif message != UserMessage(REMINDER):
            break
    return texts
