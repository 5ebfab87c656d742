"""Checks what the user asked for, and makes a run of it."""
