import unittest

from shop.order import Order
from shop.refunds import refund_cents

ITEMS = (("teapot", 3000), ("sencha", 1250), ("cup", 749))


class Refunds(unittest.TestCase):
    def test_returns_the_price(self):
        self.assertEqual(refund_cents(Order(ITEMS), 1), 1250)
