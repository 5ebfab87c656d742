"""Finds local model servers, and writes the registry's lines for them."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

import httpx2
import tomli_w

from gonogo.spec.base import Json

USUAL_SERVERS = (
    "http://127.0.0.1:11434",  # Ollama
    "http://127.0.0.1:8080",  # llama.cpp
    "http://127.0.0.1:1234",  # LM Studio
    "http://127.0.0.1:8000",  # vLLM
)
PATIENCE_S = 3
# How each server names itself as its models' owner. Any other may be a gateway to paid models.
_OWNERS = {
    "library": "ollama",
    "llamacpp": "llama-cpp",
    "organization_owner": "lm-studio",
    "vllm": "vllm",
}
_NOT_FOR_AGENTS = re.compile(r"embed|rerank|whisper|[:-]cloud$", re.IGNORECASE)


@dataclass(frozen=True)
class Server:
    base_url: str
    kind: str | None
    """None where the server is not known to run its models itself."""
    models: dict[str, int | None]
    """The context that the server gives each, if it says."""

    def registry_lines(self, family: str) -> str:
        model, context_tokens = next(iter(self.models.items()))
        entry: Json = {"base_url": self.base_url, "balanced": model}
        text = tomli_w.dumps({"families": {family: entry | ({"free": True} if self.kind else {})}})
        if not self.kind:
            text += "# free = true  # only if it costs nothing; otherwise price the model\n"
        if others := list(self.models)[1:20]:
            text += f"# It also serves: {', '.join(others)}\n"
        if context_tokens:
            limits = {
                "context_tokens": context_tokens,
                "max_output_tokens": max(min(context_tokens // 4, 8_000), 1),
            }
            return f"{text}\n{tomli_w.dumps({'models': {model: limits}})}"
        header = tomli_w.dumps({"models": {model: {}}})
        advice = "# State what the server really allows. Some drop the excess silently.\n"
        return f"{text}\n{advice}# {header}# context_tokens = 32000\n"


async def find_servers(addresses: Sequence[str] = ()) -> list[Server]:
    """Asks each address for its models, with no key and through no proxy."""
    bases = (url.rstrip("/").removesuffix("/v1") + "/v1" for url in addresses or USUAL_SERVERS)
    async with httpx2.AsyncClient(trust_env=False) as client:
        found = await asyncio.gather(*(_ask(client, base) for base in dict.fromkeys(bases)))
    return [server for server in found if server]


async def _ask(client: httpx2.AsyncClient, base_url: str) -> Server | None:
    try:
        async with asyncio.timeout(PATIENCE_S):
            listed = (await client.get(f"{base_url}/models")).raise_for_status().json()["data"]
        usable = [
            m for m in listed if m["id"].isprintable() and not _NOT_FOR_AGENTS.search(m["id"])
        ]
        models = {model["id"]: _context_tokens(model) for model in usable if model["id"]}
        return Server(base_url, _OWNERS.get(usable[0].get("owned_by")), models) if models else None
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError):
        return None
    except (ValueError, LookupError, TypeError, AttributeError):
        # Some other program has the port.
        return None


def _context_tokens(model: Json) -> int | None:
    stated = model.get("max_model_len") or (model.get("meta") or {}).get("n_ctx")
    return stated if isinstance(stated, int) and stated > 0 else None
