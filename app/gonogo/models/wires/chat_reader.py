"""Reads a Chat Completions stream."""

from dataclasses import dataclass, field

from gonogo.journal.messages import (
    Part,
    Stop,
    Text,
    Thinking,
    Usage,
)
from gonogo.models.wire import Answer, Fault, OnDelta, Request
from gonogo.models.wires.chat_calls import Calls
from gonogo.models.wires.faults import CUT_OFF, stream_error
from gonogo.models.wires.history import (
    counted,
    finished,
    stamped,
)
from gonogo.spec.base import Json

_STOPS: dict[str, Stop] = {
    "length": "cut",
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "content_filter": "refusal",
    "sensitive": "refusal",
    "refusal": "refusal",
}
_SIGNED_FIELDS = ("reasoning_details", "thinking_blocks", "reasoning_items")
_JOINED_FIELDS = ("text", "summary", "thinking")
_FAILURES = ("error", "network_error", "insufficient_system_resource", "abort")


@dataclass(slots=True)
class Reader:
    request: Request
    on_delta: OnDelta
    text: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    thinking_field: str = ""
    signed: Json = field(default_factory=dict)
    calls: Calls = field(default_factory=Calls)
    finish_reason: str | None = None
    has_refused: bool = False
    usage: Json | None = None

    def read(self, event: Json) -> Fault | None:
        if error := event.get("error"):
            return stream_error(error)
        self.usage = event.get("usage") or self.usage
        for choice in event.get("choices") or ():
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            delta = choice.get("delta") or {}
            text = delta.get("content")
            if not text or len(delta) > 1:
                self._read_rest(delta)
            if text:
                self.text.append(text)
                self.on_delta("text", text)
        return None

    def _read_rest(self, delta: Json) -> None:
        name = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
        if thought := delta.get(name):
            self.thinking_field = name
            self.thinking.append(thought)
            self.on_delta("thinking", thought)
        for name in _SIGNED_FIELDS:
            for piece in delta.get(name) or ():
                _join(self.signed.setdefault(name, []), piece)
        if refusal := delta.get("refusal"):
            self.has_refused = True
            self.text.append(refusal)
            self.on_delta("text", refusal)
        for fragment in delta.get("tool_calls") or ():
            if written := self.calls.add(fragment):
                self.on_delta("call", written)

    def outcome(self) -> Answer | Fault:
        if not self.finish_reason:
            return CUT_OFF
        if self.finish_reason in _FAILURES:
            return stream_error(f"The provider gave up on the reply: {self.finish_reason}.")
        model = self.request.model
        native: Json = {"field": self.thinking_field} if self.thinking else {}
        parts: list[Part] = [
            Thinking("".join(self.thinking), stamped(model, self.signed or native)),
            Text("".join(self.text)),
            *self.calls.finished(model),
        ]
        reason = self.finish_reason.partition(":")[0]
        stop = "refusal" if self.has_refused else _STOPS.get(reason, "done")
        return finished(self.request, parts, stop, _usage(self.usage or {}))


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


def _usage(usage: Json) -> Usage | None:
    prompt, completion = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if not prompt or completion is None:
        return None
    details = usage.get("prompt_tokens_details") or {}
    read = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    written = (
        details.get("cache_write_tokens")
        or details.get("cache_creation_input_tokens")
        or usage.get("cache_creation_input_tokens")
        or 0
    )
    # Gemini counts its thoughts only in the total.
    output = max(completion, (usage.get("total_tokens") or 0) - prompt)
    return counted(prompt - read - written, read, written, output)
