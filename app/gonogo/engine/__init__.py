"""Runs a mission: scheduler, agent loop, ledger and gates."""
