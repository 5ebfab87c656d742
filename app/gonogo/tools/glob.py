import asyncio
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from gonogo.spec.base import Frozen
from gonogo.tools.arguments import TypedTool
from gonogo.tools.base import Access, Context, Outcome
from gonogo.tools.locations import shown, split_pattern
from gonogo.tools.searching import TIMEOUT_S, git, is_ignored, prefix_of, sifted_page
from gonogo.tools.wildcards import choices, matcher

_LIMIT = 500


class GlobArguments(Frozen):
    pattern: str = Field(min_length=1, max_length=1000)
    offset: int = Field(default=0, ge=0)


class _ListingFailed(Exception):
    pass


class Glob(TypedTool[GlobArguments]):
    name = "glob"
    description = "List files by path pattern, such as src/**/*.{py,ts}. Obeys .gitignore."
    Arguments = GlobArguments
    runs_in_parallel = True

    def accesses(self, arguments: GlobArguments) -> list[Access]:
        return [Access("read", split_pattern(arguments.pattern)[0])]

    async def run(self, arguments: GlobArguments, context: Context) -> Outcome:
        source = f"glob {arguments.pattern}"
        base, rest = split_pattern(arguments.pattern)
        location = context.workspace.locate(base)
        folder, name = location.real, shown(location)
        if not os.path.isdir(folder):
            is_file = not rest and os.path.exists(folder)
            return Outcome(name if is_file else f"[No files: there is no {name}.]", source=source)
        try:
            files = await _files(folder, context, await is_ignored(folder, context))
            names = await asyncio.to_thread(_matching, files, rest or "**")
        except (_ListingFailed, ValueError) as why:
            return Outcome.error(f"{name} cannot be listed: {why}. Try a narrower pattern.")
        prefix = prefix_of(name)
        # Git still lists a tracked file that was deleted.
        found = ((prefix + each,) * 2 for each in names if os.path.isfile(folder / each))
        page = await sifted_page(found, arguments.offset, _LIMIT, context)
        hint = "" if "**" in rest else " Only ** looks into subfolders."
        return Outcome("\n".join(page) or f"[No files match.{hint}]", source=source)


def _matching(files: list[str], pattern: str) -> list[str]:
    return sorted({name for each in choices(pattern) for name in filter(matcher(each), files)})


async def _files(folder: Path, context: Context, with_ignored: bool) -> list[str]:
    async def listed(*arguments: str) -> list[str]:
        result = await git(folder, context, *arguments, "-z")
        if result.exit_code is None or result.omitted_bytes:
            raise _ListingFailed(f"it has more files than {TIMEOUT_S} s or 16 MB of names allow")
        if result.exit_code:
            raise _ListingFailed(result.output.strip()[:300])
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
        files += [nested + name for name in await _files(folder / nested, context, with_ignored)]
    return files
