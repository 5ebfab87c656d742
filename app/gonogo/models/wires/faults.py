"""Sorts providers' errors by what the engine should do about them."""

import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from gonogo.models.wire import Fault, FaultKind
from gonogo.spec.config.model import Model

CUT_OFF = Fault("unavailable", "The stream ended before the reply did.", maybe_billed=True)

_MAX_MESSAGE_CHARS = 600
_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit balance|arrearage|余额不足"
    r"|billing_(error|hard_limit|not_active)|budget[_ ](has been )?exceeded"
    r"|spend(ing)?[_ ](limit|cap)|usage limits?\b|PerDay",
    re.IGNORECASE,
)
_OVERFLOW = re.compile(
    r"context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|request_too_large"
    r"|input token count|range of input length|prompt exceeds max|maximum prompt length"
    r"|many-image requests",
    re.IGNORECASE,
)
_KEY = re.compile(r"api[_ -]?key.{0,12}(invalid|not valid|expired)|(in)?valid[_ ]api[_ ]key", re.I)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
# An error inside a stream comes under status 200, so its type stands in for the status.
_STATUS_OF_TYPE = {
    "rate_limit": 429,
    "authentication": 401,
    "permission": 403,
    "invalid_request": 400,
    "invalid_prompt": 400,
    "context_length": 400,
    "exceed_context": 400,
}
_GATEWAY_TIMEOUTS = (504, 524)
"""A proxy gave up waiting, and the model behind it may have finished."""


def rejection(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    """The fault for a response that did not begin a stream."""
    message = f"HTTP {status}: {_message(body)}"
    wait_s = _retry_after_s(headers, str(body))
    message += " Check the registry's base_url and model id." * (status == 404)
    return Fault(_kind(status, str(body)), message, status in _GATEWAY_TIMEOUTS, wait_s)


def stream_error(error: object) -> Fault:
    """The fault for an error that arrived after the stream began."""
    details = error if isinstance(error, dict) else {}
    label, code = f"{details.get('type')} {details.get('code')}", details.get("code")
    status = next((status for name, status in _STATUS_OF_TYPE.items() if name in label), 500)
    if isinstance(code, int) and 400 <= code < 600:
        status = code
    return Fault(_kind(status, str(error)), _message(error), maybe_billed=True)


def stalled(model: Model) -> Fault:
    return Fault("unavailable", f"Nothing arrived for {model.stall_timeout_s:g} s.", True)


def without_key(fault: Fault, key: str) -> Fault:
    """Providers echo a key that they refuse. Cutting comes second, so that it spares no half."""
    message = fault.message.replace(key, "[key]") if key else fault.message
    message = " ".join(message.split())[:_MAX_MESSAGE_CHARS]
    return Fault(fault.kind, message, fault.maybe_billed, fault.retry_after_s)


def _kind(status: int, text: str) -> FaultKind:
    if status == 402 or _QUOTA.search(text):
        return "quota"
    if status == 429:
        # A request above the whole allowance for a minute would never pass, however long it waited.
        return "overflow" if "Request too large" in text else "rate_limit"
    if status in (401, 403) or (status == 400 and _KEY.search(text)):
        return "key"
    if status == 413 or _OVERFLOW.search(text):
        return "overflow"
    return "unavailable" if status >= 500 or status in (408, 409, 425, 498, 499) else "rejected"


def _message(body: object) -> str:
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict):
        inner = body.get("error") or body.get("message") or body.get("detail")
        return _message(inner) if inner else str(body)
    return str(body or "no reason given")


def _retry_after_s(headers: Mapping[str, str], text: str) -> float | None:
    value = headers.get("retry-after", "")
    if not value and (delay := _RETRY_DELAY.search(text)):
        value = delay[1]
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(value),
        lambda: parsedate_to_datetime(value).timestamp() - time.time(),
    )
    for read in readings:
        with suppress(ValueError, OverflowError):
            if math.isfinite(seconds := read()):
                return max(seconds, 0.0)
    return None
