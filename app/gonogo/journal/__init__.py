"""The record of every run, and the one channel between the engine and its views."""
