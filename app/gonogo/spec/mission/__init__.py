"""A mission's graph of tasks, and the file that states it."""
