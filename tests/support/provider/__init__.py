"""A strict local provider that speaks Messages, Responses and Chat Completions.

    def script(asked):
        if asked.turn == 0:
            return calls(("read_file", {"path": "a.txt"}))
        return submits(f"It says {asked.results[0]}")

    with Provider(script) as provider:
        (home / "registry.toml").write_text(provider.registry("anthropic"))
        ...
    assert provider.bill == spent_usd

`Asked` is what a script sees, replies.py is what it may return, and `Provider` has the options.
"""

from tests.support.provider.asked import Asked
from tests.support.provider.billing import Prices, Tokens
from tests.support.provider.replies import (
    bad_key,
    calls,
    cut,
    early_end,
    empty,
    in_order,
    in_turns,
    invalid_json,
    mid_stream_error,
    missing_usage,
    no_quota,
    overflow,
    overloaded,
    rate_limited,
    raw,
    refusal,
    reset,
    says,
    stall,
    status,
    submits,
)
from tests.support.provider.server import APIS, KEY_ENV, NATIVE_APIS, Provider

__all__ = [
    "APIS", "KEY_ENV", "NATIVE_APIS", "Asked", "Prices", "Provider", "Tokens", "bad_key", "calls",
    "cut", "early_end", "empty", "in_order", "in_turns", "invalid_json", "mid_stream_error",
    "missing_usage", "no_quota", "overflow", "overloaded", "rate_limited", "raw", "refusal",
    "reset", "says", "stall", "status", "submits",
]  # fmt: skip
