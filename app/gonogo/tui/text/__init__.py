"""Text as lines of literal `Content`. Nothing here knows a widget or a run."""
