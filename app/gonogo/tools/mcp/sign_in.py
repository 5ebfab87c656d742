"""OAuth for MCP servers. A person signs in once; a run only uses and refreshes the tokens."""

from pathlib import Path

from mcp.client.oauth import (
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
)

from gonogo.spec.config.settings import McpServer
from gonogo.spec.places import Places


def token_folder(places: Places) -> Path:
    # The name marks it as a secret even for a project that is gonogo's own folder.
    return places.data / "mcp-tokens.env"


def _auth(server: McpServer, places: Places, issuer: str | None = None) -> UserAuth:
    url, wanted = server.url or "", server.oauth
    port, client_id = wanted.callback_port, wanted.client_id
    settings = ServerSettings(
        client=RegisteredClient(issuer=issuer, client_id=client_id)
        if issuer and client_id
        else None,
        scopes=wanted.scopes or None,
        # A client that was registered by hand has one address, and this is the customary one.
        redirect_uri=f"http://localhost:{port}/callback" if port else None,
        allow_fixed_redirect_uri=bool(port),
    )
    places.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    store = FileOAuthStore(token_folder(places), encryption_key=None)
    return OAuthApp("gonogo", store=store, server_settings={url: settings}).auth(
        url, user_id="local"
    )


async def signed_in(server: McpServer, places: Places) -> UserAuth | None:
    """This contacts no server."""
    try:
        tokens = token_folder(places).exists() and await _auth(server, places).get_tokens()
    except (OAuthError, ValueError):  # OAuth takes no plain HTTP, so there was no sign-in.
        return None
    return _auth(server, places, tokens.authorization_server.issuer) if tokens else None


async def sign_in(server: McpServer, places: Places) -> None:
    issuer = None
    if server.oauth.client_id:
        issuer = (await _auth(server, places).discover()).authorization_server.issuer
    await authorize_in_browser(_auth(server, places, issuer))
