"""Mission control for a team of AI agents, in the terminal."""
