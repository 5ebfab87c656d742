"""What agents can call: one file for each tool."""
