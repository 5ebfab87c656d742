"""Desktop notifications by the terminal's own codes, which need no program and cross SSH."""

import asyncio
import base64
import os
import secrets
import subprocess
from contextlib import suppress

from gonogo.spec.text import visible

_END = "\x1b\\"
_LONGEST = 200


def notification(terminal: str, title: str, body: str) -> str:
    """One code, since a terminal that reads two would show both. `title` is our own text."""
    # With no control in it, the text cannot end the code. OSC 777 splits at a semicolon.
    body = " ".join(visible(body[:_LONGEST]).split()).replace(";", ",")
    name = terminal.lower()
    if "kitty" in name:
        about = f"\x1b]99;i={secrets.token_hex(4)}:e=1"
        heading, text = (base64.b64encode(each.encode()).decode() for each in (title, body))
        return f"{about}:d=0;{heading}{_END}{about}:d=1:p=body;{text}{_END}"
    if "iterm" in name:
        return f"\x1b]9;{title}: {body}{_END}"
    # The Linux console would print it. Other terminals pass over a code that they do not know.
    return "" if "linux" in name.split() else f"\x1b]777;notify;{title};{body}{_END}"


async def notify(title: str, body: str) -> str:
    """Returns what is left to write to the screen's own terminal."""
    if os.environ.get("TMUX"):
        await asyncio.to_thread(_notify_tmux_clients, title, body)
        return ""
    names = (os.environ.get(each, "") for each in ("TERM", "TERM_PROGRAM", "LC_TERMINAL"))
    return notification(" ".join(names), title, body)


def _notify_tmux_clients(title: str, body: str) -> None:
    """tmux drops these codes. Its passthrough is off by default, and `on` skips a hidden pane."""
    fields = "#{client_tty} #{client_control_mode} #{client_termname} #{client_termtype}"
    ask = ["tmux", "list-clients", "-t", os.environ.get("TMUX_PANE", ""), "-F", fields]
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        listed = subprocess.run(ask, stdin=subprocess.DEVNULL, capture_output=True, timeout=2)
        for client in listed.stdout.decode(errors="replace").splitlines():
            device, is_a_program, terminal = client.split(" ", 2)
            if is_a_program == "0":
                tty = os.open(device, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
                try:
                    os.write(tty, notification(terminal, title, body).encode())
                finally:
                    os.close(tty)
