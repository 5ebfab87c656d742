import unittest

from shop.pricing import shipping_cents, shown


class PricingTest(unittest.TestCase):
    def test_small_order_pays_shipping(self):
        self.assertEqual(shipping_cents(4999), 499)

    def test_fifty_dollars_ships_free(self):
        self.assertEqual(shipping_cents(5000), 0)

    def test_small_price(self):
        self.assertEqual(shown(1250), "$12.50")

    def test_large_price(self):
        self.assertEqual(shown(120000), "$1200.00")
