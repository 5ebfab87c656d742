"""Prices, and one small adapter for each wire API."""
