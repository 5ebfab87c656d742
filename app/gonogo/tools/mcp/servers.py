"""Connects to the MCP servers that the settings name, and keeps them for the length of a run."""

import asyncio
import hashlib
import logging
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, TextIO

from gonogo.spec.config.rules import MCP_PREFIX
from gonogo.spec.config.settings import McpServer
from gonogo.spec.problems import BadInput
from gonogo.tools.base import Tool
from gonogo.workspace.processes import tethered
from gonogo.workspace.protected import Protected

if TYPE_CHECKING:
    from mcp import Client

START_TIMEOUT_S = 60
_MAX_NAME_CHARS = 64
_BASIC_ENV = re.compile(r"LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|SSL_CERT_\w+|(?i:(https?|no|all)_proxy)")

Tools = dict[str, Tool[Any]]


@asynccontextmanager
async def mcp_tools(
    servers: Mapping[str, McpServer], project: Path, protected: Protected
) -> AsyncIterator[Tools]:
    if servers:
        await asyncio.to_thread(import_module, "gonogo.tools.mcp.tool")
        # With no handler, the SDK's complaints would go to the terminal.
        logging.getLogger("mcp").addHandler(logging.NullHandler())
    stop = asyncio.Event()
    started: dict[str, asyncio.Future[Tools]] = {name: asyncio.Future() for name in servers}
    # Each connection has a task of its own, so that one that breaks cannot cancel the run.
    keepers = {
        name: asyncio.create_task(_keep(name, server, project, protected, started[name], stop))
        for name, server in servers.items()
    }
    try:
        tools: Tools = {}
        for listing in await asyncio.gather(*started.values()):
            tools |= listing
        yield tools
    finally:
        stop.set()
        for name, keeper in keepers.items():
            if started[name].cancel() or started[name].cancelled():
                keeper.cancel()
        await asyncio.gather(*keepers.values(), return_exceptions=True)


async def _keep(
    name: str,
    server: McpServer,
    project: Path,
    protected: Protected,
    started: "asyncio.Future[Tools]",
    stop: asyncio.Event,
) -> None:
    with TemporaryFile("a+", errors="replace") as log:
        try:
            async with asyncio.timeout(START_TIMEOUT_S) as deadline, AsyncExitStack() as stack:
                client = await _connect(server, project, protected, log, stack)
                tools = await _list(name, client)
                deadline.reschedule(None)
                started.set_result(tools)
                await stop.wait()
        except Exception as error:  # The SDK passes on whatever its transport raised.
            if not started.done():
                started.set_exception(_not_started(name, server, error, log))


async def _connect(
    server: McpServer, project: Path, protected: Protected, log: TextIO, stack: AsyncExitStack
) -> "Client":
    import httpx2
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if server.url:
        headers = (
            {"Authorization": f"Bearer {_token(server.token_env)}"} if server.token_env else {}
        )
        http = httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(30, read=None))
        await stack.enter_async_context(http)
        transport = streamable_http_client(
            server.url, http_client=http, keep_open_on_network_error=True
        )
    else:
        env = {
            key: value
            for key, value in protected.environment().items()
            if _BASIC_ENV.fullmatch(key)
        }
        env |= {key: os.environ[key] for key in server.env if key in os.environ}
        program, *arguments = tethered(server.command)
        process = StdioServerParameters(command=program, args=arguments, env=env, cwd=project)
        transport = stdio_client(process, errlog=log)
    return await stack.enter_async_context(Client(transport))


def _token(variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise ValueError(f"the variable {variable} holds no token")
    return token


async def _list(server: str, client: "Client") -> Tools:
    from gonogo.tools.mcp.tool import McpTool

    tools: Tools = {}
    cursor = None
    while client.server_capabilities.tools is not None:
        page = await client.list_tools(cursor=cursor)
        for offered in page.tools:
            name = _tool_name(server, offered.name, tools)
            tools[name] = McpTool(name, offered, client)
        if not (cursor := page.next_cursor):
            break
    return tools


def _tool_name(server: str, tool: str, taken: Tools) -> str:
    """Providers take only short names of letters, digits, "_" and "-"."""
    name = re.sub(r"[^\w-]", "_", f"{MCP_PREFIX}{server}__{tool}", flags=re.ASCII)
    if len(name) <= _MAX_NAME_CHARS and name not in taken:
        return name
    return f"{name[: _MAX_NAME_CHARS - 9]}_{hashlib.sha256(tool.encode()).hexdigest()[:8]}"


def _not_started(name: str, server: McpServer, error: BaseException, log: TextIO) -> BadInput:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    why = f"no answer in {START_TIMEOUT_S} s" if isinstance(error, TimeoutError) else str(error)
    size = os.fstat(log.fileno()).st_size
    said = os.pread(log.fileno(), 1000, max(0, size - 1000)).decode(errors="replace").strip()
    for variable in server.env:
        if len(value := os.environ.get(variable, "")) >= 8:
            said = said.replace(value, f"${variable}")
    return BadInput(
        f'The MCP server "{name}" did not start: {why or type(error).__name__}. '
        f"Mend or remove [mcp.{name}] in settings.toml." + (f" It said:\n{said}" if said else "")
    )
