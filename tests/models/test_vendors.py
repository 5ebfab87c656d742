"""What each vendor and gateway is sent, from the lines that the manual gives for it."""

from decimal import Decimal

import pytest

from gonogo.models.connect import request_body
from tests.support.provider import calls, says

READS = calls(("read_file", {"path": "a"}))
AT = 'base_url = "URL/v1"\n'
PRICED = "input_usd_per_mtok = 2\noutput_usd_per_mtok = 10\n"


@pytest.mark.parametrize("tier", ["deepest", "balanced"])
@pytest.mark.parametrize("effort", [None, "low", "max"])
async def test_qwens_thinking_fits_inside_what_was_reserved(talk, tier, effort):
    chat = talk("shipped:qwen", says("Hi."), tier=tier)
    await chat.turn(effort=effort)
    (asked,) = chat.provider.requests
    assert (asked.max_output_tokens, asked.body["parallel_tool_calls"]) == (1000, True)


@pytest.mark.parametrize(
    ("lines", "api", "cap"),
    [
        ('balanced = "gpt-6.2-sol"', "openai-responses", "max_output_tokens"),
        ('balanced = "gpt-5.4"', "openai-responses", "max_output_tokens"),
        ('balanced = "gpt-5.2"', "openai-chat", "max_completion_tokens"),
        ('dialect = "azure"\nbalanced = "gpt-6.2-sol"', "openai-responses", "max_output_tokens"),
        (
            'dialect = "azure"\nbalanced = "prod"\n[models.prod]\nbase_model = "azure/gpt-6.2-sol"',
            "openai-responses",
            "max_output_tokens",
        ),
        (
            'balanced = "prod"\n[models.prod]\nbase_model = "gpt-6.2-sol"',
            "openai-responses",
            "max_output_tokens",
        ),
    ],
)
async def test_gpt_at_any_address_gets_the_api_and_the_cap_that_it_takes(talk, lines, api, cap):
    chat = talk(AT + lines, READS)
    await chat.turn(effort="high")
    (asked,) = chat.provider.requests
    assert (asked.api, asked.body[cap], chat.model.reasons) == (api, 1000, True)


@pytest.mark.parametrize(
    "family",
    [
        "shipped:openrouter",
        AT + 'balanced = "claude-sonnet-5-5"',
        AT + f'balanced = "my-claude"\n[models.my-claude]\n{PRICED}',
        'api = "litellm"\nbase_url = "URL"\nbalanced = "anthropic/claude-next"\n'
        f'[models."anthropic/claude-next"]\n{PRICED}',
        AT + 'api = "litellm"\nbalanced = "openai/claude-next"\n'
        f'[models."openai/claude-next"]\n{PRICED}',
    ],
    ids=["openrouter", "gateway", "hand-priced", "litellm", "litellm to a gateway"],
)
async def test_claude_is_cached_however_it_is_reached(talk, family):
    chat = talk(family, READS, caches=True)
    first, second = await chat.turn(), await chat.turn()
    assert second.usage.cache_read_tokens == first.usage.prompt_tokens
    assert "cache_control" in str(chat.provider.requests[1].body["messages"][-1])


@pytest.mark.parametrize(
    ("name", "facts", "is_marked"),
    [
        ("smart", 'base_model = "anthropic/claude-sonnet-5-5"', True),
        ("smart", f"{PRICED}cache_marks = true", True),
        ("smart", PRICED, False),
        ("claude-sonnet-5-5", "cache_marks = false", False),
    ],
)
async def test_the_registry_can_say_which_names_need_cache_marks(talk, name, facts, is_marked):
    chat = talk(f'{AT}balanced = "{name}"\n[models.{name}]\n{facts}', READS)
    assert ("cache_control" in str(request_body(chat.request()))) == is_marked


async def test_a_litellm_proxy_is_asked_what_each_call_cost(talk):
    chat = talk(f'{AT}dialect = "litellm_proxy"\nbalanced = "claude-sonnet-5-5"', READS)
    await chat.turn()
    assert chat.provider.requests[0].headers["x-litellm-include-cost-in-streaming-usage"] == "true"


@pytest.mark.parametrize(
    ("family", "model_id"),
    [("openrouter", "anthropic/claude-opus-5.5"), (None, "openrouter/anthropic/claude-opus-5.5")],
)
def test_openrouter_has_its_makers_models_at_their_prices(resolver, monkeypatch, family, model_id):
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or")
    (model,) = resolver(family=family, model=model_id).chain("worker", "balanced")
    assert (model.api_id, model.api_key_env) == ("anthropic/claude-opus-5.5", "OPENROUTER_API_KEY")
    assert (model.rates[0].input_usd_per_mtok, model.rates[0].output_usd_per_mtok) == (4, 20)


def test_openrouter_is_the_default_only_where_nothing_else_is_usable(resolver, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or")
    local = '[families.local]\nbase_url = "http://127.0.0.1:1/v1"\nbalanced = "m"\nfree = true'
    assert (resolver().default_family, resolver(local).default_family) == ("openrouter", "local")


async def test_openrouter_takes_effort_inside_reasoning(talk):
    chat = talk("shipped:openrouter", READS)
    await chat.turn(effort="xhigh")
    assert chat.provider.requests[0].body["reasoning"] == {"effort": "xhigh"}


def test_a_hand_priced_models_cache_writes_cost_a_quarter_more(resolver):
    found = resolver(f'[families.openai]\nbalanced = "gpt-next"\n[models.gpt-next]\n{PRICED}')
    assert found.model_of("openai", "balanced").rates[0].cache_write_usd_per_mtok == Decimal("2.5")


@pytest.mark.parametrize(
    ("family", "asked", "sent"),
    [
        ("shipped:gemini", "xhigh", "high"),
        ("shipped:deepseek", "max", "max"),
        (AT + 'balanced = "claude-sonnet-4-6"', "high", "high"),
        (
            AT + 'dialect = "gemini"\nbalanced = "gemini-4-hydrogen"\n'
            '[models.gemini-4-hydrogen]\nefforts = ["high", "xhigh"]',
            "max",
            "xhigh",
        ),
    ],
)
async def test_an_effort_becomes_a_level_that_the_address_takes(talk, family, asked, sent):
    chat = talk(family, READS)
    await chat.turn(effort=asked)
    assert chat.provider.requests[0].body["reasoning_effort"] == sent


@pytest.mark.parametrize("model_id", ["gemini/gemini-4-carbon", "vertex_ai/gemini-4-hydrogen"])
def test_gemini_is_asked_for_no_more_than_one_request_gives(resolver, model_id):
    model = resolver(f'[families.own]\nbalanced = "{model_id}"').model_of("own", "balanced")
    assert model.max_output_tokens == 65_536


async def test_a_message_goes_back_to_responses_with_its_id_and_a_status(talk):
    chat = talk("shipped:openai", says("Hi."))
    await chat.turn()
    (said,) = [i for i in request_body(chat.request())["input"] if i.get("role") == "assistant"]
    assert said["id"] and said["status"] == "completed"
