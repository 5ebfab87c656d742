"""Opens one connection to an MCP server: a process, streamable HTTP or SSE."""

import os
import re
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any, TextIO

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.oauth import AuthorizationRequiredError, UserAuth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from gonogo.spec.base import Json
from gonogo.spec.config.claude.servers import filled_in, secret_values
from gonogo.spec.config.settings import McpServer
from gonogo.spec.environment import read_token
from gonogo.spec.places import Places
from gonogo.tools.mcp.sign_in import signed_in
from gonogo.workspace.process.run import tethered
from gonogo.workspace.protected import Protected

_BASIC_ENV = re.compile(r"LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|SSL_CERT_\w+|(?i:(https?|no|all)_proxy)")
_NOT_THIS_TRANSPORT = (400, 404, 405)


@dataclass
class Connection:
    name: str
    server: McpServer
    places: Places
    client: Client = field(init=False)
    _auth: UserAuth | None = None
    _status: int = 0
    """Of the last HTTP response, which the SDK's errors leave out."""
    _secrets: set[str] = field(default_factory=set)

    async def open(self, protected: Protected, log: TextIO, stack: AsyncExitStack) -> None:
        server = filled_in(self.name, self.server, self.places.project)
        self._secrets |= secret_values(self.server, server)
        if not server.url:
            transport = stdio_client(self._process(server, protected), errlog=log)
            return await self._start(transport, stack)
        headers = dict(server.headers)
        if server.token_env:
            headers["Authorization"] = f"Bearer {_token(server.token_env)}"
        if not self._has_key:
            self._auth = await signed_in(server, self.places)

        def http(*unused: Any, **too: Any) -> httpx2.AsyncClient:
            timeout, hooks = httpx2.Timeout(30, read=None), {"response": [self._note_status]}
            return httpx2.AsyncClient(
                headers=headers, timeout=timeout, auth=self._auth, event_hooks=hooks
            )

        if server.transport != "sse":
            try:
                async with AsyncExitStack() as attempt:
                    client = await attempt.enter_async_context(http())
                    transport = streamable_http_client(
                        server.url, http_client=client, keep_open_on_network_error=True
                    )
                    await self._start(transport, attempt)
                    stack.push_async_exit(attempt.pop_all())
                    return None
            except Exception:  # The SDK passes on whatever its transport raised.
                if server.transport or self._status not in _NOT_THIS_TRANSPORT:
                    raise
        return await self._start(sse_client(server.url, httpx_client_factory=http), stack)

    async def _start(self, transport: Any, stack: AsyncExitStack) -> None:
        self.client = await stack.enter_async_context(Client(transport, middleware=[_mended]))

    async def _note_status(self, response: httpx2.Response) -> None:
        self._status = response.status_code
        self._secrets.add(response.request.headers.get("Authorization", "").rpartition(" ")[2])

    @property
    def _has_key(self) -> bool:
        return bool(self.server.token_env) or "authorization" in map(str.lower, self.server.headers)

    def _process(self, server: McpServer, protected: Protected) -> StdioServerParameters:
        env, folder = protected.environment(), self.places.project
        if server.origin:
            folder = (folder / server.origin).parent.resolve()
            env |= {"CLAUDE_PROJECT_DIR": str(folder)} | server.values
        else:
            env = {key: value for key, value in env.items() if _BASIC_ENV.fullmatch(key)}
            env |= {key: os.environ[key] for key in server.env if key in os.environ}
        program, *arguments = tethered(server.command)
        return StdioServerParameters(command=program, args=arguments, env=env, cwd=folder)

    def scrubbed(self, text: str) -> str:
        """A server may quote the key that it was sent."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "[secret]") if len(secret) >= 8 else text
        return text

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AuthorizationRequiredError) or self._status == 401:
            login = f"it wants a sign-in. Run `gonogo mcp login {self.name}`"
            return "it refuses its token (HTTP 401)" if self._has_key else login
        why = self.scrubbed(str(error)).partition("\nFor more information")[0].rstrip(".")
        status = f" (HTTP {self._status})" if self._status >= 400 else ""
        return f"{why or type(error).__name__:.2000}{status}"


def _token(variable: str) -> str:
    if not (token := read_token(variable)):
        raise ValueError(f"the variable {variable} holds no token")
    return token


async def _mended(message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
    """The SDK refuses a whole list of tools over one that is not quite to the specification."""
    result = await call_next(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    named = (t for t in result["tools"] if isinstance(t, dict) and isinstance(t.get("name"), str))
    return result | {"tools": [_essentials(tool) for tool in named]}


def _essentials(tool: Json) -> Json:
    given = tool.get("inputSchema")
    schema = (given if isinstance(given, dict) else {}) | {"type": "object"}
    properties, required = schema.get("properties"), schema.get("required")
    named = properties.items() if isinstance(properties, dict) else ()
    schema["properties"] = {name: each if isinstance(each, dict) else {} for name, each in named}
    if not isinstance(required, list) or not all(isinstance(name, str) for name in required):
        schema.pop("required", None)
    description = str(tool.get("description") or "")
    return {"name": tool["name"], "description": description, "inputSchema": schema}
