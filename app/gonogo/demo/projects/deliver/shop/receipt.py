def receipt(order):
    rows = list(order.items)
    rows.append(("total", order.total_cents))
    return "\n".join(f"{name:<10}{cents / 100:>8.2f}" for name, cents in rows)
