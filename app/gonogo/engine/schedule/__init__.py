"""Decides which task starts when, and merges what each one leaves."""
