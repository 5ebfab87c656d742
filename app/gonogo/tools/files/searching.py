"""What glob and grep share: git does the walking, and the guard sifts what it finds."""

import asyncio
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from gonogo.tools.base import Access, Context
from gonogo.tools.paging import PAGE_CHARS
from gonogo.workspace.checkout.layout import submodules_of
from gonogo.workspace.process.run import CommandResult, run_process

TIMEOUT_S = 30
MAX_FILE_BYTES = 256 * 2**20
"""Git holds each file that it searches in memory."""
NOT_CHECKED_OUT = "submodules that are not checked out here: {}."
# A searched folder may be anyone's repository, whose configuration must start no program.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "grep.fullName=false")


class SearchFailed(Exception):
    pass


async def git(folder: Path, context: Context, *arguments: str, stdin: str = "") -> CommandResult:
    inherited = context.workspace.protected.environment()
    env = {name: value for name, value in inherited.items() if not name.startswith("GIT_")}
    env |= context.workspace.git_variables(folder)
    return await run_process(
        [*_GIT, *arguments],
        cwd=folder,
        env=env | {"LC_ALL": "C.UTF-8", "LANGUAGE": "C", "GIT_ALLOC_LIMIT": str(MAX_FILE_BYTES)},
        timeout_s=TIMEOUT_S,
        stdin=stdin.encode(),
        capture_stdout=True,
    )


async def is_ignored(folder: Path, context: Context) -> bool:
    """Whoever names an ignored folder, such as node_modules/react, wants it searched."""
    if (folder / ".git").exists():
        return False
    return (await git(folder, context, "check-ignore", "-q", ".")).exit_code == 0


async def files_in(folder: Path, context: Context, with_ignored: bool) -> list[str]:
    async def listed(*arguments: str) -> list[str]:
        result = await git(folder, context, *arguments, "-z")
        if result.exit_code is None or result.omitted_bytes:
            raise SearchFailed(f"it has more files than {TIMEOUT_S} s or 16 MB of names allow")
        if result.exit_code:
            raise SearchFailed(result.output.strip()[:300])
        return result.stdout.split("\0")[:-1]

    untracked = ["ls-files", "--others", *([] if with_ignored else ["--exclude-standard"])]
    tracked = await git(folder, context, "ls-files", "--recurse-submodules", "-z")
    if tracked.exit_code == 0 and not tracked.omitted_bytes:
        files = tracked.stdout.split("\0")[:-1] + await listed(*untracked)
    else:
        # Outside a repository, an empty one lets git apply the folder's .gitignore files.
        with TemporaryDirectory() as empty:
            await git(folder, context, "init", "--bare", "--template=", empty)
            files = await listed(f"--git-dir={empty}", "--work-tree=.", *untracked)
    for nested in [name for name in files if name.endswith("/") and name != "./"]:
        files += [nested + name for name in await files_in(folder / nested, context, with_ignored)]
    return files


async def tracked_but_ignored(folder: Path, specs: list[str], context: Context) -> list[str]:
    listing = await git(folder, context, "ls-files", "-ciz", "--exclude-standard", "--", *specs)
    names = listing.stdout.split("\0")[:-1]
    if inner := tuple(f"{each}/" for each in _submodules(folder)):
        # A search applies this repository's patterns inside its submodules too.
        listing = await git(folder, context, "ls-files", "--recurse-submodules", "-z", "--", *specs)
        theirs = "".join(f"{n}\0" for n in listing.stdout.split("\0") if n.startswith(inner))
        check = ("check-ignore", "--no-index", "--stdin", "-z")
        names += (await git(folder, context, *check, stdin=theirs)).stdout.split("\0")[:-1]
    return names


def absent_submodules(folder: Path) -> list[str]:
    return [each for each in _submodules(folder) if not os.listdir(folder / each)]


def _submodules(folder: Path) -> list[str]:
    """Those at or below the folder, from the folder."""
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    inside = (each for each in submodules_of(top) if each.is_relative_to(folder) and each.is_dir())
    return [each.relative_to(folder).as_posix() for each in inside]


def skipped(why: str, names: Iterable[str], prefix: str, context: Context) -> list[str]:
    """A line for the result, if there is anything that the agent may know of."""
    paths = (os.path.normpath(prefix + each) for each in names)
    known = list(islice((path for path in paths if context.permits(Access("read", path))), 21))
    more = ", …" if len(known) > 20 else ""
    return [f"[Not searched, being {why.format(', '.join(known[:20]) + more)}]"] if known else []


def prefix_of(name: str) -> str:
    return "" if name == "." else f"{name.rstrip('/')}/"


async def sifted_page(
    found: Iterable[tuple[str, str]],
    offset: int,
    limit: int,
    context: Context,
    kind: Literal["read", "name"] = "read",
) -> list[str]:
    """From pairs of a path and its line of output, those lines that the agent may see."""
    page: list[str] = []
    room, to_skip = PAGE_CHARS, offset
    last, is_permitted = None, False
    for count, (path, line) in enumerate(found):
        if count % 200 == 0:
            await asyncio.sleep(0)
        if path != last:
            last, is_permitted = path, context.permits(Access(kind, path))
        if not is_permitted:
            continue
        if to_skip:
            to_skip -= 1
        elif len(page) < limit and room > 0:
            page.append(line)
            room -= len(line)
        else:
            onward = offset + len(page)
            return [*page, f"[More follows. Narrow the search, or go on with offset={onward}.]"]
    return page
