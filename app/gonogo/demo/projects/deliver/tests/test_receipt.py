import unittest

from shop.order import Order
from shop.receipt import receipt


class Receipt(unittest.TestCase):
    def test_lists_items_and_total(self):
        text = receipt(Order((("cup", 749),)))
        self.assertEqual(text.split(), ["cup", "7.49", "total", "7.49"])
