"""A model as a run freezes it: its address, limits and prices, and never its key."""

from decimal import Decimal
from typing import Literal

from gonogo.spec.base import Frozen

Api = Literal["anthropic", "openai-responses", "openai-chat", "litellm", "scripted"]


class Rates(Frozen):
    """The prices for a request with more than `above_tokens` of input."""

    above_tokens: int = 0
    input_usd_per_mtok: Decimal
    output_usd_per_mtok: Decimal
    cache_read_usd_per_mtok: Decimal
    cache_write_usd_per_mtok: Decimal


class Model(Frozen):
    id: str
    family: str
    api: Api
    base_url: str | None = None
    api_key_env: str | None = None
    rates: tuple[Rates, ...]
    context_tokens: int
    max_output_tokens: int
    sees_images: bool = False
