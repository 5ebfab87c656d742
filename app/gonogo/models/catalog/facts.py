"""A model's prices, limits and capabilities: the registry's word first, then litellm's table."""

from decimal import Decimal
from typing import get_args

from gonogo.models.catalog.table import Table
from gonogo.models.vendors import Quirks
from gonogo.spec.base import Effort, Json
from gonogo.spec.config.model import Api, Rates
from gonogo.spec.config.registry import ModelFacts

_INPUT, _OUTPUT = "input_usd_per_mtok", "output_usd_per_mtok"
_CACHE_READ, _CACHE_WRITE = "cache_read_usd_per_mtok", "cache_write_usd_per_mtok"
_FREE = dict.fromkeys((_INPUT, _OUTPUT), Decimal(0))
_DEFAULT_LIMITS = {"context_tokens": 128_000, "max_output_tokens": 8_000}
_CACHE_WRITE_PREMIUM = Decimal("1.25")
"""What Anthropic, OpenAI and DashScope all charge for the tokens that they report as written."""


def describe(
    table_id: str, api: Api, is_free: bool, facts: ModelFacts, table: Table, quirks: Quirks
) -> Json | None:
    """The fields of a `Model` that do not depend on its address, or None if it has no price."""
    stated = facts.model_dump(exclude_none=True)
    prices = {name: stated.pop(name) for name in Rates.model_fields if name in stated}
    if is_free:
        prices = _FREE | prices
    is_priced = _INPUT in prices and _OUTPUT in prices
    row = {} if is_priced and stated.keys() >= _DEFAULT_LIMITS.keys() else table.row(table_id)
    tiers = [prices] if is_priced else [tier | prices for tier in row.get("tiers", ())]
    if not tiers or tiers[0].get("above_tokens") or not tiers[0].keys() >= {_INPUT, _OUTPUT}:
        return None
    # The Messages wire asks for adaptive thinking, which older models refuse, as they do effort.
    reasons = row.get("thinks_adaptively" if api == "anthropic" else "reasons", False)
    takes = dict.fromkeys(row.get("efforts", ()), True) | quirks.takes_effort
    found = {
        **{name: row.get(name, default) for name, default in _DEFAULT_LIMITS.items()},
        "sees_images": row.get("sees_images", api in ("anthropic", "openai-responses")),
        "reasons": reasons,
        "efforts": [level for level in get_args(Effort) if reasons and takes.get(level)],
    }
    if quirks.longest_reply_tokens:
        found["max_output_tokens"] = min(found["max_output_tokens"], quirks.longest_reply_tokens)
    # A provider that charges for writes caches only what is marked, except OpenAI.
    if api == "litellm" and not table_id.startswith(("openai/", "azure/")):
        if Decimal(tiers[0].get(_CACHE_WRITE, 0)) > Decimal(tiers[0][_INPUT]):
            found["cache_marks"] = True
    premium = _CACHE_WRITE_PREMIUM if is_priced or api == "anthropic" else Decimal(1)
    return found | stated | {"rates": _rates(tiers, premium)}


def lines_to_add(model_id: str) -> str:
    return (
        f'  [models."{model_id}"]\n'
        f"  {_INPUT} = 1.0   # the provider's prices, in dollars per million tokens\n"
        f"  {_OUTPUT} = 3.0\n"
        "  context_tokens = 128000\n"
        "  max_output_tokens = 8000"
    )


def _rates(tiers: list[Json], premium: Decimal) -> list[Rates]:
    rates: list[Rates] = []
    below: Json = {}
    for tier in tiers:
        # A cache price is not inherited from the tier below, where it would be too low.
        below = {name: tier.get(name, below.get(name)) for name in (_INPUT, _OUTPUT)}
        input_price = Decimal(below[_INPUT])
        cache = {_CACHE_READ: input_price, _CACHE_WRITE: input_price * premium}
        rates.append(Rates.model_validate(below | cache | tier))
    return rates
