"""Several lines of text for the agents: a request, a note or a message."""
