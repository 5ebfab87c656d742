# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "aiohttp==3.14.5",
# ]
# ///
"""The practical limit: aiohttp and json, with no validation and no persistence."""

import common

# isort: split
import asyncio
import json
from functools import partial
from typing import Any

import aiohttp

Json = dict[str, Any]

TOOL = {
    "type": "function",
    "function": {
        "name": "read_file",
        "description": "Read a text file.",
        "parameters": {
            "type": "object",
            "properties": {"path": {"type": "string"}},
            "required": ["path"],
        },
    },
}


async def complete(http: aiohttp.ClientSession, messages: list[Json]) -> Json:
    request = {
        "model": common.MODEL,
        "messages": messages,
        "tools": [TOOL],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    text: list[str] = []
    calls: dict[int, Json] = {}
    async with http.post(f"{common.BASE_URL}/chat/completions", json=request) as reply:
        reply.raise_for_status()
        pending = b""
        async for data in reply.content.iter_any():
            *lines, pending = (pending + data).split(b"\n")
            for line in lines:
                if not line.startswith(b"data: {"):
                    continue
                for choice in json.loads(line[6:].decode())["choices"]:
                    if content := choice["delta"].get("content"):
                        common.deltas.add(content)
                        text.append(content)
                    for part in choice["delta"].get("tool_calls", ()):
                        call = calls.setdefault(part.pop("index"), part)
                        if call is not part:
                            more = part["function"]["arguments"]
                            call["function"]["arguments"] += more
    message: Json = {"role": "assistant", "content": "".join(text)}
    if calls:
        message["tool_calls"] = list(calls.values())
    return message


async def run_task(http: aiohttp.ClientSession, _id: str, prompt: str) -> str:
    messages: list[Json] = [
        {"role": "system", "content": common.INSTRUCTIONS},
        {"role": "user", "content": prompt},
    ]
    while "tool_calls" in (message := await complete(http, messages)):
        messages.append(message)
        for call in message["tool_calls"]:
            body = await common.read_file(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": body})
    return str(message["content"])


async def main() -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        await common.run_dag(partial(run_task, http))
    common.deltas.report()


if __name__ == "__main__":
    asyncio.run(main())
