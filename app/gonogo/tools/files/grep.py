import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import Field, field_validator

from gonogo.spec.base import Frozen
from gonogo.spec.globs import choices
from gonogo.tools.arguments import TypedTool
from gonogo.tools.base import Access, Context, Outcome
from gonogo.tools.files.locations import shown, to_read
from gonogo.tools.files.searching import (
    MAX_FILE_BYTES,
    TIMEOUT_S,
    ListingFailed,
    files_in,
    git,
    is_ignored,
    prefix_of,
    sifted_page,
)

_LIMIT = 200
_LINE_CHARS = 400
# With -z and --column: the path, the line number and, for a match only, the column.
_HIT = re.compile(r"(?:--\n)?([^\0]+)\0(\d+)\0(?:(\d+)\0)?([^\n]*)\n")


class GrepArguments(Frozen):
    pattern: str = Field(min_length=1, max_length=10_000)
    path: str = Field(default="", description="File or folder")
    glob: str = Field(default="", max_length=1000, description="Such as *.py")
    context: int = Field(default=0, ge=0, description="Lines around each hit")
    files_only: bool = False
    offset: int = Field(default=0, ge=0)

    @field_validator("glob")
    @classmethod
    def _has_few_choices(cls, pattern: str) -> str:
        choices(pattern)
        return pattern


class Grep(TypedTool[GrepArguments]):
    name = "grep"
    description = (
        "Search file contents by Perl regex; (?i) ignores case. Gives path:line:text. "
        "Obeys .gitignore."
    )
    Arguments = GrepArguments
    runs_in_parallel = True

    def accesses(self, arguments: GrepArguments) -> list[Access]:
        return [Access("read", arguments.path or ".")]

    async def run(self, arguments: GrepArguments, context: Context) -> Outcome:
        location = await to_read(arguments.path or ".", context)
        folder, name = location.real, shown(location)
        if os.path.isfile(folder):
            scope = ["--", f":(literal){folder.name}"]
            folder, name = folder.parent, os.path.dirname(name) or "."
        elif os.path.isdir(folder):
            scope = [] if await is_ignored(folder, context) else ["--exclude-standard"]
            scope += ["--", *_pathspecs(arguments.glob.removeprefix(prefix_of(name)))]
        else:
            return Outcome.error(f"{name} is not a file or folder. Put wildcards in `glob`.")

        shape = ["-l"] if arguments.files_only else ["-n", "--column", f"-C{arguments.context}"]
        search = ["grep", "--no-index", "--no-color", "-I", "-z", *shape, "-e", arguments.pattern]
        result = await git(folder, context, *search, dialect := "-P", *scope)
        if "USE_LIBPCRE" in result.output:
            result = await git(folder, context, *search, dialect := "-E", *scope)
        large = []
        if "attempting to allocate" in result.output:
            large = await _too_large(location.real, "--exclude-standard" not in scope, context)
            scope += [f":(exclude,literal){each}" for each in large]
            result = await git(folder, context, *search, dialect, *scope)
        if result.exit_code is None:
            advice = "Simplify the pattern, or narrow it with `path` or `glob`."
            return Outcome.error(f"The search was stopped after {TIMEOUT_S} s. {advice}")
        if result.exit_code > 1 or result.exit_code < 0:
            return Outcome.error(_explain(result.output))

        found = (_files if arguments.files_only else _hits)(result.stdout, prefix_of(name))
        page = await sifted_page(found, arguments.offset, _LIMIT, context)
        if result.omitted_bytes:
            page.append("[There are too many hits to page through. Narrow the search.]")
        paths = (prefix_of(name) + each for each in large[:20])
        if named := ", ".join(path for path in paths if context.permits(Access("read", path))):
            page.append(
                f"[Not searched, being over {MAX_FILE_BYTES >> 20} MB: {named}. Use shell.]"
            )
        return Outcome("\n".join(page) or "[No matches.]", source=f"grep {arguments.pattern}")


async def _too_large(place: Path, with_ignored: bool, context: Context) -> list[str]:
    """Sizes are looked at only once git has refused a file, so most searches pay nothing."""

    def is_large(name: str) -> bool:
        return os.path.isfile(place / name) and os.lstat(place / name).st_size >= MAX_FILE_BYTES

    if place.is_file():
        return [place.name]
    with suppress(ListingFailed):
        files = await files_in(place, context, with_ignored)
        return await asyncio.to_thread(lambda: [*filter(is_large, files)])
    return []


def _pathspecs(pattern: str) -> list[str]:
    specs = []
    for choice in filter(None, choices(pattern.removeprefix("./"))):
        magic = "glob,exclude" if choice.startswith("!") else "glob"
        path = choice.removeprefix("!").replace("[", r"\[")
        specs.append(f":({magic}){path if '/' in path else f'**/{path}'}")
    return specs


def _explain(errors: str) -> str:
    if re.search("pcre2_(jit_)?match failed", errors):
        return "The pattern backtracks too much. Take out nested repeats such as (a+)+."
    reason = errors.strip().removeprefix("fatal: ").removeprefix("-e option, ")
    return f"The search failed: {reason:.300}. To match a character such as ( or [, escape it."


def _files(output: str, prefix: str) -> Iterator[tuple[str, str]]:
    return ((prefix + name,) * 2 for name in output.split("\0")[:-1])


def _hits(output: str, prefix: str) -> Iterator[tuple[str, str]]:
    position = 0
    while hit := _HIT.match(output, position):
        position = hit.end()
        name, number, column, text = hit.groups()
        text = text.removesuffix("\r")
        if len(text) > _LINE_CHARS:
            before = text.encode()[: int(column or 1) - 1].decode(errors="ignore")
            start = max(0, len(before) - _LINE_CHARS // 4)
            advice = f"read_file with offset={number}, column={start + 1} gives more"
            text = f"{text[start : start + _LINE_CHARS]} [cut; {advice}]"
        mark = ":" if column else "-"
        yield prefix + name, f"{prefix}{name}{mark}{number}{mark}{text}"
