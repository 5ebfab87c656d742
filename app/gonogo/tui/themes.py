"""The two themes. Widgets use only Textual's standard variables, so its own themes work too."""

from typing import Any

from textual.theme import Theme


def _theme(name: str, *, dark: bool, text: str, page: str, panel: str, **inks: Any) -> Theme:
    return Theme(
        name=name,
        dark=dark,
        foreground=text,
        background=page,
        surface=page,
        panel=panel,
        variables={f"text-{role}": color for role, color in inks.items()},
        **inks,
    )


DARK = _theme(
    "gonogo-dark",
    dark=True,
    text="#dbe2ee",
    page="#0e131b",
    panel="#1a2230",
    primary="#5fb8ff",
    accent="#bf9bff",
    success="#58d68d",
    warning="#ffc552",
    error="#ff7080",
)
LIGHT = _theme(
    "gonogo-light",
    dark=False,
    text="#171d29",
    page="#fbfbf9",
    panel="#e9ecf1",
    primary="#0a62c2",
    accent="#7440c9",
    success="#137a3c",
    warning="#985c00",
    error="#c4243a",
)
