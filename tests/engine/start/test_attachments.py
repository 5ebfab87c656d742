import base64
import os
from decimal import Decimal

import pytest

from gonogo.cli.launching import attach, fork_run
from gonogo.journal import events as ev
from gonogo.journal.controls import Tell
from gonogo.journal.store import Journal
from gonogo.spec.problems import BadInput
from tests.support.project import events
from tests.support.provider import calls, in_turns, status, submits
from tests.tools.files.test_read_file import PNG
from tests.tools.harness import pdf_of

SENT_PNG = base64.b64encode(PNG).decode()
LOG = "\ufeffTraceback: the retry never stops ✗\n"
MISSION = """
use_when = "Use when testing."
[[task]]
id = "one"
agent = "first"
[[task]]
id = "go"
gate = "Go on?"
needs = ["one"]
send_back = "one"
[[task]]
id = "two"
agent = "second"
needs = ["go"]
"""


@pytest.fixture
def outside(project, tmp_path):
    project.agent("first", tools=["read_file"])
    project.agent("second")
    project.mission(MISSION)
    project.serve(submits())
    (folder := tmp_path / "Desktop").mkdir()
    (folder / "crash.log").write_text(LOG)
    (folder / "shot 1.png").write_bytes(PNG)
    (folder / "spec.pdf").write_bytes(pdf_of("Page one", "The cap is 60 seconds"))
    return folder


@pytest.mark.parametrize("api", ["anthropic", "openai-responses", "openai-chat", "litellm"])
async def test_files_reach_every_agent_on_every_wire_as_they_were(project, outside, api):
    project.serve(submits(), api)
    run_id = await project.create(attach=sorted(outside.iterdir()), approve=["go"])
    for path in outside.iterdir():
        path.unlink()
    assert (await project.drive(run_id)).status == "succeeded"
    for name in ("first", "second"):
        [asked] = project.asked(name)
        assert asked.images == [SENT_PNG]
        assert all(each in asked.prompt for each in (LOG[1:], "shot 1.png", "cap is 60 seconds"))
        assert str(outside) not in asked.prompt
        if api != "openai-responses":
            assert [m["role"] for m in asked.body["messages"]].count("user") == 1


async def test_a_picture_is_reserved_for_and_stored_once(project, outside):
    plain = await project.run(approve=["go"])
    state = await project.run(attach=[outside / "shot 1.png"], approve=["go"])
    without, with_it = (events(s, ev.CallReserved, "one")[0].reserved_usd for s in (plain, state))
    assert with_it - without > 12_000 * Decimal(project.provider.prices.input) / 10**6
    async with Journal.open(project.places.data) as journal:
        assert repr(await journal.records(state.id)).count(SENT_PNG) == 1


async def test_an_agent_is_told_of_a_picture_that_its_provider_refuses(project, outside):
    project.serve(lambda asked: status(400, message="Unreadable.") if asked.images else submits())
    assert (
        await project.run(attach=[outside / "shot 1.png"], approve=["go"])
    ).status == "succeeded"
    assert "Unreadable." in project.asked("first")[-1].prompt


async def test_the_routers_choice_and_a_fork_keep_a_file_that_is_gone(project, outside):
    route = submits(output={"choice": "mission m"})
    project.serve({"router": route, "first": submits()})
    run_id = await project.create(mission=None, attach=[outside / "crash.log"])
    (outside / "crash.log").unlink()
    await project.drive(run_id)
    async with Journal.open(project.places.data) as journal:
        forked = await fork_run(journal, run_id, "one", None)
    await project.drive(forked)
    assert [asked.prompt.count(LOG[1:]) for asked in project.asked("first")] == [1, 1]


async def test_a_messages_file_goes_to_that_agent_alone_and_once(project, outside):
    project.serve(
        {"first": in_turns(calls(("read_file", {"path": "."})), submits()), "second": submits()}
    )
    run_id = await project.create(approve=["go"])
    async with Journal.open(project.places.data) as journal:
        await attach(journal, run_id, [outside / "shot 1.png"], Tell("one", ""))
    await project.drive(run_id)
    assert [asked.images for asked in project.provider.requests] == [[SENT_PNG], [SENT_PNG], []]


def test_the_command_line_attaches_to_a_request_and_to_a_note(project, outside):
    project.cli("run", "-m", "m", "Why?", "--attach", "../Desktop/crash.log", expect=3)
    project.cli(
        "reject", "last", "go", "--note", "So", "--attach", outside / "shot 1.png", expect=0
    )
    project.cli("resume", "last", expect=3)
    sent = [(LOG[1:] in asked.prompt, asked.images) for asked in project.asked("first")]
    assert sent == [(True, []), (True, [SENT_PNG])]


async def test_a_quote_from_an_attached_file_is_verified(project, outside):
    evidence = [{"source": "crash.log", "quote": "the retry never stops"}]
    project.serve(submits(claims=[{"text": "It loops.", "evidence": evidence}]))
    state = await project.run(attach=[outside / "crash.log"])
    assert [claim.verdict for claim in state.claims.values()] == ["verified"]


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        (".env", b"A=1", "hold secrets"),
        ("deploy/.ssh/config", b"Host a", "hold secrets"),
        ("terraform.tfstate", b"{}", "hold secrets"),
        ("config/master.key", b"0a1b", "hold secrets"),
        ("server.pem", b"\n-----BEGIN RSA PRIVATE KEY-----", "hold secrets"),
        ("notes.md", b"\n-----BEGIN RSA PRIVATE KEY-----", "line 2 looks like a secret key"),
        ("ci.log", b"token=ghp_" + b"aB3" * 12, "line 1 looks like a secret key"),
        ("wide.txt", "hello".encode("utf-16"), "not UTF-8 text"),
        ("latin.txt", b"caf\xe9", "not UTF-8 text"),
        ("big.log", b"x" * 200_001, "200 kB"),
        ("bad.pdf", b"%PDF-1.4 no", "damaged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
async def test_a_file_that_must_not_or_cannot_be_sent_starts_no_run(
    project, outside, name, content, why
):
    (outside / name).parent.mkdir(parents=True, exist_ok=True)
    (outside / name).write_bytes(content)
    (outside / "link.txt").symlink_to(name)
    for path in (outside / name, outside / "link.txt"):
        with pytest.raises(BadInput, match=why):
            await project.create(attach=[path])
    async with Journal.open(project.places.data) as journal:
        assert not await journal.runs()


async def test_what_is_no_file_or_is_denied_or_cannot_be_seen_is_named(project, outside):
    os.mkfifo(outside / "pipe")
    project.settings('[permissions]\ndeny = ["read_file(payroll.csv)"]')
    project.write("payroll.csv", "1")
    registry = project.home / "registry.toml"
    registry.write_text(registry.read_text().replace("sees_images = true", "sees_images = false"))
    for path, why in [
        (outside / "pipe", "Name a file"),
        (outside, "Name a file"),
        (outside / "gone", "No such file"),
        (project.root / "payroll.csv", "deny"),
        (outside / "shot 1.png", "no model of this run can see"),
    ]:
        with pytest.raises(BadInput, match=why):
            await project.create(attach=[path])
