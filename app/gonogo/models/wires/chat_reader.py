"""Reads a Chat Completions stream."""

import re
from dataclasses import dataclass, field, replace

from gonogo.journal.events import StreamKind
from gonogo.journal.messages import Part, Stop, Text, Thinking
from gonogo.models.wire import Answer, Fault, OnDelta, Request
from gonogo.models.wires.chat_calls import Calls
from gonogo.models.wires.faults import CUT_OFF, stream_error
from gonogo.models.wires.history import finished, stamped
from gonogo.models.wires.usage import openai_usage, reported_cost
from gonogo.spec.base import Json

DONE: Json = {"type": "[DONE]"}
"""Stands for the line that closes a stream, which is not JSON."""

_STOPS: dict[str, Stop] = {
    "length": "cut",
    "model_length": "cut",
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "content_filter": "refusal",
    "sensitive": "refusal",
    "refusal": "refusal",
}
_INTERRUPTED = re.compile(r"error|abort|cancel|interrupt|timeout|insufficient", re.IGNORECASE)
_SIGNED_FIELDS = ("reasoning_details", "thinking_blocks", "reasoning_items")
_JOINED_FIELDS = ("text", "summary", "thinking")


@dataclass(slots=True)
class Reader:
    request: Request
    on_delta: OnDelta
    text: list[str] = field(default_factory=list)
    text_shown_as: StreamKind = "text"
    thinking: list[str] = field(default_factory=list)
    thinking_field: str = ""
    signed: Json = field(default_factory=dict)
    calls: Calls = field(default_factory=Calls)
    finish_reason: str | None = None
    has_refused: bool = False
    is_closed: bool = False
    usage: Json = field(default_factory=dict)

    @property
    def has_output(self) -> bool:
        return bool(self.text or self.thinking or self.signed or self.calls)

    def read(self, event: Json) -> Fault | None:
        self.usage = event.get("usage") or self.usage
        # OpenRouter can follow a reply that reached its cap with an error that says the same.
        if (error := event.get("error")) and self.finish_reason != "length":
            return self._failed(error, is_final=bool(event.get("usage")))
        if not (choices := event.get("choices")):
            self.is_closed |= event == DONE
        for choice in choices or ():
            if reason := choice.get("finish_reason"):
                own_place = (event.get("x_groq") or choice).get("usage") or {}
                self.finish_reason, self.usage = reason, self.usage or own_place
            if error := choice.get("error"):
                return self._failed(error, is_final=bool(event.get("usage")))
            delta = choice.get("delta") or {}
            content = delta.get("content")
            if not content or len(delta) > 1:
                self._read_rest(delta)
            if isinstance(content, list):
                self._read_parts(content)
            elif content:
                self._say(content)
        return None

    def _say(self, text: str) -> None:
        # This is only for the live view. The whole reply is split once it has ended.
        if "<think>" in text and not "".join(self.text).strip():
            self.text_shown_as = "thinking"
        self.text.append(text)
        self.on_delta(self.text_shown_as, text)
        if "</think>" in text:
            self.text_shown_as = "text"

    def _think(self, thought: str, field_name: str) -> None:
        self.thinking_field = field_name
        self.thinking.append(thought)
        self.on_delta("thinking", thought)

    def _read_parts(self, parts: list[Json]) -> None:
        for part in parts:
            if part.get("type") == "thinking":
                inner = part.get("thinking") or ""
                pieces = [inner] if isinstance(inner, str) else (p.get("text", "") for p in inner)
                self._think("".join(pieces), "content")
            elif part.get("text"):
                self._say(part["text"])

    def _read_rest(self, delta: Json) -> None:
        name = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
        if thought := delta.get(name):
            self._think(thought, name)
        for name in _SIGNED_FIELDS:
            for piece in delta.get(name) or ():
                _join(self.signed.setdefault(name, []), piece)
        if refusal := delta.get("refusal"):
            self.has_refused = True
            self._say(refusal)
        for fragment in delta.get("tool_calls") or ():
            if written := self.calls.add(fragment):
                self.on_delta("call", written)

    def _failed(self, error: object, is_final: bool) -> Fault:
        """A count from before the failure may be short, so only a final one is a bill."""
        fault, bill = stream_error(error, self.has_output), self.usage if is_final else {}
        return replace(fault, usage=openai_usage(bill), reported_usd=reported_cost(bill))

    def outcome(self) -> Answer | Fault:
        usage, reason = openai_usage(self.usage), self.finish_reason
        if not reason:
            if not (usage and self.is_closed):
                return CUT_OFF
            reason = "length" if usage.output_tokens >= self.request.max_output_tokens else "stop"
        if _INTERRUPTED.search(reason):
            return self._failed(f"The provider gave up on the reply: {reason}.", is_final=True)
        model = self.request.model
        native: Json = {"field": self.thinking_field} if self.thinking else {}
        parts: list[Part] = [
            Thinking("".join(self.thinking), stamped(model, self.signed or native)),
            Text("".join(self.text)),
            *self.calls.finished(model),
        ]
        stop = "refusal" if self.has_refused else _STOPS.get(reason.partition(":")[0], "done")
        return finished(self.request, parts, stop, usage, reported_cost(self.usage))


def _join(blocks: list[Json], piece: Json) -> None:
    """Signed reasoning is streamed in pieces, and must go back whole."""
    last = blocks[-1] if blocks else {}
    is_same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    is_whole = "data" in piece or "encrypted_content" in piece
    if not last or not is_same or is_whole or last.get("signature"):
        blocks.append(piece)
        return
    for key, value in piece.items():
        # With the signature, litellm repeats all the text that it signs.
        is_repeat = piece.get("signature") and value == last.get(key)
        if value and not is_repeat:
            last[key] = (last.get(key) or "") + value if key in _JOINED_FIELDS else value
