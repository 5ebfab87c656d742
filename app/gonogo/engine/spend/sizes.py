"""How many tokens a request holds: an upper bound for the ledger, an estimate for the context."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from gonogo.journal.messages import Message, Reply, ToolCall, ToolSchema

# A token is at least a byte. Providers add tokens of their own around each message and tool.
REQUEST_FRAMING_TOKENS = 1_000
MESSAGE_FRAMING_TOKENS = 64
IMAGE_TOKENS_AT_MOST = 12_000
IMAGE_TOKENS_USUALLY = 1_600
BYTES_PER_TOKEN_USUALLY = 3.5


@dataclass(frozen=True, slots=True)
class Size:
    at_most: int
    likely: int


def whole_size(system: str, tools: Sequence[ToolSchema], messages: Sequence[Message]) -> Size:
    schemas = json.dumps([(tool.name, tool.description, tool.parameters) for tool in tools])
    head_bytes = len(system.encode()) + len(schemas)
    framing = REQUEST_FRAMING_TOKENS + MESSAGE_FRAMING_TOKENS * len(tools)
    return _grown(Size(head_bytes + framing, round(head_bytes / BYTES_PER_TOKEN_USUALLY)), messages)


def grown_size(reported_tokens: int, messages: Sequence[Message]) -> Size:
    """From the input and output that the provider reported for the last reply."""
    last = next(i for i in reversed(range(len(messages))) if isinstance(messages[i], Reply))
    # As input, a reply can take more tokens than it did as output.
    at_most = _grown(Size(reported_tokens, 0), messages[last : last + 1]).at_most
    return _grown(Size(at_most, reported_tokens), messages[last + 1 :])


def _grown(size: Size, messages: Sequence[Message]) -> Size:
    text_bytes = sum(map(_bytes_of, messages))
    images = sum(len(message.images) for message in messages if not isinstance(message, Reply))
    framing = MESSAGE_FRAMING_TOKENS * len(messages)
    return Size(
        size.at_most + text_bytes + framing + images * IMAGE_TOKENS_AT_MOST,
        size.likely + round(text_bytes / BYTES_PER_TOKEN_USUALLY) + images * IMAGE_TOKENS_USUALLY,
    )


def _bytes_of(message: Message) -> int:
    if not isinstance(message, Reply):
        return len(message.text.encode())
    total = 0
    for part in message.parts:
        text = part.id + part.name + part.arguments if isinstance(part, ToolCall) else part.text
        native = json.dumps(part.native) if part.native else ""
        total += MESSAGE_FRAMING_TOKENS + len(text.encode()) + len(native)
    return total
