import unittest

from shop.checkout import checkout


class Checkout(unittest.TestCase):
    def test_prices_add_up(self):
        self.assertEqual(checkout(["teapot", "sencha"]).total_cents, 4250)

    def test_code_takes_ten_percent_off(self):
        self.assertEqual(checkout(["teapot", "sencha"], code="TEA10").total_cents, 3825)
