"""What write_file and edit_file share: read before write, the diff, and the write itself."""

import asyncio
import re
import stat
from abc import abstractmethod
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import NamedTuple, TypeVar

from pydantic import Field

from gonogo.journal.events import Exhibit
from gonogo.journal.redaction import restored
from gonogo.spec.base import Frozen
from gonogo.tools.arguments import TypedTool
from gonogo.tools.base import Access, Context, Outcome
from gonogo.tools.files.diffs import unified
from gonogo.tools.files.locations import MAX_WHOLE_BYTES, lookalike_path, shown
from gonogo.workspace.files import FileUpdate, digest

READ_BEFORE_WRITE = "read-before-write"
SNIFFED_BYTES = 8000


class PathArguments(Frozen):
    path: str = Field(min_length=1)


A = TypeVar("A", bound=PathArguments)
F = TypeVar("F", bound=Frozen)


class Rewrite(NamedTuple):
    content: bytes
    report: str


class _Plan(NamedTuple):
    path: str
    old: bytes | None
    new: Rewrite
    is_known: bool
    """The agent has seen the file as it is, or there is none."""


class ChangingTool(TypedTool[A]):
    effect = "file"

    @abstractmethod
    def rewrite(self, arguments: A, name: str, old: bytes | None) -> Rewrite | Outcome: ...

    def quotes_what_it_replaces(self, arguments: A) -> bool:
        """Then the call itself shows that the agent knows all that it destroys."""
        return False

    def accesses(self, arguments: A) -> list[Access]:
        return [Access("write", arguments.path)]

    def preview(self, arguments: A, context: Context) -> list[Exhibit] | Outcome:
        plan = self._plan(arguments, context)
        if isinstance(plan, Outcome):
            return plan
        return [Exhibit("diff", plan.path, unified(plan.path, plan.old, plan.new.content))]

    async def run(self, arguments: A, context: Context) -> Outcome:
        plan = self._plan(arguments, context)
        if isinstance(plan, Outcome):
            return plan
        path, old, (content, report), is_known = plan
        try:
            if content != old:
                await context.write(FileUpdate(path, content))
        except OSError as error:
            return Outcome.error(f"{path} could not be written: {error.strerror or error}.")
        diff = await asyncio.to_thread(unified, path, old, content)
        # To edit a few lines of a file is not to have seen the rest.
        return Outcome(report, source=path, digest=digest(content) if is_known else None, diff=diff)

    def _plan(self, arguments: A, context: Context) -> _Plan | Outcome:
        location = context.workspace.locate(arguments.path)
        name = shown(location)
        try:
            status = location.real.stat()
            if not stat.S_ISREG(status.st_mode):
                return Outcome.error(f"{name} is a folder or a special file. Name a regular file.")
            if status.st_size > MAX_WHOLE_BYTES:
                limit = f"{MAX_WHOLE_BYTES // 10**6} MB"
                return Outcome.error(f"{name} is over {limit}, too large for {self.name}.")
            old = location.real.read_bytes()
        except FileNotFoundError:
            old = None
        except OSError as error:
            return Outcome.error(f"{name} cannot be written: {error.strerror}.")

        is_known = old is None or context.seen.get(name) == digest(old)
        # Whether a quote fits tells what the file holds, which is as good as reading it.
        is_quoted = self.quotes_what_it_replaces(arguments)
        if not is_known and not (is_quoted and context.permits(Access("read", arguments.path))):
            why = (
                "has changed since you read it" if name in context.seen else "exists and is unread"
            )
            advice = "Use read_file on it (the part that you change is enough), then try again."
            return Outcome.error(f"{name} {why}. {advice}", READ_BEFORE_WRITE)
        if old is None and (hint := lookalike_path(location.real, context)):
            return Outcome.error(f"{name} does not exist. {hint}")
        try:
            arguments = _with_secrets(arguments, (old or b"").decode(errors="replace"), context)
        except ValueError as why:
            advice = "Leave secrets where they are, and edit around them."
            return Outcome.error(f"{name} was not written, since {why}. {advice}")
        new = self.rewrite(arguments, name, old)
        return new if isinstance(new, Outcome) else _Plan(name, old, new, is_known)


def _with_secrets(arguments: F, old: str, context: Context) -> F:
    """The model saw masks in place of the file's secrets, and writes those."""
    names = context.workspace.protected.secret_env

    def unmasked(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(_with_secrets(each, old, context) for each in value)
        if isinstance(value, str) and "[" in value:
            return restored(value, old, names)
        return value

    return arguments.model_copy(update={k: unmasked(v) for k, v in arguments if k != "path"})


def with_endings_of(model: bytes, text: bytes) -> bytes:
    """A model writes plain line breaks, whatever the file has."""
    is_crlf = model.count(b"\r\n") * 2 > model.count(b"\n")
    return re.sub(rb"\r?\n", b"\r\n", text) if is_crlf else text


def why_not_text(content: bytes) -> str | None:
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "UTF-16"
    return "binary data" if b"\0" in content[:SNIFFED_BYTES] else None


def is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True
