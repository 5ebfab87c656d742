"""Tests each agent alone, through the real engine."""
