"""A request, in the same terms whichever API carried it."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from decimal import Decimal

from tests.support.provider.billing import Tokens


class Invalid(Exception):
    """The real API would answer 400."""


def check(condition, message):
    if not condition:
        raise Invalid(message)


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass
class Asked:
    api: str
    body: dict = field(repr=False)
    headers: dict = field(repr=False)
    model: str = ""
    max_output_tokens: int = 0
    system: str = ""
    tools: list[str] = field(default_factory=list)
    messages: list[tuple[str, str]] = field(default_factory=list)
    """(role, text), where the role is user, assistant or tool."""
    calls: list[tuple[str, dict]] = field(default_factory=list)
    """The tool calls so far, as (name, arguments)."""
    images: list[str] = field(default_factory=list, repr=False)
    """In base64."""
    wants_thinking: bool = False
    tokens: Tokens | None = None
    """What was billed, once the reply has begun."""
    cost: Decimal = Decimal(0)
    segments: list[str] = field(default_factory=list, repr=False)
    """All the text that counts as input, in the order in which a cache sees it."""
    _unanswered: set = field(default_factory=set, repr=False)
    _history: object = field(default_factory=hashlib.sha256, repr=False)

    @property
    def turn(self):
        return len(self._texts("assistant"))

    @property
    def results(self):
        return self._texts("tool")

    @property
    def prompt(self):
        """What the user said before the first reply."""
        roles = [role for role, _ in self.messages] + ["assistant"]
        return "\n\n".join(text for _, text in self.messages[: roles.index("assistant")])

    @property
    def last(self):
        return self.messages[-1][1]

    def _texts(self, role):
        return [text for said_by, text in self.messages if said_by == role]

    def signature(self, thinking):
        """Binds thinking to its text, its model and the conversation before it."""
        signed = self._history.copy()
        signed.update(f"{self.model}\n{thinking}".encode())
        return signed.hexdigest()[:32]

    def add_tool(self, name, description, schema):
        check(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"invalid tool name {name!r}")
        check(name not in self.tools, f"tool names must be unique: {name}")
        check(schema.get("type") == "object", f"{name}: the schema's type must be 'object'")
        self.tools.append(name)
        self.segments.append(name + description + compact(schema))

    def add_system(self, text):
        self.system += text
        self.segments.append(text)

    def add_user(self, text):
        check(text.strip(), "text content must not be empty")
        self._add("user", text)

    def add_assistant(self, text, calls, thinking=""):
        """Each call is (id, name, arguments as text)."""
        check(text.strip() or calls, "an assistant message must have content or tool calls")
        self._add("assistant", text)
        self.segments[-1] += thinking
        for call_id, name, arguments in calls:
            check(call_id and call_id not in self._unanswered, f"repeated call id {call_id!r}")
            self._unanswered.add(call_id)
            self.calls.append((name, json.loads(arguments)))
            self.segments[-1] += name + arguments

    def add_result(self, call_id, text):
        check(call_id in self._unanswered, f"the result for {call_id!r} follows no such call")
        self._unanswered.remove(call_id)
        self._add("tool", text)

    def finish(self):
        self.check_answered()
        check(self.messages, "at least one message is required")
        check(self.messages[-1][0] != "assistant", "this model does not support prefill")
        check(self.body.get("stream") is True, "this server only streams")
        check(self.max_output_tokens >= 1, "the output cap must be at least 1")
        check(self.body.get("tools") != [], "tools must not be an empty list")
        choice = self.body.get("tool_choice", "auto")
        check(choice in ("auto", {"type": "auto"}), "this model does not support a forced tool")

    def check_answered(self):
        check(not self._unanswered, f"tool calls without results: {sorted(self._unanswered)}")

    def check_fields(self, value, allowed):
        unknown = value.keys() - set(allowed.split())
        check(not unknown, f"unknown fields: {sorted(unknown)}")

    def _add(self, role, text):
        if role != "tool":
            self.check_answered()
        self.messages.append((role, text))
        self.segments.append(text)
        self._history.update(f"{role}\n{text}\n".encode())


@dataclass(frozen=True)
class Written:
    """A reply as the server is about to stream it."""

    number: int
    text: str
    thinking: str
    signature: str
    calls: list[tuple[str, str, str]]
    stop: str
    tokens: Tokens | None


def pieces(text):
    """Splits text as a model streams it, in larger pieces if there is a great deal."""
    step = max(12, len(text) // 200)
    return [text[start : start + step] for start in range(0, len(text), step)]
