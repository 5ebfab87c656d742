"""HTTP for the web tools: bounded in size and time, and only to addresses that were checked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from gonogo.tools.base import Context
from gonogo.tools.web.addresses import Address, checked_ips

if TYPE_CHECKING:
    from ssl import SSLContext

    from httpx2 import AsyncClient, Response

TIMEOUT_S = 60
MAX_BYTES = 30_000_000
_MAX_REDIRECTS = 10
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; gonogo)"}


class DownloadFailed(Exception):
    """Says why, as a clause."""


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    status: int
    media_type: str
    charset: str | None
    content: bytes


@cache
def _tls() -> "SSLContext":
    import httpx2

    return httpx2.create_ssl_context()


@asynccontextmanager
async def web_client(*, uses_proxy: bool) -> AsyncIterator["AsyncClient"]:
    tls = await asyncio.to_thread(_tls)
    import httpx2

    # Two hosts may share an address, and each needs its own certificate check.
    limits = httpx2.Limits(max_keepalive_connections=0)
    timeout = httpx2.Timeout(None, connect=10)
    try:
        async with (
            asyncio.timeout(TIMEOUT_S),
            httpx2.AsyncClient(
                verify=tls, trust_env=uses_proxy, headers=_HEADERS, timeout=timeout, limits=limits
            ) as client,
        ):
            yield client
    except TimeoutError:
        raise DownloadFailed(f"it took over {TIMEOUT_S} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise DownloadFailed(str(error).rstrip(".") or type(error).__name__) from None


async def body_of(response: "Response") -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_BYTES:
            raise DownloadFailed(f"it is over {MAX_BYTES // 10**6} MB")
    return bytes(content)


async def download(url: str, context: Context) -> Download:
    """Raises DownloadFailed, or Blocked where a hop may not be followed."""
    # A proxy would look the name up again, and could be told another address.
    async with web_client(uses_proxy=False) as client:
        approved = address = Address.parse(url)
        for _ in range(_MAX_REDIRECTS + 1):
            response = await _open(client, address, await checked_ips(address, approved, context))
            try:
                if not response.has_redirect_location:
                    kind = response.headers.get("content-type", "").partition(";")[0]
                    return Download(
                        address.url,
                        response.status_code,
                        kind.strip().lower(),
                        response.charset_encoding,
                        await body_of(response),
                    )
                address = Address.parse(urljoin(address.url, response.headers["location"]))
            finally:
                await response.aclose()
    raise DownloadFailed(f"it redirects more than {_MAX_REDIRECTS} times")


async def _open(client: "AsyncClient", address: Address, ips: list[str]) -> "Response":
    import httpx2

    request = client.build_request("GET", address.url, extensions={"sni_hostname": address.host})
    request.url = request.url.copy_with(host=ips[0])
    try:
        return await client.send(request, stream=True)
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        if not ips[1:]:
            raise
    return await _open(client, address, ips[1:])
