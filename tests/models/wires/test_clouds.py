"""Bedrock and Vertex sign in through their clouds' libraries, here with made-up credentials."""

import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from gonogo.journal.messages import UserMessage
from gonogo.models.connect import connect
from gonogo.models.wire import Request


@pytest.fixture
async def cloud(resolver, monkeypatch, tmp_path):
    """Sends one request to a server that throttles it. Gives the fault, and what arrived."""
    arrived = []

    async def handle(request):
        if request.path == "/token":
            return web.json_response({"access_token": "made-up", "expires_in": 3600})
        if request.path == "/revoked":
            return web.json_response({"error": "invalid_grant"}, status=400)
        arrived.append((request.path, request.headers["authorization"], await request.text()))
        return web.json_response({"message": "Too many requests."}, status=429)

    async def send(model_id, token_path="/token", cap=100, effort=None):
        pem = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        account = {"type": "service_account", "private_key": pem.decode(), "client_email": "a@b"}
        (tmp_path / "account.json").write_text(
            json.dumps(account | {"token_uri": url + token_path})
        )
        variables = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
            "AWS_ACCESS_KEY_ID": "AKIAMADEUP",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_REGION": "us-east-1",
            "VERTEXAI_CREDENTIALS": str(tmp_path / "account.json"),
            "VERTEXAI_PROJECT": "p",
            "VERTEXAI_LOCATION": "global",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        lines = f'[families.cloud]\napi = "litellm"\nbase_url = "{url}"\nbalanced = "{model_id}"'
        model = resolver(lines).model_of("cloud", "balanced")
        wire = connect(model)
        request = Request(model, "Be brief.", (), [UserMessage("Hi.")], cap, effort)
        fault = await wire.send(request, print)
        await wire.close()
        return fault, arrived

    app = web.Application()
    app.router.add_post("/{path:.*}", handle)
    async with Server(app, host="127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.port}"
        yield send


@pytest.mark.parametrize(
    ("model_id", "ending", "signature", "mark"),
    [
        ("bedrock/global.anthropic.claude-sonnet-5-5", "/converse-stream", "AWS4-", "cachePoint"),
        ("global.anthropic.claude-sonnet-5-5", "/converse-stream", "AWS4-", "cachePoint"),
        ("vertex_ai/claude-sonnet-5-5", ":streamRawPredict", "Bearer made-up", "cache_control"),
    ],
)
async def test_a_request_is_signed_and_marked_for_caching(cloud, model_id, ending, signature, mark):
    fault, ((path, authorization, body),) = await cloud(model_id)
    assert path.endswith(ending) and authorization.startswith(signature) and body.count(mark) == 2
    assert (fault.kind, fault.maybe_billed) == ("rate_limit", False)


async def test_a_sign_in_that_fails_is_a_bad_key_and_costs_nothing(cloud):
    fault, arrived = await cloud("vertex_ai/claude-sonnet-5-5", "/revoked")
    assert (fault.kind, fault.maybe_billed, arrived) == ("key", False, [])


@pytest.mark.parametrize(
    "model_id",
    ["bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0", "vertex_ai/claude-haiku-4-5"],
)
@pytest.mark.parametrize(("cap", "budget"), [(4097, 4096), (4096, 2048), (2000, 1024), (900, None)])
async def test_an_older_claudes_thinking_budget_is_below_the_cap(cloud, model_id, cap, budget):
    _, ((_, _, text),) = await cloud(model_id, cap=cap, effort="high")
    body = json.loads(text)
    thinking = body.get("additionalModelRequestFields", body).get("thinking", {})
    assert thinking.get("budget_tokens") == budget
