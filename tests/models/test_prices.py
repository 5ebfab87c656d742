from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gonogo.journal.messages import Usage
from gonogo.models.prices import cost, uncached_cost, worst_case
from gonogo.spec.config.model import Model, Rates


@pytest.fixture
def listed(resolver):
    def model(model_id):
        text = f'[families.g]\nbase_url = "http://127.0.0.1:1"\nbalanced = "{model_id}"'
        return resolver(text).model_of("g", "balanced")

    return model


@pytest.mark.parametrize(
    ("model_id", "usage", "usd"),
    [
        ("anthropic/claude-haiku-5-5", Usage(10_000, 80_000, 10_000, 1000), "0.00355"),
        ("anthropic/claude-haiku-5-5", Usage(10_001, 80_000, 10_000, 1000), "0.0177505"),
        ("openai/gpt-6.2-sol", Usage(1000, 200_000, 2000, 500), "0.032"),
        ("openai/gpt-6.2-sol", Usage(1000, 300_000, 2000, 500), "0.0815"),
        ("dashscope/qwen3.7-plus", Usage(256_000, 0, 0, 1000), "0.104"),
        ("dashscope/qwen3.7-plus", Usage(200_000, 100_000, 0, 1000), "0.2688"),
        ("deepseek/deepseek-flash", Usage(0, 1000, 1000, 0), "0.000306"),
        ("claude-opus-latest", Usage(1, 0, 0, 1), "0.000024"),
        ("claude-opus-latest", Usage(), "0"),
    ],
)
def test_each_bucket_has_its_own_rate_in_its_size_tier(listed, model_id, usage, usd):
    assert cost(listed(model_id), usage) == Decimal(usd)


def test_the_uncached_cost_prices_all_input_alike(listed):
    usage = Usage(1000, 8000, 1000, 100)
    assert uncached_cost(listed("claude-sonnet-5-5"), usage) == Decimal("0.021")


def test_the_worst_case_is_the_cache_write_price_of_the_tier_reached(listed):
    haiku = listed("claude-haiku-5-5")
    assert worst_case(haiku, 100_000, 1000) == Decimal("0.013")
    assert worst_case(haiku, 200_000, 1000) == Decimal("0.1275")


prices = st.integers(0, 10**5).map(lambda thousandths: Decimal(thousandths) / 1000)
tiers = st.tuples(
    *(
        st.builds(
            Rates, **dict.fromkeys(Rates.model_fields, prices) | {"above_tokens": st.just(above)}
        )
        for above in (0, 50, 150)
    )
)
counts = st.integers(0, 80)


@settings(derandomize=True, deadline=None, database=None)
@given(tiers, st.builds(Usage, counts, counts, counts, counts), counts, counts)
def test_the_worst_case_bounds_any_usage_and_never_falls(rates, usage, more_input, more_output):
    model = Model(
        id="m", family="f", api="scripted", rates=rates, context_tokens=1, max_output_tokens=1
    )
    tight = worst_case(model, usage.prompt_tokens, usage.output_tokens)
    loose = worst_case(model, usage.prompt_tokens + more_input, usage.output_tokens + more_output)
    assert cost(model, usage) <= tight <= loose
