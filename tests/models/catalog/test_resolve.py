import subprocess
import sys
import tomllib
from decimal import Decimal

import pytest

from gonogo.models.catalog.keys import NoKey, require_keys
from gonogo.spec.config.model import Model
from gonogo.spec.config.registry import Registry
from gonogo.spec.problems import BadInput

TIERS = ("deepest", "balanced", "fastest")
GATEWAY = """\
[families.gateway]
base_url = "http://127.0.0.1:4000/v1"
balanced = "my-model"
"""
DESCRIBED = """\
[models."my-model"]
input_usd_per_mtok = 0.1
output_usd_per_mtok = 3.0
context_tokens = 64000
max_output_tokens = 4000
"""


@pytest.fixture
def keys(monkeypatch):
    def set_for(*vendors):
        for vendor in vendors:
            monkeypatch.setenv(f"{vendor}_API_KEY", f"secret-of-{vendor}")

    return set_for


@pytest.mark.parametrize(
    ("vendor", "family", "api"),
    [
        ("ANTHROPIC", "anthropic", "anthropic"),
        ("OPENAI", "openai", "openai-responses"),
        ("GEMINI", "gemini", "openai-chat"),
        ("DEEPSEEK", "deepseek", "openai-chat"),
        ("ZAI", "glm", "openai-chat"),
        ("DASHSCOPE", "qwen", "openai-chat"),
    ],
)
def test_one_key_is_enough_for_each_shipped_family(resolver, keys, vendor, family, api):
    keys(vendor)
    for tier in TIERS:
        (model,) = resolver().chain("worker", tier)
        assert (model.family, model.api, model.reasons) == (family, api, True)
        assert model.base_url.startswith("https://") and "/" not in model.api_id
        assert model.rates[0].output_usd_per_mtok > 0 and model.context_tokens > 128_000
        assert "secret" not in model.model_dump_json()
        assert Model.model_validate_json(model.model_dump_json()) == model


def test_a_second_key_adds_no_second_vendor(resolver, keys):
    keys("OPENAI", "ANTHROPIC")
    assert [model.family for model in resolver().chain("challenger", "deepest")] == ["anthropic"]


def test_a_role_chooses_its_family_tier_and_fallbacks(resolver, keys):
    keys("ANTHROPIC", "OPENAI")
    role = '[roles]\nchallenger = { family = "openai", tier = "deepest", fallback = ["gateway"] }\n'
    found = resolver(role + GATEWAY + DESCRIBED)
    families = found.registry.families
    chain = found.chain("challenger", "fastest")
    assert [model.id for model in chain] == [families["openai"].deepest, "my-model"]
    assert found.chain("router", "deepest")[0].id == families["anthropic"].fastest


def test_a_familys_fallback_serves_every_role_that_names_none(resolver, keys):
    keys("ANTHROPIC", "OPENAI")
    found = resolver(
        '[roles]\nalone = { fallback = [] }\n[families.anthropic]\nfallback = "openai"'
    )
    assert [model.family for model in found.chain("any", "fastest")] == ["anthropic", "openai"]
    assert len(found.chain("alone", "fastest")) == 1


@pytest.mark.parametrize(
    ("text", "flags", "family", "api_id"),
    [
        ("", {"model": "gpt-6-luna"}, "openai", "gpt-6-luna"),
        ("", {"model": "anthropic/claude-opus-5-5"}, "anthropic", "claude-opus-5-5"),
        ("", {"model": "glm-5.3", "family": "glm"}, "glm", "glm-5.3"),
        ("", {"model": "fastest", "family": "openai"}, "openai", "gpt-6-luna"),
        ("", {"model": "mistral/mistral-large-latest"}, "mistral", "mistral/mistral-large-latest"),
        ("", {"model": "my-model"}, "gateway", "my-model"),
        ('family = "gateway"\n', {"model": "openai/gpt-6-luna"}, "gateway", "openai/gpt-6-luna"),
    ],
)
def test_the_model_flag_overrides_every_role(resolver, keys, text, flags, family, api_id):
    keys("ANTHROPIC", "OPENAI", "ZAI", "MISTRAL")
    found = resolver(text + GATEWAY + DESCRIBED, **flags)
    for role in ("router", "judge", "worker"):
        assert [(m.family, m.api_id) for m in found.chain(role, "deepest")] == [(family, api_id)]


def test_a_family_of_litellm_ids_needs_nothing_else(resolver, keys):
    keys("ANTHROPIC", "MISTRAL")
    ids = 'deepest = "claude-opus-5-5"\nfastest = "mistral/mistral-large-latest"'
    found = resolver(f"[families.mine]\n{ids}", family="mine")
    routes = [found.chain("worker", tier)[0] for tier in ("balanced", "fastest")]
    assert [(m.api, m.base_url, m.api_key_env) for m in routes] == [
        ("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
        ("litellm", None, "MISTRAL_API_KEY"),
    ]


def test_an_address_of_ones_own_borrows_no_key(resolver, keys):
    keys("OPENAI")
    text = GATEWAY.replace("my-model", "openai/gpt-6-luna")
    (model,) = resolver(text, family="gateway").chain("worker", "balanced")
    assert (model.api, model.api_key_env) == ("openai-chat", None)


def test_a_vendors_address_variable_moves_that_vendor_only(resolver, keys, monkeypatch):
    keys("OPENAI", "DEEPSEEK")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")

    def address(family, text=""):
        return resolver(text, family).chain("worker", "balanced")[0].base_url

    assert address("openai") == "http://127.0.0.1:1/v1"
    assert address("deepseek") == "https://api.deepseek.com"
    assert address("openai", 'families.openai.base_url = "http://127.0.0.1:2"').endswith(":2")


def test_no_key_offers_init_and_the_demo_and_names_no_shipped_file(resolver):
    with pytest.raises(NoKey, match=r"(?s)^No .*ANTHROPIC_API_KEY.*gonogo init.*gonogo demo"):
        resolver().chain("worker", "balanced")
    with pytest.raises(NoKey, match=r'^family "openai" has no key'):
        resolver("", "openai").chain("worker", "balanced")


def test_a_missing_key_is_named_where_its_family_stands(resolver, keys, tmp_path):
    keys("ANTHROPIC")
    text = f'{DESCRIBED}{GATEWAY}api_key_env = "GATEWAY_KEY"\n[roles.worker]\nfallback = "gateway"'
    with pytest.raises(NoKey, match="export GATEWAY_KEY=") as no:
        resolver(text).chain("worker", "balanced")
    assert (no.value.path, no.value.line) == (tmp_path / "registry.toml", 6)


@pytest.mark.parametrize("value", ["", " \n", "sk-…"])
def test_keys_are_checked_again_at_resume(resolver, keys, monkeypatch, value):
    keys("OPENAI")
    frozen = resolver().chain("worker", "balanced")
    monkeypatch.setenv("OPENAI_API_KEY", value)
    with pytest.raises(NoKey, match="OPENAI_API_KEY"):
        require_keys(frozen)


@pytest.mark.parametrize(
    "model_id",
    [
        "my-model",
        # Near known names, but not the next version's, which a later table will list.
        "anthropic/claude-opus-5-99",
        "claude-sonnet-5-55",
        "groq/gpt-6-luna",
        "ollama/llama3",
        "sample_spec",
        "text-embedding-3-small",
    ],
)
def test_an_unpriced_model_is_refused_with_the_lines_to_add(resolver, model_id):
    text = GATEWAY.replace("my-model", model_id)
    with pytest.raises(BadInput, match=r"registry.toml:3: .* has no known price") as refused:
        resolver(text).chain("worker", "balanced")
    lines = refused.value.message.split("\n\n")[1]
    assert model_id in Registry.model_validate(tomllib.loads(lines)).models
    assert resolver(text + lines).chain("worker", "balanced")[0].id == model_id


def test_half_a_price_is_no_price(resolver):
    with pytest.raises(BadInput, match="no known price"):
        resolver(GATEWAY + "[models.my-model]\ninput_usd_per_mtok = 1").chain("worker", "balanced")


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", {"family": "antropic"}, '--family: .* Did you mean "anthropic"'),
        ("", {"family": "anthropic", "model": "openai/gpt-6-luna"}, "--model: .* not a model of"),
        ('[families.x]\napi = "openai-chat"\nbalanced = "m"', {"family": "x"}, ":3: .* base_url"),
    ],
)
def test_what_cannot_be_routed_is_refused(resolver, keys, text, flags, message):
    keys("ANTHROPIC", "OPENAI")
    with pytest.raises(BadInput, match=message):
        resolver(text, **flags).chain("worker", "balanced")


def test_the_registry_corrects_the_table(resolver, keys):
    keys("OPENAI")
    text = '[models."openai/gpt-6-luna"]\noutput_usd_per_mtok = 9\ncontext_tokens = 5000'
    (model,) = resolver(text).chain("worker", "fastest")
    assert (model.context_tokens, model.rates[0].input_usd_per_mtok) == (5000, Decimal("0.1"))
    assert {tier.output_usd_per_mtok for tier in model.rates} == {9}


def test_secret_variables_cover_every_family(resolver):
    text = f'{GATEWAY}api_key_env = "GATEWAY_KEY"\n[families.n]\nbalanced = "nebius/some-model"'
    assert {"GATEWAY_KEY", "NEBIUS_API_KEY", "ZAI_API_KEY", "GROQ_API_KEY"} <= set(
        resolver(text).secret_env
    )


def test_a_fully_described_model_leaves_the_table_alone(resolver, tmp_path):
    (model,) = resolver(GATEWAY + DESCRIBED, cache=tmp_path / "cache").chain("worker", "fastest")
    assert model.rates[0].cache_read_usd_per_mtok == Decimal("0.1")
    assert not (tmp_path / "cache").exists()


def test_the_index_is_reused_and_rebuilt_if_damaged(resolver, keys, tmp_path):
    keys("OPENAI")

    def resolve(cache=tmp_path / "cache"):
        return resolver(cache=cache).chain("worker", "balanced")

    expected = resolve()
    (index,) = (tmp_path / "cache").iterdir()
    written = index.stat().st_ino
    assert resolve() == expected and index.stat().st_ino == written
    index.write_bytes(index.read_bytes()[:100])
    assert resolve() == expected
    assert resolve(cache=index / "not-a-folder") == expected


def test_resolving_and_showing_a_body_import_no_sdk(tmp_path):
    program = """if True:
        import sys, pathlib
        from gonogo.models.connect import Request, request_body
        from gonogo.models.catalog.resolve import Resolver
        from gonogo.spec.places import BUILTIN
        from gonogo.spec.parse.source import read_toml
        found = Resolver([read_toml(BUILTIN / "registry.toml")], pathlib.Path(sys.argv[1]))
        for name in found.registry.families:
            request_body(Request(found.model_of(name, "balanced"), "", (), (), 100))
        assert not sys.modules.keys() & {"litellm", "openai", "anthropic", "httpx2"}
    """
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
