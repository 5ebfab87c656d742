from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import pytest

from gonogo.journal.messages import ToolResult, ToolSchema, UserMessage
from gonogo.models.catalog.resolve import Resolver
from gonogo.models.connect import connect
from gonogo.models.wire import Answer, Request, Wire
from gonogo.spec.config.model import Model
from gonogo.spec.parse.source import read_toml
from gonogo.spec.places import BUILTIN
from tests.support.provider import Provider

THINKING_MODEL = "anthropic/claude-sonnet-5-5"
READ = ToolSchema(
    "read_file", "Reads a file.", {"type": "object", "properties": {"path": {"type": "string"}}}
)


@pytest.fixture(scope="session")
def price_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("prices")


@pytest.fixture
def resolver(tmp_path, price_cache):
    """Builds a resolver over the shipped registry and a user's."""

    def build(text="", family=None, model=None, cache=price_cache):
        (tmp_path / "registry.toml").write_text(text)
        sources = [read_toml(folder / "registry.toml") for folder in (BUILTIN, tmp_path)]
        return Resolver(sources, cache, family, model)

    return build


@dataclass
class Conversation:
    provider: Provider
    model: Model
    wire: Wire
    messages: list = field(default_factory=lambda: [UserMessage("Begin.")])
    deltas: list = field(default_factory=list)

    def request(self, tools=(READ,), effort=None):
        return Request(self.model, "Be brief.", tools, tuple(self.messages), 1000, effort)

    async def send(self, **options):
        return await self.wire.send(self.request(**options), lambda *d: self.deltas.append(d))

    async def turn(self, **options):
        """Sends, and then goes on as the engine would."""
        answer = await self.send(**options)
        assert isinstance(answer, Answer), answer
        results = [ToolResult(call.id, f"ran {call.arguments}") for call in answer.reply.calls]
        self.messages += [answer.reply, *(results or [UserMessage("Go on.")])]
        return answer

    def streamed(self, kind):
        return "".join(text for found, text in self.deltas if found == kind)


@pytest.fixture
async def talk(resolver, monkeypatch):
    """Starts a provider and a conversation with it, over an API or as a shipped family.

    Several lines in place of either are a family's own, in which URL is the provider's address.
    """
    async with AsyncExitStack() as stack:

        def start(api_or_family, script, *, tier="balanced", stall_timeout_s=60, **options):
            provider = stack.enter_context(Provider(script, **options))
            name = api_or_family.removeprefix("shipped:")
            if "\n" in name:
                text = 'family = "own"\n[families.own]\n' + name.replace("URL", provider.url)
            elif name == "litellm:anthropic":
                text = provider.registry("litellm", stall_timeout_s=stall_timeout_s)
                text = text.replace('/v1"', '"').replace("openai/test-balanced", THINKING_MODEL)
            elif name == api_or_family:
                text = provider.registry(name, stall_timeout_s=stall_timeout_s)
            else:
                family = resolver().registry.families[name]
                monkeypatch.setenv(family.api_key_env, provider.key or "sk-test")
                text = f'family = "{name}"\n[families.{name}]\n'
                text += f'base_url = "{provider.base_url(family.api)}"'
            (model,) = resolver(text).chain("worker", tier)
            assert model.base_url.startswith("http://127.0.0.1:")
            wire = connect(model)
            stack.push_async_callback(wire.close)
            return Conversation(provider, model, wire)

        yield start
