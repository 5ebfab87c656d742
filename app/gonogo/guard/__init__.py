"""The permission layers that every tool call passes."""
