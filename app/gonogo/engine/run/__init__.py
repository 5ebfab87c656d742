"""Works one run, from its lock to its final status."""
