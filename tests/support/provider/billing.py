"""The provider's own count and arithmetic, which share nothing with gonogo's."""

from dataclasses import astuple, dataclass
from decimal import Decimal

IMAGE_TOKENS = 1000


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def prompt(self):
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Prices:
    """Dollars for a million tokens."""

    input: Decimal | str | int = "3"
    cache_read: Decimal | str | int = "0.3"
    cache_write: Decimal | str | int = "3.75"
    output: Decimal | str | int = "15"

    def of(self, tokens):
        pairs = zip(astuple(self), astuple(tokens), strict=True)
        return sum(Decimal(str(price)) * count for price, count in pairs) / 10**6


def size(text):
    return len(text.encode())


def most_tokens(asked):
    prompt = sum(map(size, asked.segments)) + IMAGE_TOKENS * len(asked.images)
    return Tokens(cache_write=prompt, output=asked.max_output_tokens)


def usual_tokens(asked, written, cache=None):
    """Four bytes make a token. `cache` is the set of prefixes seen so far, if there is one."""
    output = min(asked.max_output_tokens, size(written) // 4 + 1)
    prompt = read = 0
    prefix = hash(asked.model)
    needs_marks = asked.api == "anthropic" or "claude" in asked.model
    is_cached = cache is not None and (not needs_marks or "'cache_control':" in str(asked.body))
    for segment in asked.segments:
        prompt += size(segment) // 4 + 1
        prefix = hash((prefix, segment))
        if is_cached:
            read = prompt if prefix in cache else read
            cache.add(prefix)
    fresh = prompt - read + IMAGE_TOKENS * len(asked.images)
    if is_cached and asked.api != "openai-chat":
        return Tokens(cache_read=read, cache_write=fresh, output=output)
    return Tokens(input=fresh, cache_read=read, output=output)
