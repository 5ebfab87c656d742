"""What a tool is, and what it may use."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, Protocol, TypeVar

from gonogo.journal.events import Exhibit
from gonogo.journal.messages import Image, ToolSchema
from gonogo.spec.run import RunSpec
from gonogo.workspace.workspace import Change, CommandResult, Workspace

A = TypeVar("A")


@dataclass(frozen=True, slots=True)
class Access:
    """One thing that a call would touch, for the guard to judge."""

    kind: Literal[
        "read",
        "write",
        "command",
        "unsandboxed",
        "url",
        "private",
        "search",
        "external",
        "vetted",
        "delegate",
    ]
    """A web tool asks about "private" once it finds that a URL leads to a local address.

    A "vetted" file is a skill's or an import, which may lie outside the project.
    """
    target: str
    """As the agent gave it: a path, a command, a URL, a query or an MCP tool's name."""


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    source: str = ""
    """What a claim cites to mean this result: a project-relative path, a URL or a command."""
    digest: str | None = None
    """Of the whole file at `source`, when the call read or wrote it."""
    exit_code: int | None = None
    diff: str = ""
    rule: str | None = None
    """Set when the error is a refusal, such as "read-before-write"; the journal names it."""

    @classmethod
    def error(cls, text: str, rule: str | None = None) -> "Outcome":
        return cls(text, is_error=True, rule=rule)


@dataclass(frozen=True, slots=True)
class Ran:
    """A command's result, after its changes went through the same checks as `write_file`."""

    result: CommandResult
    taken: tuple[str, ...] = ()
    dropped: tuple[tuple[str, str], ...] = ()
    """Paths whose changes were thrown away, each with the reason."""


class Context(Protocol):
    """One call's view of the run. The engine provides it."""

    @property
    def call_id(self) -> str: ...

    @property
    def spec(self) -> RunSpec: ...

    @property
    def workspace(self) -> Workspace: ...

    @property
    def seen(self) -> Mapping[str, str | None]:
        """The digest of each file as the agent last read or wrote it, by `Outcome.source`."""

    @property
    def sees_images(self) -> bool: ...

    def permits(self, access: Access) -> bool:
        """Whether the guard allows this without asking: for search hits and redirects."""

    def refuses(self, access: Access) -> str | None:
        """Why the guard would refuse this outright, if it would."""

    async def write(self, change: Change) -> None:
        """Journal the intent with the old content, then replace the file."""

    async def run(self, command: str, timeout_s: float, *, sandboxed: bool = True) -> Ran: ...


class Tool(ABC, Generic[A]):
    effect: ClassVar[Literal["none", "file", "other"]] = "none"
    """After a crash: run again, reconcile by digest, or ask a person."""
    runs_in_parallel: ClassVar[bool] = False
    is_timed: ClassVar[bool] = True
    """False where its time is spent waiting for a person or for another agent."""
    guidance: str = ""
    """For the system prompt of an agent that has this tool. Tools may share one."""

    @property
    @abstractmethod
    def schema(self) -> ToolSchema: ...

    @abstractmethod
    def parse(self, arguments: str) -> A:
        """Raises ValueError with a message that tells the model how to mend its call."""

    @abstractmethod
    def accesses(self, arguments: A) -> list[Access]: ...

    def preview(self, arguments: A, context: Context) -> list[Exhibit] | Outcome:
        """What a gate shows for this call, or the error where it would fail whatever the answer."""
        return [Exhibit("text", access.kind, access.target) for access in self.accesses(arguments)]

    @abstractmethod
    async def run(self, arguments: A, context: Context) -> Outcome: ...
