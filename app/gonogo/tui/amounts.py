"""Dollars as people type them and skim them."""

import re
from decimal import Decimal

NOT_AN_AMOUNT = "Type an amount in dollars, such as 5 or 0.50, up to 1000000."


def amount_usd(text: str) -> Decimal | None:
    """A comma is refused: "1,500" is two very different budgets in two countries."""
    found = re.fullmatch(r"\$?\s*(\d{1,7}\.?\d*|\.\d+)", text.strip(), re.ASCII)
    return Decimal(found[1]) if found and Decimal(found[1]) <= 1_000_000 else None


def cents(amount_usd: Decimal) -> str:
    """For columns, where four decimal places would crowd out a name."""
    return "<1¢" if 0 < amount_usd <= Decimal("0.005") else f"${amount_usd:,.2f}"
