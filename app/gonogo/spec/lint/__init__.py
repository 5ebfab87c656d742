"""Checks files without running them."""
