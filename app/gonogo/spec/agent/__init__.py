"""An agent's contract, and the file that states it."""
