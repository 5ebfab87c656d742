"""What a call used and cost, wherever in `usage` a provider puts it."""

import math
from decimal import Decimal

from gonogo.journal.messages import Usage
from gonogo.spec.base import Json

_CACHE_READS = (
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "prompt_cache_hit_tokens",  # DeepSeek
    "cached_tokens",  # Together, Moonshot
    "num_cached_tokens",  # Mistral
    "cache_read_input_tokens",  # gateways to Claude
)
_CACHE_WRITES = (
    "prompt_tokens_details.cache_write_tokens",
    "input_tokens_details.cache_write_tokens",
    "prompt_tokens_details.cache_creation_input_tokens",  # DashScope
    "prompt_tokens_details.cache_creation_tokens",  # LiteLLM
    "cache_creation_input_tokens",
)
_USD_PER_UNIT = {
    "cost": Decimal(1),  # OpenRouter, LiteLLM
    "cost.total_cost": Decimal(1),  # Perplexity
    "cost_in_usd_ticks": Decimal("1e-10"),  # xAI
}


def openai_usage(usage: Json) -> Usage | None:
    """On both of OpenAI's APIs, the count of the input includes what was cached."""
    prompt = _number(usage, "prompt_tokens", "input_tokens")
    if not prompt or usage.get("completion_tokens", usage.get("output_tokens")) is None:
        return None
    read, written = _number(usage, *_CACHE_READS), _number(usage, *_CACHE_WRITES)
    # OpenRouter counts what Gemini wrote to its cache, and then read, as both.
    written = min(written, max(prompt - read, 0))
    # Gemini and xAI count thinking only in the total.
    output = max(
        _number(usage, "completion_tokens", "output_tokens"),
        _number(usage, "total_tokens") - prompt,
    )
    return Usage(*map(int, (max(prompt - read - written, 0), read, written, output)))


def anthropic_usage(usage: Json) -> Usage | None:
    names = ("input", "cache_read_input", "cache_creation_input", "output")
    counted = Usage(*(int(_number(usage, f"{name}_tokens")) for name in names))
    return counted if counted.prompt_tokens else None


def reported_cost(usage: Json) -> Decimal | None:
    """A zero is no report: gateways give it for a model whose price they do not know."""
    usd = max(Decimal(str(_number(usage, path))) * unit for path, unit in _USD_PER_UNIT.items())
    if usage.get("is_byok"):
        # With the user's own key behind it, the gateway's figure is only its fee.
        upstream = _number(usage, "cost_details.upstream_inference_cost")
        return usd + Decimal(str(upstream)) if upstream else None
    return usd or None


def _number(usage: Json, *paths: str) -> float:
    """The first that is above zero. No report, however odd, may put money back on the meter."""
    for path in paths:
        outer, _, inner = path.partition(".")
        value = usage.get(outer)
        if inner:
            value = value.get(inner) if isinstance(value, dict) else None
        if isinstance(value, int | float) and 0 < value < math.inf:
            return value
    return 0
