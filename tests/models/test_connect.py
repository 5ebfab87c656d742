"""What a wire does to a fresh process."""

import json
import os
import subprocess
import sys

from tests.support.provider import Provider

PROGRAM = """
import asyncio, json, os, sys
from pathlib import Path
from gonogo.journal.messages import UserMessage
from gonogo.models.connect import Request, connect
from gonogo.models.catalog.resolve import Resolver
from gonogo.spec.parse.source import read_toml

hosts = set()

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        hosts.add(host.decode() if isinstance(host, bytes) else host)
        if hosts != {"127.0.0.1"}:
            raise OSError("only loopback may be reached")

async def main():
    (model,) = Resolver([read_toml(Path("registry.toml"))], Path()).chain("worker", "balanced")
    wire = connect(model)
    before = set(sys.modules)
    answer = await wire.send(Request(model, "", (), [UserMessage("Hi.")], 100), lambda *_: None)
    await wire.close()
    print(json.dumps({
        "text": answer.reply.text,
        "sdks": sorted(before & {"openai", "anthropic", "litellm"}),
        "late imports": sorted(sys.modules.keys() - before),
        "hosts": sorted(hosts),
        "read .env": "FROM_DOTENV" in os.environ,
    }))

sys.addaudithook(watch)
asyncio.run(main())
"""


def observe(api, folder):
    (folder / ".env").write_text("FROM_DOTENV=1\n")
    env = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    with Provider("Hello.") as provider:
        (folder / "registry.toml").write_text(provider.registry(api))
        command = [sys.executable, "-c", PROGRAM]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.stderr == ""
    seen = json.loads(done.stdout)
    assert (seen["text"], seen["hosts"], seen["read .env"]) == ("Hello.", ["127.0.0.1"], False)
    return seen


def test_the_chat_wire_imports_one_sdk_and_nothing_once_it_runs(tmp_path):
    seen = observe("openai-chat", tmp_path)
    assert (seen["sdks"], seen["late imports"]) == (["openai"], [])


def test_litellm_is_silent_fetches_nothing_and_reads_no_dotenv(tmp_path):
    assert "litellm" in observe("litellm", tmp_path)["sdks"]
