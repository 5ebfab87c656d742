class Stock:
    def __init__(self, rows):
        self.counts = {row["sku"]: row["on_hand"] for row in rows}

    def take(self, sku, count):
        if count > self.counts.get(sku, 0):
            raise ValueError(f"not enough {sku}")
        self.counts[sku] -= count
