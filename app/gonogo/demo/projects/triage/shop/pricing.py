FREE_SHIPPING_CENTS = 5000


def shipping_cents(order_cents):
    return 0 if order_cents > FREE_SHIPPING_CENTS else 499


def shown(cents):
    return f"${cents / 100:,.2f}"
