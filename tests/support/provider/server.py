import asyncio
import inspect
import json
import socket
import threading
from decimal import Decimal
from functools import partial
from itertools import count

from aiohttp import web

from tests.support.provider import chat_api, messages_api, responses_api
from tests.support.provider.asked import Asked, Invalid, Written
from tests.support.provider.billing import Prices, most_tokens, usual_tokens
from tests.support.provider.replies import Raw, Rejected, bad_key, says, status, submits

KEY_ENV = "TEST_PROVIDER_KEY"
ROUTES = {
    "anthropic": ("/v1/messages", messages_api),
    "openai-responses": ("/v1/responses", responses_api),
    "openai-chat": ("/v1/chat/completions", chat_api),
}
NATIVE_APIS = tuple(ROUTES)
APIS = (*NATIVE_APIS, "litellm")
TIERS = ("deepest", "balanced", "fastest")


class Provider:
    """Serves `script` on a free loopback port, from a thread of its own.

    `script(asked)` returns a reply, and may be async. It runs on the server's loop, so it must
    not block: to hold a reply back, `await provider.until(event.is_set)`. A reply in place of a
    script answers every request.

    key: the only key accepted; `registry` then names KEY_ENV. Otherwise any key will do.
    bills_most: output is the cap sent, and every byte of input is a token written to the cache.
    caches: a prefix that the model has seen is billed as a cache read.

    Leaving the `with` block raises what a script raised, and fails if a request was invalid.
    """

    def __init__(self, script=None, *, key=None, prices=None, bills_most=False, caches=False):
        self.script = script or submits()
        self.key, self.prices, self.bills_most = key, prices or Prices(), bills_most
        self.requests = []
        """Every valid request as an `Asked`, in order of arrival."""
        self.invalid = []
        """Why each invalid request was refused."""
        self.bill = Decimal(0)
        self.active = self.peak_concurrency = 0
        self._cache = set() if caches else None
        self._thought_before = {}
        self._numbers = count(1)
        self._script_errors = []

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._runner, self._stopping = (
            asyncio.Runner(loop_factory=asyncio.new_event_loop),
            asyncio.Event(),
        )
        self._loop = self._runner.get_loop()
        self._thread = threading.Thread(target=self._run, args=(listener,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *raised):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        if self._script_errors:
            raise self._script_errors[0]
        assert not self.invalid, f"the provider refused a request: {self.invalid[0]}"

    def base_url(self, api="openai-chat"):
        return self.url if api == "anthropic" else f"{self.url}/v1"

    def registry(
        self,
        api="openai-chat",
        *,
        family="test",
        default=True,
        stall_timeout_s=60,
        context_tokens=200_000,
        max_output_tokens=32_000,
    ):
        """registry.toml for this server, whose models are FAMILY-deepest, -balanced and -fastest.

        For a second family, append another provider's text with `default=False`.
        """
        ids = {tier: f"{'openai/' * (api == 'litellm')}{family}-{tier}" for tier in TIERS}
        lines = [f'family = "{family}"'] * default
        lines += [f"[families.{family}]", f'api = "{api}"', f'base_url = "{self.base_url(api)}"']
        lines += [f'api_key_env = "{KEY_ENV}"'] * bool(self.key)
        lines += [f"stall_timeout_s = {stall_timeout_s}"]
        lines += [f'{tier} = "{model_id}"' for tier, model_id in ids.items()]
        for model_id in ids.values():
            lines += [f'[models."{model_id}"]', "sees_images = true", "reasons = true"]
            lines += [f"{name}_usd_per_mtok = {usd}" for name, usd in vars(self.prices).items()]
            lines += [f"context_tokens = {context_tokens}"]
            lines += [f"max_output_tokens = {max_output_tokens}"]
            lines += ['efforts = ["low", "medium", "high"]'] * (api != "litellm")
        return "\n".join(lines) + "\n"

    @staticmethod
    async def until(condition):
        while not condition():
            await asyncio.sleep(0.005)

    def _run(self, listener):
        with self._runner:
            self._runner.run(self._serve(listener))

    async def _serve(self, listener):
        app = web.Application(client_max_size=2**28)
        for api, (path, _) in ROUTES.items():
            app.router.add_post(path, partial(self._handle, api))
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await runner.setup()
        await web.SockSite(runner, listener, backlog=2048).start()
        await self._stopping.wait()
        await runner.cleanup()

    async def _handle(self, api, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        sent = await request.read()
        self.active += 1
        self.peak_concurrency = max(self.peak_concurrency, self.active)
        try:
            asked = Asked(api, {}, headers)
            reply = self._refusal(asked, sent) or await self._scripted(asked)
            if isinstance(reply, Rejected):
                code, body = ROUTES[api][1].error(reply)
                wait = {} if reply.retry_after is None else {"retry-after": str(reply.retry_after)}
                return web.json_response(body, status=code, headers=wait)
            if isinstance(reply, Raw):
                return await _send(request, reply.pieces, 0.002, reply.status, reply.headers)
            return await self._stream(request, asked, reply)
        except ConnectionError:
            return web.Response()
        finally:
            self.active -= 1

    def _refusal(self, asked, sent):
        key = asked.headers.get("x-api-key") or asked.headers.get("authorization", "")
        if self.key and key.removeprefix("Bearer ") != self.key:
            return bad_key(key)
        try:
            if asked.headers.get("content-type") != "application/json":
                raise Invalid("the content type must be application/json")
            asked.body = json.loads(sent)
            asked.model = asked.body["model"]
            ROUTES[asked.api][1].read(asked, self._thought_before)
            asked.finish()
        except (Invalid, ValueError, LookupError, TypeError, AttributeError) as problem:
            self.invalid.append(repr(problem))
            return status(400, message=repr(problem))
        self.requests.append(asked)
        return None

    async def _scripted(self, asked):
        try:
            reply = self.script(asked) if callable(self.script) else self.script
            reply = await reply if inspect.isawaitable(reply) else reply
            assert reply is not None, f"the script has no reply to {asked}"
        except Exception as error:
            self._script_errors.append(error)
            return status(400, message=f"the script raised {error!r}")
        return says(reply) if isinstance(reply, str) else reply

    async def _stream(self, request, asked, reply):
        side = ROUTES[asked.api][1]
        content, closing = side.events(asked, self._bill(asked, reply))
        endings = {None: closing, "error": [side.STREAM_ERROR]}
        frames = [_frame(event) for event in content + endings.get(reply.breaks, [])]
        response = await _send(request, frames if reply.gap_s else [b"".join(frames)], reply.gap_s)
        if reply.breaks == "reset":
            request.transport.abort()
        elif reply.breaks == "stall":
            await self._stopping.wait()
        return response

    def _bill(self, asked, reply):
        """A reply is billed whole once it begins, whether or not it arrives."""
        number, thinking = next(self._numbers), reply.thinking
        if thinking is None:
            thinking = "Let me think." if asked.wants_thinking else ""
        calls = [(f"call_{number}_{n}", *call) for n, call in enumerate(reply.calls)]
        if thinking:
            self._thought_before |= {(asked.model, call[0]): thinking for call in calls}
        written = thinking + reply.text + "".join(map("".join, reply.calls))
        asked.tokens = reply.tokens or (
            most_tokens(asked) if self.bills_most else usual_tokens(asked, written, self._cache)
        )
        asked.cost = self.prices.of(asked.tokens)
        self.bill += asked.cost
        reported = asked.tokens if reply.reports_usage else None
        signature = asked.signature(thinking)
        return Written(number, reply.text, thinking, signature, calls, reply.stop, reported)


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


async def _send(request, pieces, gap_s, code=200, headers=None):
    response = web.StreamResponse(
        status=code, headers=headers or {"content-type": "text/event-stream"}
    )
    await response.prepare(request)
    for piece in pieces:
        await response.write(piece)
        await asyncio.sleep(gap_s)
    return response
