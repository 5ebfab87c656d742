"""Eval cases, and the file that states them."""
