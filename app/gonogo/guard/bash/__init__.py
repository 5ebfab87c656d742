"""Reads a shell command as bash would, and judges it."""
