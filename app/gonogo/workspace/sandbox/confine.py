"""The command line that confines a program: bubblewrap on Linux, sandbox-exec on macOS."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from gonogo.workspace.checkout.dependencies import Overlay
from gonogo.workspace.files import below, remove_tree
from gonogo.workspace.process.run import script_argv, tethered
from gonogo.workspace.sandbox import seatbelt
from gonogo.workspace.sandbox.mounts import Mount, arrange, covering, system_mounts

SERVER = Path(__file__).with_name("server.py")
# At a path of its own, since gonogo itself may be the project that the checkout replaces.
MOUNTED_SERVER = Path("/run/gonogo/session")


@dataclass(frozen=True)
class Confinement:
    mounts: Sequence[Mount]
    cwd: Path
    reach_ports: Sequence[int] = ()
    sockets: Sequence[Path] = ()
    others: seatbelt.Others | None = None
    """Only on macOS."""
    stage: Path | None = None
    """An empty folder, if shared ones are to be sealed."""


def can_mount() -> bool:
    """Whether the sandbox can show a folder at another path."""
    return sys.platform == "linux" and sandbox_problem() is None


@cache
def sandbox_problem() -> str | None:
    """None if a sandbox really works here; otherwise why not."""
    is_linux = sys.platform == "linux"
    program = "bwrap" if is_linux else seatbelt.PROGRAM
    if not shutil.which(program):
        if is_linux:
            return "bubblewrap is not installed."
        return f"{program} is not installed. gonogo has a sandbox on Linux and macOS only."
    if reason := _failure_with(()):
        return f"{program} does not work here ({reason})."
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


def can_fence_sockets() -> bool:
    """It takes Landlock's ninth version, of Linux 7.1."""
    return bool(ctypes.CDLL(None).syscall(444, None, None, 1) >= 9)


@cache
def can_seal() -> bool:
    with tempfile.TemporaryDirectory() as stage:
        return not _failure_with((), Path(stage).resolve())


def _failure_with(mounts: Sequence[Mount], stage: Path | None = None) -> str | None:
    arranged = arrange([*system_mounts(), *mounts], (), set())
    argv = tethered(confine(["true"], Confinement(arranged, Path("/"), stage=stage)))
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


def confine_server(server: Path, confinement: Confinement, stage: Path) -> list[str]:
    """A session's server, closed to sockets that others bind later. `stage` is an empty folder."""
    argv = script_argv(server)
    stage.mkdir(exist_ok=True)
    if can_mount() and can_fence_sockets():
        argv += ["--sockets", *map(os.path.realpath, confinement.sockets)]
    elif can_mount() and can_seal():
        confinement = replace(confinement, stage=stage.resolve())
    elif can_mount() and not confinement.sockets:
        argv += ["--no-sockets"]
    return confine(argv, confinement)


def _bubblewrap(argv: Sequence[str], confinement: Confinement) -> list[str]:
    # Found now: the command's own PATH starts with folders of the project.
    program, stage = shutil.which("bwrap") or "bwrap", confinement.stage
    words = [program, "--unshare-all", "--die-with-parent"]
    words += ["--new-session", "--as-pid-1", "--cap-drop", "ALL"]
    in_memory: list[str] = []
    for mount in confinement.mounts:
        is_in_memory = below(mount.path, "/dev/shm")
        (in_memory if is_in_memory else words).extend(_mounting(mount, bool(stage)))
    words += ["--dev", "/dev", "--proc", "/proc", *in_memory, "--remount-ro", "/"]
    if stage:
        # Under bubblewrap too, since some systems let only that make namespaces.
        outer = [program, "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", str(stage)]
        words = [*outer, *script_argv(Path(__file__).with_name("sealing.py")), str(stage), *words]
    return [*words, "--chdir", str(confinement.cwd), "--", *argv]


def _mounting(mount: Mount, is_sealing: bool) -> list[str]:
    path = str(mount.path)
    if mount.source is None:
        return ["--tmpfs", path]
    if overlay := mount.overlay:
        lower = [word for layer in overlay.lower for word in ("--overlay-src", str(layer))]
        return [*lower, "--overlay", str(overlay.upper), str(overlay.work), path]
    if mount.source == mount.path and mount.path.is_symlink():
        return ["--symlink", os.readlink(path), path]
    read_only = "--sealed" if is_sealing and mount.is_shared else "--ro-bind"
    return ["--bind" if mount.writable else read_only, str(mount.source), path]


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
