"""What a script may return. A plain string is short for `says`."""

import json
from dataclasses import dataclass, replace
from itertools import count

from tests.support.provider.billing import Tokens


@dataclass(frozen=True)
class Streamed:
    text: str = ""
    calls: tuple[tuple[str, str], ...] = ()
    thinking: str | None = None
    """By default a model thinks briefly whenever the request turns thinking on."""
    stop: str = "done"
    tokens: Tokens | None = None
    """Reported and billed in place of the provider's own count."""
    reports_usage: bool = True
    breaks: str | None = None
    gap_s: float = 0
    """The pause between events; with none, the reply leaves in one write."""


@dataclass(frozen=True)
class Rejected:
    status: int
    kind: str
    message: str
    retry_after: float | str | None = None


@dataclass(frozen=True)
class Raw:
    pieces: tuple[bytes, ...]
    status: int
    headers: dict


def says(text, **options):
    return Streamed(text, **options)


def calls(*named_arguments, text="", **options):
    """Each call is (name, arguments). Arguments given as a string are sent as they are."""
    written = tuple(
        (name, arguments if isinstance(arguments, str) else json.dumps(arguments))
        for name, arguments in named_arguments
    )
    return Streamed(text, written, **options)


def submits(summary="Done.", **fields):
    return calls(("submit", {"summary": summary, **fields}))


def in_turns(*replies):
    """A script that gives every conversation these replies, and then the last one again."""
    return lambda asked: replies[min(asked.turn, len(replies) - 1)]


def in_order(*replies):
    """A script that gives one reply to each request, retries included, then the last again."""
    numbers = count()
    return lambda asked: replies[min(next(numbers), len(replies) - 1)]


def empty():
    return Streamed(thinking="")


def refusal(reply=None):
    return replace(reply or says("I cannot help with that."), stop="refusal")


def invalid_json(name="read_file"):
    return calls((name, '{"path": "a.txt",, oops'))


def cut(reply=None):
    """The output cap falls in the middle of the reply's last call."""
    reply = reply or calls(("write_file", {"path": "half.txt", "content": "never finished"}))
    halved = [(name, written[: len(written) // 2]) for name, written in reply.calls[-1:]]
    return replace(reply, calls=(*reply.calls[:-1], *halved), stop="cut")


def missing_usage(reply=None):
    return replace(reply or submits(), reports_usage=False)


def _broken(how, reply):
    return replace(reply or says("This reply will never"), breaks=how)


def reset(reply=None):
    """This and the next three send, and bill, the reply's content but never its end."""
    return _broken("reset", reply)


def stall(reply=None):
    return _broken("stall", reply)


def early_end(reply=None):
    return _broken("end", reply)


def mid_stream_error(reply=None):
    return _broken("error", reply)


def status(code, retry_after=None, message="Something went wrong."):
    kind = "rate_limit" if code == 429 else "server" if code >= 500 else "invalid"
    return Rejected(code, kind, message, retry_after)


def rate_limited(retry_after=None):
    return status(429, retry_after, "Rate limit reached. Try again later.")


def overloaded():
    return Rejected(503, "overloaded", "Overloaded")


def overflow():
    return Rejected(400, "overflow", "Your input exceeds the context window of this model.")


def bad_key(key="sk-…"):
    return Rejected(401, "key", f"Incorrect API key provided: {key}.")


def no_quota():
    message = "You exceeded your current quota, please check your plan and billing details."
    return Rejected(429, "quota", message)


def raw(*pieces, status=200, headers=None):
    """Exactly these pieces, unbilled: bytes as they are, a dict as one server-sent event."""
    written = (p if isinstance(p, bytes) else f"data: {json.dumps(p)}\n\n".encode() for p in pieces)
    return Raw(tuple(written), status, {"content-type": "text/event-stream"} | (headers or {}))
