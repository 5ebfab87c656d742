"""The theme's colours by what they mean, and the mark of each status."""

from textual.content import Content

MUTED = "$foreground 68%"
FAINT = "$foreground 34%"
GO = "$text-success"
NO_GO = "$text-error"
ASKS = "$text-warning"
LIVE = "$text-primary"
ACCENT = "$text-accent"
KEY = f"bold {LIVE}"
CURSOR = "bold on $primary 24%"
BRAND = Content.assemble(("go", f"bold {GO}"), ("no", f"bold {NO_GO}"), ("go", f"bold {GO}"))

STATUS = {
    "pending": ("○", MUTED),
    "running": ("●", LIVE),
    "waiting": ("◆", ASKS),
    "succeeded": ("✓", GO),
    "failed": ("✗", NO_GO),
    "skipped": ("–", MUTED),
    "cancelled": ("⊘", NO_GO),
    "interrupted": ("■", NO_GO),
}
