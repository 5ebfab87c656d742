"""Servers on this machine's loopback: OAuth, SSE, and replies that bend the specification."""

import json
import secrets
import socket
import threading
import time
import webbrowser
from contextlib import contextmanager
from urllib.parse import urlencode

import httpx2
import pytest
import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gonogo.spec.config.settings import McpServer
from gonogo.spec.problems import BadInput
from gonogo.tools.mcp.servers import mcp_tools
from gonogo.tools.mcp.sign_in import sign_in, signed_in, token_folder


@contextmanager
def serving(make_app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(make_app(origin), log_config=None, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield origin
        finally:
            server.should_exit = True
            thread.join()


def wiki(**options):
    server = MCPServer("wiki", instructions="Search before you write.", **options)

    @server.tool()
    def header(name: str, context: Context) -> str:
        return f"It is {context.request_context.request.headers[name]}"

    return server


class Authority:
    """Signs everybody in. The package's own routes check PKCE, clients and redirects."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    def app(self, origin, registers=True):
        settings = AuthSettings(
            issuer_url=origin,
            resource_server_url=f"{origin}/mcp",
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            validate_token_resource=False,
        )
        return wiki(auth_server_provider=self, auth=settings).streamable_http_app()

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex(16)
        self.codes[code] = AuthorizationCode(
            code=code,
            scopes=[],
            expires_at=time.time() + 60,
            client_id=client.client_id,
            **params.model_dump(exclude={"state", "scopes"}),
        )
        return f"{params.redirect_uri}?{urlencode({'code': code, 'state': params.state})}"

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, *unused):
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access[access] = AccessToken(token=access, client_id=client.client_id, scopes=[])
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=client.client_id, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)


@pytest.fixture
def browser(monkeypatch):
    monkeypatch.setattr(
        webbrowser, "open", lambda url: httpx2.get(url, follow_redirects=True, trust_env=False)
    )


def connected(project, server):
    return mcp_tools({"wiki": server}, project.places, project.task().workspace.protected)


async def header(project, server, name):
    async with connected(project, server) as tools:
        return (await tools["mcp__wiki__header"].run({"name": name}, project.task())).text


async def test_one_sign_in_lasts_until_the_server_takes_it_back(project, browser):
    authority = Authority()
    with serving(authority.app) as origin:
        server = McpServer(url=f"{origin}/mcp")
        with pytest.raises(BadInput, match="gonogo mcp login wiki"):
            await header(project, server, "authorization")
        await sign_in(server, project.places)
        assert await header(project, server, "authorization") == "It is Bearer [secret]"
        authority.access.clear()
        assert await header(project, server, "authorization") == "It is Bearer [secret]"
        assert await signed_in(McpServer(url=f"{origin}/other"), project.places) is None
        authority.access.clear()
        authority.refresh.clear()
        with pytest.raises(BadInput, match="gonogo mcp login wiki"):
            await header(project, server, "authorization")


async def test_a_client_that_was_registered_by_hand_signs_in_and_refreshes(project, browser):
    authority = Authority()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    authority.clients["ours"] = OAuthClientInformationFull(
        client_id="ours",
        redirect_uris=[f"http://localhost:{port}/callback"],
        token_endpoint_auth_method="none",
    )
    with serving(lambda origin: authority.app(origin, registers=False)) as origin:
        server = McpServer(url=f"{origin}/mcp", oauth={"client_id": "ours", "callback_port": port})
        await sign_in(server, project.places)
        authority.access.clear()
        assert "Bearer" in await header(project, server, "authorization")


@pytest.mark.parametrize("data", ["../home", "data", "."])
async def test_no_agent_reaches_the_stored_tokens(project, browser, data):
    from gonogo.spec.places import Places
    from gonogo.workspace.sandbox.confine import sandbox_problem

    folder = (project.root / data).resolve()
    project.places, authority = Places(project.root, folder, folder), Authority()
    with serving(authority.app) as origin:
        await sign_in(McpServer(url=f"{origin}/mcp"), project.places)
    (token,), store = authority.access, token_folder(project.places)
    file = next(each for each in store.iterdir() if token.encode() in each.read_bytes())
    assert file.stat().st_mode & 0o077 == 0
    task = project.task(allow=[f"read_file({project.outside}/**)"], autonomy="auto")
    assert (await task.call("read_file", path=str(file))).rule == "secret"
    if not sandbox_problem():
        found = await task.call("shell", command=f"grep -rl {token} '{project.outside}'")
        assert found.exit_code and file.name not in found.text


@pytest.mark.parametrize("transport", ["sse", None])
async def test_an_sse_server_works_and_gets_its_headers(project, monkeypatch, transport):
    monkeypatch.setenv("TEAM", "blue")
    with serving(lambda origin: wiki().sse_app()) as origin:
        headers = {"X-Team": "${TEAM}-${UNSET:-one}"}
        server = McpServer(url=f"{origin}/sse", transport=transport, headers=headers)
        assert await header(project, server, "x-team") == "It is blue-one"


async def test_a_key_in_mcp_json_is_sent_and_never_handed_back(project):
    from gonogo.spec.config.claude.servers import translate_server

    with serving(lambda origin: wiki().streamable_http_app()) as origin:
        entry = {"type": "http", "url": f"{origin}/mcp", "headers": {"X-Key": "hunter2hunter2"}}
        project.write(".mcp.json", json.dumps({"mcpServers": {"wiki": entry}}))
        server = McpServer(**translate_server(entry, ".mcp.json"))
        assert await header(project, server, "x-key") == "It is [secret]"


async def test_odd_tools_cost_the_others_nothing(project):
    choice = {"anyOf": [{"properties": {"id": {"type": "string"}}}]}
    listed = [
        {"name": "empty", "inputSchema": {}},
        {"name": "choice", "inputSchema": choice, "outputSchema": {"type": "array"}},
        {"name": "bare", "description": None},
        {"name": "loose", "inputSchema": {"properties": {"a": True}, "required": True}},
        {"description": "It has no name."},
    ]
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "odd", "version": "1"},
            "instructions": "Search before you write.",
        },
        "tools/list": {"tools": listed},
        "tools/call": {"content": [{"type": "text", "text": "Done"}]},
    }

    async def answer(request):
        asked = await request.json()
        if "id" not in asked:
            return Response(status_code=202)
        result, unknown = results.get(asked["method"]), {"code": -32601, "message": "Unknown"}
        body = {"result": result} if result else {"error": unknown}
        return JSONResponse({"jsonrpc": "2.0", "id": asked["id"], **body})

    with serving(lambda _: Starlette(routes=[Route("/", answer, methods=["POST"])])) as origin:
        async with connected(project, McpServer(url=origin)) as tools:
            assert len(tools) == 4
            assert "id" in tools["mcp__wiki__choice"].schema.parameters["properties"]
            for tool in tools.values():
                assert tool.schema.parameters["type"] == "object"
                assert "Search before you write." in tool.guidance
                assert (await tool.run(tool.parse("{}"), project.task())).text == "Done"
