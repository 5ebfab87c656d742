"""The screen for reading a diff and answering it."""
