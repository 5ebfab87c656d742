"""A task's own files."""
