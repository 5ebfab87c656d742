"""settings.toml, and how its layers add up."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gonogo.spec.agent.signal import Signal
from gonogo.spec.base import Frozen, Json, Strings
from gonogo.spec.config.rules import Rules
from gonogo.spec.parse.source import Source, read_toml
from gonogo.spec.places import BUILTIN, Places

HookEvent = Literal[
    "before_tool",
    "after_tool",
    "task_start",
    "task_end",
    "gate_opened",
    "worktree_created",
    "run_end",
]


class Permissions(Frozen):
    allow: Rules = ()
    ask: Rules = ()
    deny: Rules = ()


class WorktreeSettings(Frozen):
    base: str | None = None
    copied: Strings = Field(default=(), alias="copy")
    setup: str | None = None


class SandboxSettings(Frozen):
    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    sockets: Strings = ()
    env: Strings = ()
    caches: Strings = ()
    """Folders outside the project that commands may write."""
    read: Strings = ()
    """Folders, otherwise hidden, that commands may read."""


class Service(Frozen):
    command: str
    ready: str = "http://127.0.0.1:$PORT/"
    timeout_s: float = Field(default=120, gt=0)


class Hook(Frozen):
    event: HookEvent
    command: str
    match: str = "*"
    timeout_s: float = Field(default=30, gt=0)


class McpServer(Frozen):
    command: Strings = ()
    env: Strings = ()
    """Names of the variables that the server's process inherits."""
    url: str | None = None
    token_env: str | None = None

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either a command or a url.")
        return self


class WebSearchSettings(Frozen):
    engine: Literal["duckduckgo", "brave", "searxng"] = "duckduckgo"
    url: str | None = None
    api_key_env: str | None = None


class Retries(Frozen):
    attempts: int = Field(default=8, ge=1)
    first_delay_s: float = Field(default=1, ge=0)
    max_delay_s: float = Field(default=30, ge=0)


class Settings(Frozen):
    reminders: Strings = ()
    test_command: str | None = None
    permissions: Permissions = Field(default_factory=Permissions)
    worktree: WorktreeSettings = Field(default_factory=WorktreeSettings)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
    services: dict[str, Service] = Field(default_factory=dict)
    hooks: tuple[Hook, ...] = ()
    mcp: dict[str, McpServer] = Field(default_factory=dict)
    signals: dict[str, Signal] = Field(default_factory=dict)
    retries: Retries = Field(default_factory=Retries)
    web_search: WebSearchSettings = Field(default_factory=WebSearchSettings)


# Each entry of these tables is one definition, which a later layer replaces whole.
_DEFINITIONS = ("services", "mcp", "signals")


def settings_sources(places: Places) -> list[Source]:
    paths = [BUILTIN / "agents" / "signals.toml", *places.layers("settings.toml")]
    return [read_toml(path) for path in (*paths, places.local_settings) if path.is_file()]


def merge_settings(sources: list[Source]) -> Settings:
    """Later values win and lists add up, so that no layer removes a deny rule."""
    merged: Json = {}
    for source in sources:
        layer = source.validate(Settings).model_dump(exclude_unset=True, by_alias=True)
        for name in _DEFINITIONS:
            merged[name] = merged.get(name, {}) | layer.pop(name, {})
        merged = _add(merged, layer)
    return Settings.model_validate(merged)


def _add(earlier: Json, later: Json) -> Json:
    merged = dict(earlier)
    for key, value in later.items():
        if isinstance(value, dict):
            merged[key] = _add(earlier.get(key, {}), value)
        elif isinstance(value, tuple):
            merged[key] = (*earlier.get(key, ()), *value)
        else:
            merged[key] = value
    return merged
