"""The task graph: its shape, its layered layout, and the panel that shows it."""
