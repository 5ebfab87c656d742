"""What a sandboxed command can see of the file system. Whatever is not listed is absent."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gonogo.spec.config.settings import SandboxSettings
from gonogo.workspace.checkout.dependencies import Overlay
from gonogo.workspace.credentials import is_secret_name
from gonogo.workspace.files import below, entries_of
from gonogo.workspace.protected import Protected

_SYSTEM_FOLDERS = """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix/store /gnu/store /snap
    /var/lib/dpkg /var/cache/fontconfig /home/linuxbrew/.linuxbrew
"""
_CLONES = "etc opt/* opt/*/* usr/local/* usr/local/*/* usr/src/* home/linuxbrew/.linuxbrew/*"
_PUBLISHED = re.compile(
    r"(site|dist)-packages|node_modules|__pycache__|python\d\.\d+|registry|toolchains|mod|pkgs"
    r"|gems|repository|Cellar|include|man|locale|terminfo|zoneinfo|testdata"
)
"""Where package managers keep what they download: large, and public."""
_PUBLISHED_AT = ("/.m2/repository", "/pkg/mod", "/.nuget/packages", "/pnpm/store")


@dataclass(frozen=True)
class Mount:
    path: Path
    source: Path | None
    """None hides whatever is at the path."""
    writable: bool = False
    overlay: Overlay | None = None
    is_shared: bool = False
    """Read-only here, while others may put a socket in it."""


def system_mounts() -> list[Mount]:
    paths = filter(Path.exists, map(Path, _SYSTEM_FOLDERS.split()))
    return [Mount(path, path, is_shared=path.name != "sys") for path in paths]


def system_histories() -> Iterator[Path]:
    """Of what was installed by cloning it, and of an /etc that is kept in git."""
    for pattern in _CLONES.split():
        yield from Path("/").glob(f"{pattern}/.git")


def shown(path: Path, *, writable: bool = False, is_shared: bool = True) -> list[Mount]:
    """A path under its own name and, where that leads through a link, its real one."""
    real = Path(os.path.realpath(path))
    names = dict.fromkeys([real, Path(os.path.normpath(path))])
    is_shared = is_shared and not writable and os.path.isdir(real)
    return [Mount(name, real, writable, None, is_shared) for name in names if os.path.exists(real)]


def toolchain_mounts(folders: Iterable[Path], top: Path, protected: Protected) -> list[Mount]:
    home = Path.home().resolve()
    private = (top, Path("/tmp"), Path("/run"), home / ".local/share", home / ".cache")
    secret = set(protected.secret_paths)
    return [
        mount
        for folder in sorted(folders)
        for mount in shown(folder)
        if mount.source not in secret
        and not any(below(path, mount.path) for path in private)
        and not any(below(mount.path, path) for path in (top, *protected.own_paths))
    ]


def granted_mounts(grants: SandboxSettings, project: Path, protected: Protected) -> list[Mount]:
    """The project's own files come only from the checkout, or a grant would get around `writes`."""
    mounts = []
    for entry in (*grants.read, *grants.caches, *grants.sockets):
        path = project / os.path.expanduser(entry)
        real, is_cache = Path(os.path.realpath(path)), entry in grants.caches
        is_project_file = real.is_relative_to(project) and not real.is_socket()
        if is_project_file or any(map(real.is_relative_to, protected.own_paths)):
            continue
        if is_cache and not real.exists():
            real.mkdir(parents=True)
        mounts += shown(path, writable=is_cache, is_shared=entry not in grants.sockets)
    return mounts


def secrets_in(mounts: Iterable[Mount], protected: Protected, *, are_tools: bool) -> Iterator[Path]:
    """A toolchain's folder may be a checkout, with secrets and a history of its own."""
    pending = [str(mount.source) for mount in mounts if mount.source]
    searched = set(map(os.path.realpath, _SYSTEM_FOLDERS.split())) if are_tools else set()
    # These are hidden whole, or shown only through the checkout.
    searched.update(map(str, (*protected.own_paths, protected.places.project)))
    while pending:
        if (folder := pending.pop()) in searched or (are_tools and folder.endswith(_PUBLISHED_AT)):
            continue
        searched.add(folder)
        for name, entry in entries_of(folder).items():
            if name == ".git":
                yield Path(entry.path, "" if are_tools else "config")
            elif not entry.is_dir(follow_symlinks=False):
                if protected.is_credential(entry.path):
                    yield Path(entry.path)
            elif is_secret_name(name):
                yield Path(entry.path)
            elif not _PUBLISHED.fullmatch(name):
                pending.append(entry.path)


def listening_sockets() -> Iterator[Path]:
    """A read-only mount does not stop a connection to a socket in it."""
    with suppress(FileNotFoundError), open("/proc/net/unix", "rb") as table:
        for name in {line.rstrip(b"\n").split(None, 7)[-1] for line in table}:
            if name.startswith(b"/"):
                yield Path(os.path.realpath(os.fsdecode(name)))


def arrange(mounts: Iterable[Mount], secrets: Iterable[Path], granted: set[Path]) -> list[Mount]:
    """Outermost first, with each secret hidden wherever a mount would show it.

    Of two mounts on one path the later wins. Secrets under a granted path stay hidden; only a
    grant of that very path shows one.
    """
    by_path = {mount.path: mount for mount in mounts}
    showing: dict[Path, list[Mount]] = {}
    for mount in by_path.values():
        if mount.source:
            showing.setdefault(mount.source, []).append(mount)
    for secret in sorted(set(secrets) - granted):
        if not os.path.exists(secret) or os.path.islink(secret):
            continue
        for folder in secret.parents:
            for mount in showing.get(folder, ()):
                path = mount.path / secret.relative_to(folder)
                if path not in by_path and covering(path, by_path) is mount:
                    by_path[path] = Mount(path, None if secret.is_dir() else Path(os.devnull))
    arranged: dict[Path, Mount] = {}
    for mount in sorted(by_path.values(), key=lambda mount: len(mount.path.parts)):
        if _is_needed(mount, covering(mount.path, arranged)):
            arranged[mount.path] = mount
    return list(arranged.values())


def _is_needed(mount: Mount, outer: Mount | None) -> bool:
    """Inside a read-only folder, a mount must land on a real path and change something."""
    if outer is None or outer.source is None or outer.writable:
        return True
    beneath = outer.source / mount.path.relative_to(outer.path)
    is_real = os.path.exists(beneath) and os.path.realpath(beneath) == str(beneath)
    is_opening = outer.is_shared and not mount.is_shared
    return is_real and (mount.writable or mount.source != beneath or is_opening)


def covering(path: Path, by_path: dict[Path, Mount]) -> Mount | None:
    return next((by_path[parent] for parent in path.parents if parent in by_path), None)
