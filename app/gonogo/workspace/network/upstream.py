"""Connects onward, through the user's own proxy if they have one."""

import asyncio
import urllib.request
from base64 import b64encode
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

from gonogo.workspace.network.addresses import LOOPBACK_NAMES
from gonogo.workspace.sandbox.ports import Stream

_PORTS = {"http": 80, "https": 443}


def users_proxy(scheme: str, host: str, port: int, fallback: str) -> SplitResult | None:
    proxies = urllib.request.getproxies()
    url = proxies.get(scheme) or proxies.get("all") or fallback
    if not url or host in LOOPBACK_NAMES or urllib.request.proxy_bypass(f"{host}:{port}"):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def authorization(proxy: SplitResult) -> bytes:
    """A header's line, or nothing."""
    login = b64encode(b":".join(_login(proxy)))
    return b"Proxy-Authorization: Basic %s\r\n" % login if proxy.username else b""


def _login(proxy: SplitResult) -> list[bytes]:
    return [unquote(each or "").encode() for each in (proxy.username, proxy.password)]


async def directly(ips: list[str], port: int) -> Stream:
    """To addresses that were checked, since a second look-up could differ."""
    for ip in ips[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(ip, port), 3)
    return await asyncio.open_connection(ips[-1], port)


async def to_proxy(proxy: SplitResult) -> Stream:
    port = proxy.port or _PORTS.get(proxy.scheme, 1080)
    return await asyncio.open_connection(proxy.hostname, port, ssl=proxy.scheme == "https" or None)


async def through(proxy: SplitResult, host: str, port: int) -> Stream:
    stream = await to_proxy(proxy)
    try:
        await (_connect if proxy.scheme in _PORTS else _socks5)(stream, proxy, host, port)
    except BaseException:
        stream[1].close()
        raise
    return stream


async def _connect(stream: Stream, proxy: SplitResult, host: str, port: int) -> None:
    to = (f"[{host}]:{port}" if ":" in host else f"{host}:{port}").encode()
    stream[1].write(b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (to, to, authorization(proxy)))
    status = (await stream[0].readuntil(b"\r\n\r\n")).partition(b"\r\n")[0].partition(b" ")[2]
    if not status.startswith(b"2"):
        raise OSError(f"the user's proxy answered {status.decode(errors='replace'):.80}")


async def _socks5(stream: Stream, proxy: SplitResult, host: str, port: int) -> None:
    reader, writer = stream

    async def exchange(sent: bytes, length: int, wanted: int = 0) -> bytes:
        writer.write(sent)
        if (reply := await reader.readexactly(length))[1] != wanted:
            raise OSError(f"the user's SOCKS proxy refused, with code {reply[1]}")
        return reply

    method = 2 if proxy.username else 0
    await exchange(b"\5\1%c" % method, 2, method)
    if method:
        await exchange(b"\1" + b"".join(b"%c%s" % (len(each), each) for each in _login(proxy)), 2)
    reply = await exchange(b"\5\1\0\3%c%s%s" % (len(host), host.encode(), port.to_bytes(2)), 5)
    # The rest of the address that it bound, and a port.
    await reader.readexactly({1: 3, 4: 15}.get(reply[3], reply[4]) + 2)
