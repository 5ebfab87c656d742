"""Claude Code's project files, translated into gonogo's settings."""
