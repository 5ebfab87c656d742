import tempfile
import unittest
from pathlib import Path


class CacheTest(unittest.TestCase):
    def test_cache_is_warm(self):
        """Flaky: it passes only if an earlier run left its file behind."""
        cache = Path(tempfile.gettempdir(), "shop-cache")
        was_warm = cache.exists()
        cache.touch()
        self.assertTrue(was_warm, "the cache was cold")
