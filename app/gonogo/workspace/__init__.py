"""Files, worktrees, child processes and the sandbox."""
