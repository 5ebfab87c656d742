"""A family's headers, whose values are secrets."""

import pytest

from gonogo.spec.problems import BadInput
from tests.support.provider import APIS, calls, in_turns, says, status, submits

SECRET = "tok-51c0de77aa90"
HEADERS = 'headers_env = { x-team = "TEAM_ID" }\n'


def family(api, lines=HEADERS):
    address = "URL" if api == "anthropic" else "URL/v1"
    name = "openai/m" if api == "litellm" else "m"
    return f'api = "{api}"\nbase_url = "{address}"\nbalanced = "{name}"\nfree = true\n{lines}'


@pytest.mark.parametrize("api", APIS)
async def test_a_header_is_sent_and_never_repeated(talk, api, monkeypatch):
    monkeypatch.setenv("TEAM_ID", f"Bearer {SECRET}\n")
    chat = talk(family(api), status(403, message=f"{SECRET} is no team of ours"))
    fault = await chat.send()
    assert chat.provider.requests[0].headers["x-team"] == f"Bearer {SECRET}"
    assert "[TEAM_ID] is no team" in fault.message and SECRET not in fault.message


@pytest.mark.parametrize("api", ["anthropic", "openai-responses"])
@pytest.mark.parametrize("header", ["api-key", "authorization"])
async def test_a_header_can_take_the_keys_place(talk, api, header, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    chat = talk(family(api, f'headers_env = {{ {header} = "TOKEN" }}'), says("Hi."))
    await chat.turn()
    sent = chat.provider.requests[0].headers
    signing = {name: sent[name] for name in sent.keys() & {"api-key", "authorization", "x-api-key"}}
    assert signing == {header: SECRET}


@pytest.mark.parametrize(
    ("lines", "value", "said"),
    [
        (HEADERS, "", "export TEAM_ID="),
        (HEADERS, "a\r\nb", "TEAM_ID holds a character"),
        (f'headers_env = {{ x-team = "{SECRET}" }}', "", "name a variable"),
        ('headers_env = { "x team" = "TEAM_ID" }', "", "names a header"),
    ],
)
def test_a_header_that_cannot_be_sent_is_found_first(resolver, monkeypatch, lines, value, said):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant")
    monkeypatch.setenv("TEAM_ID", value)
    with pytest.raises(BadInput) as raised:
        resolver(f"[families.anthropic]\n{lines}").chain("worker", "balanced")
    assert said in str(raised.value) and SECRET not in str(raised.value)


async def test_a_headers_value_reaches_neither_commands_nor_the_journal(project, monkeypatch):
    monkeypatch.setenv("TEAM_ID", SECRET)
    project.agent("w", tools=["shell"], autonomy="auto")
    provider = project.serve(in_turns(calls(("shell", {"command": "env"})), submits()))
    registry = provider.registry().replace("[families.test]\n", f"[families.test]\n{HEADERS}")
    project.write(project.home / "registry.toml", registry)
    state = await project.run(agent="w")
    assert state.status == "succeeded"
    (environment,) = provider.requests[-1].results
    assert "PATH=" in environment and "TEAM_ID" not in environment
    assert provider.requests[-1].headers["x-team"] == SECRET
    assert not any(SECRET.encode() in path.read_bytes() for path in project.home.glob("journal*"))
