from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    items: tuple  # of (name, price in cents)
    discount_cents: int = 0

    @property
    def subtotal_cents(self):
        return sum(price for _, price in self.items)

    @property
    def total_cents(self):
        return self.subtotal_cents - self.discount_cents
