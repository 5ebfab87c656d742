"""Starts bubblewrap with overlays for read-only folders, since no socket connects through one.

Usage: python -I -S sealing.py EMPTY_FOLDER bwrap ... --sealed SOURCE PATH ...

A task waits for this, so it imports as little as it can.
"""

import ctypes
import os
import sys

_NEW_USER_AND_MOUNTS, _BIND_ALL = 0x10020000, 0x5000
_LIBC = ctypes.CDLL(None, use_errno=True)


def _escaped(layer: bytes) -> bytes:
    return layer.replace(b"\\", b"\\\\").replace(b":", b"\\:").replace(b",", b"\\,")


def _seal(source: bytes, target: bytes, empty: bytes, mount_points: list[bytes]) -> None:
    if os.path.islink(source):
        os.symlink(os.readlink(source), target)
    elif os.path.isfile(source):
        os.mknod(target)
        _LIBC.mount(source, target, None, _BIND_ALL, None)
    elif os.path.isdir(source):
        os.mkdir(target)
        layers = b":".join(map(_escaped, (source, empty)))
        # An overlay cannot span file systems.
        if any(each.startswith(source.rstrip(b"/") + b"/") for each in mount_points):
            try:
                for name in os.listdir(source):
                    _seal(os.path.join(source, name), target + b"/" + name, empty, mount_points)
            except PermissionError:
                return
        elif _LIBC.mount(b"sealed", target, b"overlay", 0, b"lowerdir=" + layers):
            _LIBC.mount(source, target, None, _BIND_ALL, None)


def _main(stage: bytes, *argv: bytes) -> None:
    user, group, words = os.geteuid(), os.getegid(), [*argv]
    with open("/proc/self/mountinfo", "rb") as table:
        points = [line.split(b" ")[4].decode("unicode_escape").encode("latin-1") for line in table]
    points.remove(stage)
    if _LIBC.unshare(_NEW_USER_AND_MOUNTS):
        sys.exit(os.strerror(ctypes.get_errno()))
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    os.mkdir(empty := stage + b"/empty")
    for at in [at for at, word in enumerate(words) if word == b"--sealed"]:
        _seal(os.path.realpath(words[at + 1]), target := b"%s/%d" % (stage, at), empty, points)
        words[at : at + 2] = b"--ro-bind", target
    os.execv(words[0], words)


if __name__ == "__main__":
    _main(*map(os.fsencode, sys.argv[1:]))
