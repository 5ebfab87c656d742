import unittest
from unittest.mock import Mock

from courier.payments import charge
from courier.retry import delay_s, retry


class RetryTest(unittest.TestCase):
    def test_gives_up_after_four_attempts(self):
        action = Mock(side_effect=TimeoutError)
        with self.assertRaises(TimeoutError):
            retry(action, sleep=Mock())
        self.assertEqual(action.call_count, 4)

    def test_first_wait_is_short(self):
        self.assertLess(delay_s(0), 1)

    def test_charge_survives_a_timeout(self):
        gateway = Mock(side_effect=[TimeoutError, "paid"])
        self.assertEqual(charge(gateway, 500, sleep=Mock()), "paid")
