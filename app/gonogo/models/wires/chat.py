"""Requests for Chat Completions, as gateways, local servers and most vendors speak it."""

import re

from gonogo.journal.messages import (
    Image,
    Reply,
    Text,
    ToolCall,
    ToolResult,
)
from gonogo.models.wire import Request
from gonogo.models.wires.encoding import json_object
from gonogo.models.wires.history import (
    NOTHING,
    data_url,
    effort_of,
    filled,
    native_of,
    sendable,
)
from gonogo.spec.base import Json
from gonogo.spec.config.model import Model

PATH = "/chat/completions"

# Gemini wants a signature on every turn's first call, and documents this one for foreign calls.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_MISTRAL = re.compile(r"(mi|mini|magi|dev|code)stral|[mp]ixtral", re.IGNORECASE)
_QWEN_THINKING_SHARE = {"low": 8, "medium": 4}


def body(request: Request) -> Json:
    sent: Json = {
        "model": request.model.api_id,
        "stream": True,
        "stream_options": {"include_usage": True},
        **_limits(request),
    }
    if request.tools:
        sent["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for tool in request.tools
        ]
        if request.model.dialect == "zai":
            sent["tool_stream"] = True
    return sent | {"messages": _messages(request)}


def _limits(request: Request) -> Json:
    """The output cap and the reasoning settings, which each vendor spells its own way."""
    model, cap = request.model, request.max_output_tokens
    effort = {"reasoning_effort": level} if (level := effort_of(request)) else {}
    match model.dialect:
        case "openai":
            return {"max_completion_tokens": cap, **effort}
        case "zai" if model.reasons:
            thinking = {"type": "enabled", "clear_thinking": False}
            return {"max_tokens": cap, "thinking": thinking, **effort}
        case "dashscope" if model.reasons:
            # Its max_tokens may not count thinking, so the two share the cap that was reserved.
            budget = max(1, cap // _QWEN_THINKING_SHARE.get(request.effort or "", 2))
            return {
                "max_tokens": cap - budget,
                "thinking_budget": budget,
                "enable_thinking": True,
                "preserve_thinking": True,
            }
    return {"max_tokens": cap, **effort}


def _messages(request: Request) -> list[Json]:
    sent: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
    images: list[Image] = []
    for message in sendable(request):
        if isinstance(message, ToolResult):
            text = filled(message.text)
            sent.append({"role": "tool", "tool_call_id": message.call_id, "content": text})
            images += message.images
            continue
        if images:
            sent.append(_showing(images))
            images = []
        if isinstance(message, Reply):
            sent.append(_assistant(message, request.model))
        elif sent and sent[-1]["role"] == "user" and isinstance(sent[-1]["content"], str):
            # Many local models' templates insist that roles alternate.
            sent[-1]["content"] += f"\n\n{message.text}"
        else:
            sent.append({"role": "user", "content": filled(message.text)})
    sent += [_showing(images)] if images else []
    return _bridged(sent) if _MISTRAL.search(request.model.id) else sent


def _bridged(messages: list[Json]) -> list[Json]:
    """Wherever they are served, Mistral's models refuse a user's message after a tool's."""
    sent: list[Json] = []
    for message in messages:
        if message["role"] == "user" and sent and sent[-1]["role"] == "tool":
            sent.append({"role": "assistant", "content": NOTHING})
        sent.append(message)
    return sent


def _showing(images: list[Image]) -> Json:
    """A tool message holds only text, so its images follow the turn's results."""
    shown = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in images]
    caption = {"type": "text", "text": "The images from the tool results above:"}
    return {"role": "user", "content": [caption, *shown]}


def _assistant(reply: Reply, model: Model) -> Json:
    sent: Json = {"role": "assistant", "content": ""}
    if model.dialect == "deepseek":
        sent["reasoning_content"] = ""
    calls: list[Json] = []
    for part in reply.parts:
        if isinstance(part, Text):
            sent["content"] += part.text
        elif isinstance(part, ToolCall):
            # Servers parse the arguments of past calls, and refuse the request if they cannot.
            arguments = "{}" if json_object(part.arguments) is None else part.arguments
            function = {"name": part.name, "arguments": arguments}
            call = {"id": part.id, "type": "function", "function": function}
            calls.append(call | native_of(part, model) if part.native else call)
        elif native := native_of(part, model):
            sent |= {native["field"]: part.text} if "field" in native else native
    if calls:
        sent["tool_calls"] = calls
        if model.dialect == "gemini":
            calls[0].setdefault("extra_content", _UNSIGNED)
    if not sent["content"].strip():
        sent["content"] = None if calls else NOTHING
    return sent
