import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest

from gonogo.models.connect import connect
from gonogo.spec.problems import BadInput
from tests.support.provider import says

ROUTES = ["anthropic", "openai-chat", "litellm", "litellm:anthropic"]
ELSEWHERE = "model.test"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "")
            monkeypatch.delenv(spelling)


@dataclass
class Socks:
    """A SOCKS5 proxy that leads to one loopback port, whatever it is asked for."""

    address: str = ""
    port: int = 0
    hosts: list = field(default_factory=list)

    async def serve(self, reader, writer):
        await reader.read(257)
        writer.write(b"\5\0")
        asked = await reader.read(262)
        self.hosts.append(asked[5:-2].decode(errors="replace"))
        inward, outward = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(b"\5\0\0\1" + bytes(6))
        await asyncio.gather(self._copy(reader, outward), self._copy(inward, writer))

    async def _copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()


@pytest.fixture
async def socks():
    proxy = Socks()
    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0)
    proxy.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    yield proxy
    server.close()


async def send_elsewhere(chat):
    address = chat.model.base_url.replace("127.0.0.1", ELSEWHERE)
    chat.model = chat.model.model_copy(update={"base_url": address})
    async with AsyncExitStack() as stack:
        chat.wire = connect(chat.model)
        stack.push_async_callback(chat.wire.close)
        return await chat.send()


@pytest.mark.parametrize("api", ROUTES)
async def test_a_socks_proxy_carries_the_call(talk, api, socks, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{socks.address}")
    chat = talk(api, says("Hi."))
    socks.port = urlsplit(chat.provider.url).port
    answer = await send_elsewhere(chat)
    assert (answer.reply.text, socks.hosts) == ("Hi.", [ELSEWHERE])


@pytest.mark.parametrize("api", ROUTES)
async def test_a_proxy_that_is_not_socks_is_a_failed_connection(talk, api, monkeypatch):
    async def greet(reader, writer):
        await reader.read(3)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        fault = await send_elsewhere(talk(api, says("Hi.")))
    assert (fault.kind, fault.maybe_billed) == ("unavailable", False)


@pytest.mark.parametrize("api", ROUTES)
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
async def test_no_proxy_captures_a_model_on_this_machine(talk, api, variable, monkeypatch):
    proxy = talk(api, says("From the proxy.")).provider
    monkeypatch.setenv(variable, proxy.url)
    assert (await talk(api, says("Hi.")).turn()).reply.text == "Hi."


async def test_an_unusable_proxy_is_named_without_its_password(talk, monkeypatch):
    chat = talk("openai-chat", says("Hi."))
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:hunter2@{urlsplit(chat.provider.url).netloc}")
    with pytest.raises(BadInput, match=r"ALL_PROXY.*socks5://") as raised:
        await send_elsewhere(chat)
    assert "hunter2" not in str(raised.value)
