"""Rebuilds, from the journal, the request that a task last sent to its model."""

from gonogo.journal import events as ev
from gonogo.journal.messages import Message, UserMessage
from gonogo.journal.state import RunState
from gonogo.models.wire import Request
from gonogo.spec.problems import BadInput


def last_request(state: RunState, task_id: str) -> Request:
    started = request = None
    messages: list[Message] = []
    turns: set[int] = set()
    open_calls: set[str] = set()
    for _, _, event in state.task(task_id).transcript:
        match event:
            case ev.ConversationStarted():
                started, messages, open_calls = event, [UserMessage(event.prompt)], set()
            case ev.Told():
                messages.append(UserMessage(event.text))
            case ev.Replied() if event.call in turns:
                messages.append(event.reply)
                open_calls = {call.id for call in event.reply.calls}
            case ev.ToolFinished() if event.result.call_id in open_calls:
                messages.append(event.result)
            case ev.CallReserved(purpose="turn"):
                turns.add(event.call)
                request = (started, event, list(messages))
    if not request or not request[0]:
        raise BadInput(f"{task_id} has sent no request.")
    started, reserved, messages = request
    assert started
    model = next(each for each in state.models[started.agent] if each.id == reserved.model)
    cap = reserved.max_output_tokens
    return Request(model, started.system, started.tools, messages, cap, started.effort)
