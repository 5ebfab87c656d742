"""Turns a run's state into words, scores and forecasts."""
