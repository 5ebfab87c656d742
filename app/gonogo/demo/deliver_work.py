"""The plans and edits of the `deliver` demo."""

from dataclasses import dataclass

from gonogo.spec.base import Json


@dataclass(frozen=True)
class Step:
    module: str
    title: str
    do: str
    criterion: str
    test_name: str
    test_body: str
    edit: tuple[str, str]
    thought: str
    result: str

    @property
    def paths(self) -> tuple[str, str]:
        return f"shop/{self.module}.py", f"tests/test_{self.module}.py"


STEPS = {
    "discount-code": Step(
        module="checkout",
        title="Accept a code",
        do="Add `code=None` to checkout(). TEA10 sets discount_cents to 10%, rounded down.",
        criterion="TEA10 turns 42.50 into 38.25, and an unknown code is refused",
        test_name="test_unknown_code_is_refused",
        test_body="""\
        with self.assertRaises(ValueError):
            checkout(["cup"], code="FREE")
""",
        edit=(
            """\

def checkout(names):
    return Order(tuple((name, PRICES[name]) for name in names))
""",
            """\
PERCENT_OFF = {"TEA10": 10}


def checkout(names, code=None):
    if code is not None and code not in PERCENT_OFF:
        raise ValueError(f"unknown discount code: {code}")
    items = tuple((name, PRICES[name]) for name in names)
    return Order(items, Order(items).subtotal_cents * PERCENT_OFF.get(code, 0) // 100)
""",
        ),
        thought="checkout() takes no code yet. Integer division keeps the amount in whole cents.",
        result="Checkout takes TEA10 and refuses unknown codes.",
    ),
    "receipt-line": Step(
        module="receipt",
        title="Show it on the receipt",
        do="Print a `discount` row above the total when discount_cents is not 0.",
        criterion="The receipt shows the discount, and no row when there is none",
        test_name="test_shows_a_discount",
        test_body="""\
        text = receipt(Order((("cup", 749),), discount_cents=74))
        self.assertEqual(text.split()[2:], ["discount", "-0.74", "total", "6.75"])
""",
        edit=(
            """\
    rows = list(order.items)
""",
            """\
    rows = list(order.items)
    if order.discount_cents:
        rows.append(("discount", -order.discount_cents))
""",
        ),
        thought="The total drops with nothing to explain it. A negative row makes the sum add up.",
        result="Receipts show the discount as a row of its own.",
    ),
    "fair-refunds": Step(
        module="refunds",
        title="Refund what was paid",
        do="Take each item's share of discount_cents off its refund, losing no cent to rounding.",
        criterion="Returning every item refunds exactly what was paid",
        test_name="test_refunds_add_up_to_what_was_paid",
        test_body="""\
        order = Order(ITEMS, discount_cents=499)
        self.assertEqual(sum(refund_cents(order, n) for n in range(3)), order.total_cents)
""",
        edit=(
            """\
    return price
""",
            """\
    before = sum(cents for _, cents in order.items[:position])
    return price - (_discount_on(order, before + price) - _discount_on(order, before))


def _discount_on(order, cents):
    # Rounding running totals, and not each item, makes the shares add up exactly.
    return order.discount_cents * cents // (order.subtotal_cents or 1)
""",
        ),
        thought="Rounding each share alone would lose cents. Round the running total instead, and "
        "the differences must add up to the whole discount.",
        result="Refunds return what was paid, to the cent.",
    ),
}


def plan(*, with_refunds: bool) -> Json:
    steps = {name: s for name, s in STEPS.items() if with_refunds or name != "fair-refunds"}
    return {
        "scope": "One percentage code for each order. Prices and Order stay as they are.",
        "steps": [
            {"id": name, "title": step.title, "do": step.do, "needs": [], "writes": step.paths}
            for name, step in steps.items()
        ],
        "acceptance": [step.criterion for step in steps.values()],
        "ui_checks": [],
        "assumptions": ["Codes are case-sensitive and do not expire."],
        "stop_conditions": ["Order itself has to change."],
        "estimated_tokens": 30_000 * len(steps),
        "estimated_minutes": 1,
        "ceiling_usd": 2,
    }
