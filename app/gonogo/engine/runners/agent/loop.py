"""An agent's turns. Each step follows from the task's state alone, so a resume needs no other."""

from collections.abc import Awaitable, Callable
from itertools import islice, takewhile

from gonogo.engine.checks.signals import signals_of
from gonogo.engine.failure import TaskFailed
from gonogo.engine.host.task_host import TaskHost
from gonogo.engine.inputs import task_input_problems
from gonogo.engine.runners.agent import conversation
from gonogo.engine.runners.agent.instructions import LocalInstructions
from gonogo.engine.runners.agent.repetition import REPEATS, cycle_length
from gonogo.engine.runners.agent.submit import SUBMIT, failed_checks, output_schema
from gonogo.engine.runners.agent.tool_calls import answer_calls
from gonogo.engine.spend.calls import USEFUL_OUTPUT_TOKENS, Call, NoReply
from gonogo.insight.results import handoff_markdown
from gonogo.journal import events as ev
from gonogo.journal.messages import Message, Reply, ToolResult, UserMessage
from gonogo.spec.handoff import Handoff
from gonogo.spec.model_habits import CALLS_NOT_PARSED, writes_call_as_text

FIRST_OUTPUT_CAP_TOKENS = 16_000
# Thinking counts toward the cap, and a reply that is cut is paid for. These follow vendors' advice.
FIRST_THINKING_CAP_TOKENS = {
    "low": 25_000,
    "medium": 25_000,
    "high": 32_000,
    "xhigh": 64_000,
    "max": 64_000,
}
CONTEXT_SHARE = 0.8
MAX_REMINDERS = 3
MAX_REPLIES_WITHOUT_A_CALL = 6

REMINDER = "You called no tool. Go on with your tools, or end the task by calling `submit`."
AS_TEXT = "You wrote a tool call as text, so nothing ran. Make it as a real tool call."
CUT = "Your reply was cut off at the output limit, so none of its calls ran. Take smaller steps."
LOOPING = (
    f"You have made the same calls with the same results {REPEATS} times. Do something else, or "
    "`submit` what you have. If you repeat them again you will be stopped."
)


AskModel = Callable[[Call], Awaitable[Reply | NoReply]]


class Stuck(Exception):
    """This agent cannot finish the task, though another might."""


async def run_agent(host: TaskHost, ask_model: AskModel | None = None) -> None:
    """Ends with a handoff on record, or raises TaskFailed."""
    task, notices = host.task, []
    if not task.conversation and task.attempt.follows:
        conversation.start_revision(host, task.attempt.follows)
    elif not task.conversation:
        if not task.is_delegate and (faults := task_input_problems(host.state, task, host.agent)):
            raise TaskFailed(f"{host.agent.id} cannot start: {'; '.join(faults)}")
        await conversation.start(host, host.agent)
    elif host.service_url:
        notices.append(f"The service was restarted, and now runs at {host.service_url}")
    shells = (each for each in task.events(ev.ToolFinished) if each.tool == "shell")
    if any(each.exit_code is None and not each.result.is_error for each in shells):
        notices.append("The engine restarted, so what you had running in the background has ended.")
    while True:
        try:
            return await _converse(host, notices, ask_model or host.reply)
        except Stuck as stuck:
            await _escalate(host, stuck)
            notices.clear()


async def _escalate(host: TaskHost, stuck: Stuck) -> None:
    task, successor = host.task, host.agent.on_failure.escalate_to
    has_escalated = any(c.cause == "escalation" for c in task.events(ev.ConversationStarted))
    if successor not in host.spec.agents or has_escalated:
        raise TaskFailed(str(stuck)) from None
    handed = handoff_markdown(task.handoff, exact=True) if task.handoff else ""
    reason = f"{task.agent} could not finish this task: {stuck}\n\n{handed}".strip()
    await conversation.start(host, host.spec.agents[successor], taking_over=reason)


async def _converse(host: TaskHost, notices: list[str], ask_model: AskModel) -> None:
    """`notices` is what the agent is told before its next turn."""
    task, tools = host.task, conversation.tools_of(host, host.agent)
    instructions = LocalInstructions(host, tools)
    while task.open_calls or not task.handoff:
        last = host.conversation.messages[-1]
        if isinstance(last, Reply) and _just_answered(host, "context") and not _submits(last):
            await _continue_afresh(host, last.text)
        elif task.open_calls:
            await answer_calls(host, tools)
        elif _just_answered(host, "limit"):
            _hand_over_what_exists(host)
        elif isinstance(last, Reply):
            await _respond_to_plain_reply(host, last)
        else:
            if isinstance(last, ToolResult):
                _check_progress(host)
                conversation.clear_if_cheaper(host)
            instructions.tell()
            await _take_turn(host, notices, ask_model)
    if task.handoff.status == "partial":
        raise Stuck(_limit_reached(host) or "it handed over only part of the work")


def _just_answered(host: TaskHost, cause: str) -> bool:
    tally = host.task.attempt.tally
    return tally.told_at.get(cause) == tally.turns - 1


def _submits(reply: Reply) -> bool:
    return any(call.name == SUBMIT for call in reply.calls)


async def _take_turn(host: TaskHost, notices: list[str], ask_model: AskModel) -> None:
    task, emit = host.task, host.record
    await host.wait_while_halted()
    while notices:
        emit(ev.Told(task.id, notices.pop(), "notice"))
    conversation.send_attachments(host)
    if task.inbox:
        emit(ev.Told(task.id, "The user says: " + "\n\n".join(task.inbox), "person"))
    told_at = task.attempt.tally.told_at
    if "limit" not in told_at and told_at.get("context") != task.attempt.tally.turns:
        if limit := _limit_reached(host):
            text = f"This is your last turn: {limit}. Call `submit` with what you have, as partial."
            emit(ev.Told(task.id, text, "limit"))
        elif _context_is_nearly_full(host):
            text = f"Your context is nearly full. {conversation.RECAP_REQUEST}"
            emit(ev.Told(task.id, text, "context"))
    match await ask_model(next_call(host)):
        case NoReply("overflow"):
            await _continue_afresh(host, "")
        case NoReply("rejected", reason):
            await _go_on_without_pictures(host, reason)
        case NoReply(_, reason):
            raise TaskFailed(reason)


async def _go_on_without_pictures(host: TaskHost, reason: str) -> None:
    """Providers word a bad picture in many ways, and a request without it costs nothing to try."""
    conversation = host.conversation
    if any(map(_has_pictures, conversation.since_last_reply())):
        host.record(ev.PicturesRefused(host.task.id, f"The picture cannot be shown: {reason}"))
    elif "image" in reason.lower() and any(map(_has_pictures, conversation.messages)):
        # Signed reasoning is bound to the history before it, so that cannot be edited.
        await _continue_afresh(host, "")
    else:
        raise TaskFailed(reason)


def _has_pictures(message: Message) -> bool:
    return not isinstance(message, Reply) and bool(message.images)


def next_call(host: TaskHost) -> Call:
    task, started, messages = host.task, host.conversation.started, host.conversation.messages
    growth = 2 ** min(task.attempt.tally.cut_replies, 8)
    left_tokens = host.agent.budget.max_tokens - task.attempt.tally.output_tokens
    models, floor = host.models, USEFUL_OUTPUT_TOKENS * growth
    first_cap = FIRST_OUTPUT_CAP_TOKENS
    if models[0].reasons:
        first_cap = FIRST_THINKING_CAP_TOKENS[started.effort or "medium"]
    cap = min(first_cap * growth, max(left_tokens, USEFUL_OUTPUT_TOKENS))
    return Call(task, models, started.system, started.tools, messages, cap, floor, started.effort)


def _context_is_nearly_full(host: TaskHost) -> bool:
    model = host.models[0]
    # With only one exchange behind it, a fresh conversation would be as full.
    has_history = any(islice(host.conversation.latest_replies(), 1, 2))
    return has_history and next_call(host).size(model).likely > model.context_tokens * CONTEXT_SHARE


async def _continue_afresh(host: TaskHost, recap: str) -> None:
    written = recap.strip() or await conversation.recap_from_excerpts(host)
    if isinstance(written, NoReply):
        raise TaskFailed(written.reason)
    conversation.continue_from(host, written)


def _limit_reached(host: TaskHost) -> str | None:
    tally, limits = host.task.attempt.tally, host.agent.budget
    used = {
        "max_turns": tally.turns,
        # One that used its last call may still finish; one that asked for another may not.
        "max_tool_calls": tally.tool_calls - 1,
        "max_tokens": tally.output_tokens,
        "timeout_s": tally.busy_s,
        "max_usd": tally.spent_usd,
    }
    for name, amount in used.items():
        if (most := getattr(limits, name)) is not None and amount >= most:
            return f"the limit {name} ({most:{'g' * (name == 'timeout_s')}}) is reached"
    return None


def _hand_over_what_exists(host: TaskHost) -> None:
    replies = (each for each in host.conversation.latest_replies() if each.text.strip())
    texts = (each.text for each in replies if not _holds_call_as_text(host, each))
    summary = next(texts, "The agent handed over nothing.")
    host.hand_over(Handoff(summary=summary, status="partial"))


def _check_progress(host: TaskHost) -> None:
    task = host.task
    if task.attempt.tally.refused_handoffs > host.agent.on_failure.retries:
        last = task.events(ev.HandoffRefused)[-1]
        raise Stuck(f"its handoff failed {last.rule}: {last.reason}")
    if length := cycle_length(host.conversation.messages):
        told_at = task.attempt.tally.told_at.get("loop")
        if told_at is None:
            host.record(ev.Told(task.id, LOOPING, "loop"))
        elif task.attempt.tally.turns >= told_at + length:
            call = next(host.conversation.latest_replies()).calls[0]
            reason = "it kept repeating the same calls with the same results"
            host.refuse(call.name, call.arguments, "loop", reason)
            raise Stuck(reason)


async def _respond_to_plain_reply(host: TaskHost, reply: Reply) -> None:
    task = host.task
    if reply.stop == "refusal":
        raise Stuck(f"the model refused: {reply.text or 'it gave no reason'}")
    idle = [*takewhile(lambda each: not each.calls, host.conversation.latest_replies())]
    # What follows such a call is no result either: the model may believe that it ran.
    if reply.stop == "done" and any(_holds_call_as_text(host, each) for each in idle):
        if len(idle) >= MAX_REMINDERS:
            raise Stuck(f"{reply.model} wrote its tool calls as text. {CALLS_NOT_PARSED}")
        return host.record(ev.Told(task.id, AS_TEXT, "reminder"))
    if len(idle) > MAX_REPLIES_WITHOUT_A_CALL:
        raise Stuck(
            f"it made no call in {MAX_REPLIES_WITHOUT_A_CALL} replies, some of them cut off"
        )
    if reply.stop == "cut":
        return host.record(ev.Told(task.id, CUT, "cut"))
    texts = _plain_replies(host)
    summary = max(texts, key=len).strip()
    if len(texts) > 1 and summary and not output_schema(host) and not signals_of(host):
        handoff = Handoff(summary=summary)
        if not await failed_checks(host, handoff) and not task.inbox:
            if not task.attempt.tally.tool_calls:
                note = f"{task.id} answered without calling any tool, so nothing backs its answer."
                host.record(ev.Noted(note, task.id))
            return host.hand_over(handoff)
    if len(texts) > MAX_REMINDERS and not task.inbox:
        said = " ".join(reply.text.split()) or "nothing"
        raise Stuck(f"it never called submit. It last said: {said:.200}")
    return host.record(ev.Told(task.id, REMINDER, "reminder"))


def _holds_call_as_text(host: TaskHost, reply: Reply) -> bool:
    return writes_call_as_text(reply.text, (tool.name for tool in host.conversation.started.tools))


def _plain_replies(host: TaskHost) -> list[str]:
    """The texts of the replies, counting back from the last, that called no tool."""
    texts = []
    for message in reversed(host.conversation.messages):
        if isinstance(message, Reply) and not message.calls and message.stop == "done":
            texts.append(message.text)
        elif message != UserMessage(REMINDER):
            break
    return texts
