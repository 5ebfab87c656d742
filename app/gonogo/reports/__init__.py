"""Runs as documents, traces and figures."""
