"""Silence is never consent: every question to a person is asked here."""
