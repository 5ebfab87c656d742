"""All that a task can do: authorize, write, run, ask, spend and hand over."""
