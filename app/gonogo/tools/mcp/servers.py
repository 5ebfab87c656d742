"""Starts the MCP servers that the settings name, and keeps them for the length of a run."""

import asyncio
import hashlib
import logging
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, TextIO

from gonogo.spec.config.rules import MCP_PREFIX
from gonogo.spec.config.settings import McpServer
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from gonogo.tools.base import Tool
from gonogo.workspace.protected import Protected

if TYPE_CHECKING:
    from gonogo.tools.mcp.connection import Connection

START_TIMEOUT_S = 60
_MAX_NAME_CHARS = 64

Tools = dict[str, Tool[Any]]


def _stop_the_run(name: str, problem: BadInput) -> None:
    raise problem


@asynccontextmanager
async def mcp_tools(
    servers: Mapping[str, McpServer],
    places: Places,
    protected: Protected,
    on_failure: Callable[[str, BadInput], None] = _stop_the_run,
) -> AsyncIterator[Tools]:
    """If `on_failure` returns, the other servers' tools are given."""
    await asyncio.to_thread(import_module, "gonogo.tools.mcp.tool")
    from gonogo.tools.mcp.connection import Connection

    # With no handler, the SDK's complaints would go to the terminal.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    stop = asyncio.Event()
    started: dict[str, asyncio.Future[Tools | BadInput]] = {n: asyncio.Future() for n in servers}
    # Each connection has a task of its own, so that one that breaks cannot cancel the run.
    keepers = {
        name: asyncio.create_task(
            _keep(Connection(name, server, places), protected, started[name], stop)
        )
        for name, server in servers.items()
    }
    try:
        tools: Tools = {}
        for name, start in started.items():
            if isinstance(listing := await start, BadInput):
                on_failure(name, listing)
            else:
                tools |= listing
        yield tools
    finally:
        stop.set()
        for name, keeper in keepers.items():
            if started[name].cancel() or started[name].cancelled():
                keeper.cancel()
        await asyncio.gather(*keepers.values(), return_exceptions=True)


async def _keep(
    connection: "Connection",
    protected: Protected,
    started: "asyncio.Future[Tools | BadInput]",
    stop: asyncio.Event,
) -> None:
    with TemporaryFile("a+", errors="replace") as log:
        try:
            async with asyncio.timeout(START_TIMEOUT_S) as deadline, AsyncExitStack() as stack:
                await connection.open(protected, log, stack)
                tools = await _list(connection)
                deadline.reschedule(None)
                started.set_result(tools)
                await stop.wait()
        except Exception as error:  # The SDK passes on whatever its transport raised.
            if not started.done():
                started.set_result(_not_started(connection, error, log))


async def _list(connection: "Connection") -> Tools:
    from gonogo.tools.mcp.tool import McpTool

    tools: Tools = {}
    cursor = None
    while connection.client.server_capabilities.tools is not None:
        page = await connection.client.list_tools(cursor=cursor)
        for offered in page.tools:
            name = _tool_name(connection.name, offered.name, tools)
            tools[name] = McpTool(name, offered, connection)
        if not (cursor := page.next_cursor):
            break
    return tools


def _tool_name(server: str, tool: str, taken: Tools) -> str:
    """Providers take only short names of letters, digits, "_" and "-"."""
    name = re.sub(r"[^\w-]", "_", f"{MCP_PREFIX}{server}__{tool}", flags=re.ASCII)
    if len(name) <= _MAX_NAME_CHARS and name not in taken:
        return name
    return f"{name[: _MAX_NAME_CHARS - 9]}_{hashlib.sha256(tool.encode()).hexdigest()[:8]}"


def _not_started(connection: "Connection", error: BaseException, log: TextIO) -> BadInput:
    name, server = connection.name, connection.server
    is_late = isinstance(error, TimeoutError)
    why = f"no answer in {START_TIMEOUT_S} s" if is_late else connection.explain(error)
    size = os.fstat(log.fileno()).st_size
    said = os.pread(log.fileno(), 1000, max(0, size - 1000)).decode(errors="replace").strip()
    for variable in server.env:
        if len(value := os.environ.get(variable, "")) >= 8:
            said = said.replace(value, f"${variable}")
    place = f"it in {server.origin}" if server.origin else f"[mcp.{name}] in settings.toml"
    advice = "" if "mcp login" in why else f" Mend or remove {place}."
    return BadInput(
        f'The MCP server "{name}" did not start: {why}.{advice}'
        + (f" It said:\n{connection.scrubbed(said)}" if said else "")
    )
