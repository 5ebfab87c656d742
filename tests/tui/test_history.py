"""What the composer's history keeps."""

from gonogo.cli.actions import Actions
from gonogo.journal.store import Journal
from gonogo.spec.places import Places
from tests.tui.stage import sitting

REGISTRY = """
family = "own"
[families.own]
base_url = "http://127.0.0.1:9/v1"
api_key_env = "GATEWAY_LOGIN"
balanced = "m"
free = true
"""


async def test_a_key_is_not_kept_whatever_its_variable_is_called(tmp_path, monkeypatch):
    monkeypatch.setenv("GONOGO_HOME", str(tmp_path))
    monkeypatch.setenv("GATEWAY_LOGIN", "0123456789abcdef")
    (tmp_path / "registry.toml").write_text(REGISTRY)
    (tmp_path / "project").mkdir()
    places, unset = Places.of(tmp_path / "project"), "sk-" + "Ab1Cd2Ef3" * 5
    async with (
        Journal.open(places.data) as journal,
        sitting(places, Actions(journal, places), None, (80, 24)) as user,
    ):
        await user.sees("What should the team do?")
        composer = user.app.screen.query_one("Composer")
        composer.insert(f"401 with 0123456789abcdef and {unset}.")
        composer.keep()
    [kept] = (places.data / "history").iterdir()
    assert '"401 with [GATEWAY_LOGIN] and [secret:' in kept.read_text()
    assert unset not in kept.read_text()
