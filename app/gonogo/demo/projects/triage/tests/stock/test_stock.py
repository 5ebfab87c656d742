import unittest

from shop.stock import Stock


class StockTest(unittest.TestCase):
    def setUp(self):
        self.stock = Stock([{"sku": "mug", "quantity": 3}])

    def test_taking_lowers_the_count(self):
        self.stock.take("mug", 1)
        self.assertEqual(self.stock.counts["mug"], 2)

    def test_the_last_one_can_be_taken(self):
        self.stock.take("mug", 3)
        self.assertEqual(self.stock.counts["mug"], 0)

    def test_too_many_is_refused(self):
        with self.assertRaises(ValueError):
            self.stock.take("mug", 4)

    def test_unknown_item_is_refused(self):
        with self.assertRaises(ValueError):
            self.stock.take("hat", 1)
