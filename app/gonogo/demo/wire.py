"""The demo's model. Its reply depends only on the request, so resume and fork work as usual."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from math import ceil

from gonogo.demo.script import Demo, Turn, call, demo_of, submit
from gonogo.engine.spend.sizes import whole_size
from gonogo.journal.events import StreamKind
from gonogo.journal.messages import (
    Message,
    Part,
    Reply,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from gonogo.models.wire import Answer, OnDelta, Request

FIRST_TOKEN_S = 0.4
CHUNK_S = 0.04
CHARS_PER_S: dict[StreamKind, int] = {"thinking": 220, "text": 180, "call": 900}
CHARS_PER_TOKEN = 3.5


class ScriptedWire:
    def __init__(self) -> None:
        self._is_paced = os.environ.get("GONOGO_DEMO_PACE") != "0"

    async def send(self, request: Request, on_delta: OnDelta) -> Answer:
        demo = demo_of(request.model.id.rpartition("/")[2])
        parts = _parts(_next_turn(demo, request), len(request.messages))
        pieces = [_streamed(part) for part in parts]
        await asyncio.sleep(FIRST_TOKEN_S * demo.slowness * self._is_paced)
        for kind, text in pieces:
            step = (
                ceil(CHARS_PER_S[kind] * CHUNK_S / demo.slowness) if self._is_paced else len(text)
            )
            for start in range(0, len(text), step):
                on_delta(kind, text[start : start + step])
                await asyncio.sleep(CHUNK_S * self._is_paced)
        output_chars = sum(len(text) for _, text in pieces)
        return Answer(Reply(request.model.id, parts), _usage(request, output_chars))

    async def close(self) -> None:
        pass


def _next_turn(demo: Demo, request: Request) -> Turn:
    if [tool.name for tool in request.tools] == ["verdict"]:
        return Turn(call("verdict", reason="The demo's judge passes everything.", passes=True))
    last = request.messages[-1].text
    if "# The user asks\n" in last:
        return Turn(say="The demo's model is a script. A real one would answer from its own work.")
    if "# The user asks for a revision\n" in last:
        why = "The demo's model is a script, so it cannot act on your comments."
        return Turn(submit(why, output={"checked": [], "unchanged_because": why}))
    agent = re.search(r"^- You are ([\w.-]+)\.$", request.system, re.MULTILINE)
    if not agent or agent[1] not in demo.parts:
        return Turn(submit("The demo has no script for this agent.", status="blocked"))
    prompt = next(each.text for each in request.messages if isinstance(each, UserMessage))
    part, played = demo.parts[agent[1]](prompt), _results_by_turn(request.messages)
    try:
        turn = next(part)
        for results in played:
            turn = part.send(results)
    except StopIteration:
        last = " ".join(result.text for results in played[-1:] for result in results)
        return Turn(submit(f"The demo's script ends here. {last:.1000}", status="blocked"))
    return turn


def _results_by_turn(messages: Sequence[Message]) -> list[list[ToolResult]]:
    results = {each.call_id: each for each in messages if isinstance(each, ToolResult)}
    replies = (each for each in messages if isinstance(each, Reply))
    return [[results[each.id] for each in reply.calls] for reply in replies]


def _parts(turn: Turn, position: int) -> tuple[Part, ...]:
    calls = (
        ToolCall(f"call_{position}_{number}", tool, json.dumps(arguments, ensure_ascii=False))
        for number, (tool, arguments) in enumerate(turn.calls)
    )
    spoken = (part for part in (Thinking(turn.think), Text(turn.say)) if part.text)
    return (*spoken, *calls)


def _streamed(part: Part) -> tuple[StreamKind, str]:
    if isinstance(part, ToolCall):
        return "call", f"\n{part.name} {part.arguments}"
    return part.type, part.text


def _usage(request: Request, output_chars: int) -> Usage:
    """As a provider with a prompt cache would count: all before the last reply was sent before."""

    def tokens(messages: Sequence[Message]) -> int:
        return whole_size(request.system, request.tools, messages).likely

    replies = [index for index, each in enumerate(request.messages) if isinstance(each, Reply)]
    cached_tokens = tokens(request.messages[: replies[-1]]) if replies else 0
    return Usage(
        cache_read_tokens=cached_tokens,
        cache_write_tokens=tokens(request.messages) - cached_tokens,
        output_tokens=min(round(output_chars / CHARS_PER_TOKEN), request.max_output_tokens),
    )
