"""The Textual app. It draws folded state and posts commands."""
