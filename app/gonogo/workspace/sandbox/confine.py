"""The command line that confines a program: bubblewrap on Linux, sandbox-exec on macOS."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gonogo.workspace.checkout.dependencies import Overlay
from gonogo.workspace.files import remove_tree
from gonogo.workspace.sandbox import seatbelt
from gonogo.workspace.sandbox.mounts import Mount, arrange, covering, system_mounts

_GET_BUBBLEWRAP = (
    "Install it, for example with `apt install bubblewrap` or `dnf install bubblewrap`."
)
_ALLOW_NAMESPACES = (
    "It needs unprivileged user namespaces: on Ubuntu 24.04 and later give bwrap an AppArmor "
    "profile that allows `userns`; in a container, start it with namespaces allowed."
)


@dataclass(frozen=True)
class Confinement:
    mounts: Sequence[Mount]
    cwd: Path
    reach_ports: Sequence[int] = ()
    sockets: Sequence[Path] = ()
    others: seatbelt.Others | None = None
    """Only on macOS."""


def can_mount() -> bool:
    """Whether the sandbox can show a folder at another path."""
    return sys.platform == "linux" and sandbox_problem() is None


@cache
def sandbox_problem() -> str | None:
    """None if a sandbox really works here; otherwise why not, and how to get one."""
    is_linux = sys.platform == "linux"
    program = "bwrap" if is_linux else seatbelt.PROGRAM
    if not shutil.which(program):
        advice = _GET_BUBBLEWRAP if is_linux else "gonogo has a sandbox on Linux and macOS only."
        return f"{'bubblewrap' if is_linux else program} is not installed. {advice}"
    if reason := _failure_with(()):
        return f"{program} does not work here ({reason}). {_ALLOW_NAMESPACES * is_linux}".strip()
    return None


@cache
def can_overlay(folder: Path) -> bool:
    """It takes bubblewrap 0.11, and a file system under `folder` that is no overlay itself."""
    probe = Path(tempfile.mkdtemp(dir=folder))
    for name in "luw":
        (probe / name).mkdir()
    overlay = Overlay((probe / "l",), probe / "u", probe / "w")
    try:
        return can_mount() and not _failure_with([Mount(Path("/probe"), probe, True, overlay)])
    finally:
        remove_tree(probe)


def _failure_with(mounts: Sequence[Mount]) -> str | None:
    argv = confine(
        ["true"], Confinement(arrange([*system_mounts(), *mounts], (), set()), Path("/"))
    )
    env = {"PATH": os.environ.get("PATH", os.defpath)}
    try:
        done = subprocess.run(
            argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (
        (done.stderr.decode(errors="replace").strip() or "it failed") if done.returncode else None
    )


def confine(argv: Sequence[str], confinement: Confinement) -> list[str]:
    if sys.platform == "linux":
        return _bubblewrap(argv, confinement)
    ports, others = confinement.reach_ports, confinement.others or seatbelt.Others()
    profile = seatbelt.profile(confinement.mounts, ports, confinement.sockets, others)
    return [seatbelt.PROGRAM, "-p", profile, *argv]


def _bubblewrap(argv: Sequence[str], confinement: Confinement) -> list[str]:
    # Found now: the command's own PATH starts with folders of the project.
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
    words += ["--new-session", "--as-pid-1", "--cap-drop", "ALL"]
    for mount in confinement.mounts:
        path = str(mount.path)
        if mount.source is None:
            words += ["--tmpfs", path]
        elif overlay := mount.overlay:
            words += [word for layer in overlay.lower for word in ("--overlay-src", str(layer))]
            words += ["--overlay", str(overlay.upper), str(overlay.work), path]
        elif mount.source == mount.path and mount.path.is_symlink():
            words += ["--symlink", os.readlink(path), path]
        else:
            words += ["--bind" if mount.writable else "--ro-bind", str(mount.source), path]
    words += ["--dev", "/dev", "--proc", "/proc", "--remount-ro", "/"]
    return [*words, "--chdir", str(confinement.cwd), "--", *argv]


def clear_mount_points(mounts: Sequence[Mount]) -> None:
    """An earlier command may have left a link where bubblewrap is about to make a mount point."""
    by_path = {mount.path: mount for mount in mounts}
    for mount in mounts:
        outer = covering(mount.path, by_path)
        if outer and outer.source and outer.writable and outer.source != outer.path:
            step = outer.source
            for name in mount.path.relative_to(outer.path).parts:
                if (step := step / name).is_symlink():
                    step.unlink()
