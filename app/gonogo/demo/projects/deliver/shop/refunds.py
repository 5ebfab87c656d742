def refund_cents(order, position):
    """What the customer gets back for returning one item of an order."""
    _, price = order.items[position]
    return price
