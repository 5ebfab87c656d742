"""Keeps a result to a size that a model's context can take."""

PAGE_CHARS = 40_000


def page_of(text: str, offset: int) -> str:
    """`offset` counts characters."""
    if offset and offset >= len(text):
        return f"[The text ends at offset {len(text)}.]"
    end = offset + PAGE_CHARS
    if end >= len(text):
        return text[offset:]
    end = text.rfind("\n", end - 2000, end) + 1 or end
    return f"{text[offset:end]}\n[Cut at {end} of {len(text)} characters. Go on with offset={end}.]"


def both_ends(text: str, advice: str, limit: int = PAGE_CHARS) -> str:
    """Mostly the end, where a program says how it went."""
    if len(text) <= limit:
        return text
    head = limit // 4
    return f"{text[:head]}\n[The middle is cut. {advice}]\n{text[head - limit :]}"
