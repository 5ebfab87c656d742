"""Where a task's commands run, and what they can reach."""
