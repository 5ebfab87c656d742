class TaskFailed(Exception):
    """A task cannot go on. The message is its reason."""
