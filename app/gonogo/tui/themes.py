"""The two themes. Widgets use only Textual's standard variables, so its own themes work too."""

import os

from textual.theme import Theme


def wants_no_color() -> bool:
    return "NO_COLOR" in os.environ


def _theme(name: str, *, dark: bool, text: str, page: str, panel: str, **inks: str) -> Theme:
    return Theme(
        name=name,
        dark=dark,
        foreground=text,
        background=page,
        surface=page,
        panel=panel,
        primary=inks["primary"],
        accent=inks["accent"],
        success=inks["success"],
        warning=inks["warning"],
        error=inks["error"],
        variables={f"text-{role}": color for role, color in inks.items()},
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
