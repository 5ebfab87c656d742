import pytest

from gonogo.spec.config.registry import Role, merge_registry
from gonogo.spec.parse.source import read_toml
from gonogo.spec.places import BUILTIN
from gonogo.spec.problems import BadInput


@pytest.fixture
def merged(tmp_path):
    def merge(*texts):
        paths = [tmp_path / f"layer{number}.toml" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return merge_registry([read_toml(path) for path in (BUILTIN / "registry.toml", *paths)])

    return merge


def test_later_layers_win_key_by_key(merged):
    registry = merged(
        'family = "glm"\nroles.judge = { family = "openai", tier = "deepest" }\n'
        'families.openai = { base_url = "http://127.0.0.1:1/v1", fastest = "first" }',
        'roles.judge = "fastest"\nfamilies.openai.fastest = "second"',
    )
    openai, shipped = registry.families["openai"], merged().families["openai"]
    assert (openai.base_url, openai.fastest) == ("http://127.0.0.1:1/v1", "second")
    assert (openai.deepest, openai.api_key_env) == (shipped.deepest, "OPENAI_API_KEY")
    assert (registry.family, registry.roles["judge"]) == (
        "glm",
        Role(family="openai", tier="fastest"),
    )


def test_a_missing_tier_takes_the_nearest(merged):
    families = merged(
        '[families.a]\ndeepest = "d"\nfastest = "f"\n[families.b]\nfastest = "f"'
    ).families
    assert families["a"].nearest("balanced") == "deepest"
    assert families["b"].nearest("deepest") == "fastest"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('\nfamily = "antropic"', 2, 'Did you mean "anthropic"'),
        ('[roles]\n\nx = { fallback = ["opnai"] }', 3, 'Did you mean "openai"'),
        ('[roles.x]\nfamily = "nowhere"', 2, 'no family "nowhere"'),
        ('[roles]\nx = "quickest"', 2, "'fastest'"),
        ('[families.x]\nbalanced = "m"\nbase_ur = "http://h"', 3, 'Did you mean "base_url"'),
        ('[families.x]\napi = "openai"', 2, "'openai-chat'"),
        ('[families.x]\nbase_url = "localhost:4000"', 2, "whole address"),
        ('[families.x]\nbase_url = "http://h:port/v1"', 2, "base_url"),
        ('\n[families.opnai]\nbase_url = "http://h"', 2, 'names no model.*Did you mean "openai"'),
        ('[models."a.b"]\ninput_usd_per_mtok = -1', 2, "greater than or equal to 0"),
        ('[models."a.b"]\noutput_usd_per_mtok = nan', 2, "finite"),
    ],
)
def test_an_error_names_its_file_and_line(merged, text, line, message):
    with pytest.raises(BadInput, match=rf"layer0.toml:{line}: .*{message}"):
        merged(text, 'roles.other = "fastest"')


@pytest.mark.parametrize("line", ['api_key_env = "sk-hunter2"', 'base_url = "http://u:hunter2@h"'])
def test_a_pasted_secret_is_refused_and_not_repeated(merged, line):
    with pytest.raises(BadInput, match="api_key_env") as refused:
        merged(f"[families.openai]\n{line}")
    assert "hunter2" not in str(refused.value)
