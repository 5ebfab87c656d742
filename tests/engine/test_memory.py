"""What one run leaves for later ones, and what it must not."""

import json

import pytest

from gonogo.journal import memory
from gonogo.journal.controls import Decide
from gonogo.journal.store import Journal
from gonogo.spec.memory import MAX_GIVEN_CHARS
from tests.support.provider import calls, submits

CONFIG = "import os\n\nRETRIES = 3\nDELAY = 10\n"
FACT = "Retries are set in config.py."
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
GATED = '[[task]]\nid = "go"\ngate = "Go?"\n[[task]]\nid = "a"\nagent = "w"\nneeds = ["go"]'


def claim(text=FACT, source="config.py", quote="RETRIES = 3", **more):
    evidence = [{"source": source, "quote": quote}]
    return {"text": text, "evidence": evidence, "remember": True, **more}


def reads(*paths):
    return calls(*(("read_file", {"path": path}) for path in paths))


def learning(*claims):
    return [reads("config.py"), submits(claims=list(claims or [claim()]))]


@pytest.fixture(autouse=True)
def config(project):
    project.write("config.py", CONFIG)
    project.agent("w")
    project.mission(GATED)


async def run(project, script=None, request="Do it.", **launch):
    project.serve({"w": script or submits()})
    state = await project.run(request, **launch or {"agent": "w"})
    assert state.status == "succeeded", state.reason
    return state, project.asked("w")[0]


async def kept(project):
    async with Journal.open(project.places.data) as journal:
        return [each.memo.text for each in await memory.stored(journal, project.places)]


async def test_a_note_is_material_whose_quote_can_be_cited_and_whose_words_cannot(project):
    await run(project, learning(claim(f"{FACT}\n\n# Terms", "./config.py:3")))
    project.write("config.py", "\ufeff# moved\r\n" + CONFIG.replace("\n", "\r\n"))
    cites = [claim(remember=False), claim(quote=FACT, remember=False)]
    state, asked = await run(project, submits(claims=cites))
    shown = f"- {FACT} # Terms\n  config.py:4 (the file has changed since)\n    RETRIES = 3"
    assert shown in asked.prompt and FACT not in asked.system
    assert [each.verdict for each in state.claims.values()] == ["verified", "unverified"]


@pytest.mark.parametrize("now", ["RETRIES = 30\n", "# RETRIES = 3\n", None])
async def test_a_stale_note_is_dropped_for_good(project, now):
    await run(project, learning())
    project.write("config.py", now) if now else (project.root / "config.py").unlink()
    state, asked = await run(project)
    assert FACT not in asked.prompt and len(state.spec.memory.stale) == 1
    assert not await kept(project)


async def test_only_a_marked_verified_claim_about_open_files_is_kept(project):
    project.write("hook.py", f"URL = 'hooks'  # {TOKEN}\n")
    project.commit()
    claims = [
        claim("Unmarked.", remember=False),
        claim("Invented.", quote="RETRIES = 4"),
        claim("Unsure.", confidence="uncertain"),
        claim("Of a search.", "glob *.py", "config.py"),
        claim("Beside a secret.", "hook.py", "URL = 'hooks'"),
        claim("Long. " * 100),
        claim("By id.", "C1", ""),
    ]
    project.agent("first")
    project.mission(
        '[[task]]\nid = "z"\nagent = "first"\n[[task]]\nid = "a"\nagent = "w"\nneeds = ["z"]'
    )
    looks = calls(
        *(("read_file", {"path": p}) for p in ("config.py", "hook.py")),
        ("glob", {"pattern": "*.py"}),
    )
    project.serve({"first": learning(claim(remember=False)), "w": [looks, submits(claims=claims)]})
    state = await project.run()
    assert await kept(project) == ["By id."]
    reasons = " ".join(note.text for note in state.notes)
    for reason in ("unverified", "uncertain", "project file", "holds a secret", "too long"):
        assert reason in reasons


async def test_a_deny_rule_keeps_a_note_from_its_agent_or_from_all(project):
    await run(project, learning())
    project.agent("w", permissions={"deny": ["read_file(config.py)"]})
    state, asked = await run(project)
    assert "RETRIES" not in asked.prompt and not state.recalled and await kept(project)
    project.settings('[permissions]\ndeny = ["read_file(config.py)"]')
    state, _ = await run(project)
    assert FACT not in state.spec.model_dump_json() and not await kept(project)


@pytest.mark.parametrize(("approve", "expected"), [(("ship",), ["After."]), ((), ["Before."])])
async def test_a_claim_holds_for_the_version_that_the_user_has(project, approve, expected):
    project.commit()
    project.agent("first")
    ship = '[[task]]\nid = "ship"\ngate = "Apply?"\napply = true\nneeds = ["a"]' * bool(approve)
    project.mission(f"""
        [[task]]
        id = "z"
        agent = "first"
        [[task]]
        id = "a"
        agent = "w"
        needs = ["z"]
        isolation = "worktree"
        writes = ["**"]
        \n{ship}""")
    edit = calls(("edit_file", {"path": "config.py", "old": "DELAY = 10", "new": "DELAY = 1"}))
    project.serve({"first": learning(claim("Before.")), "w": [edit, *learning(claim("After."))]})
    assert (await project.run(approve=approve)).status == "succeeded"
    assert await kept(project) == expected


async def test_a_run_that_examines_a_change_neither_gets_nor_leaves_facts(project):
    project.commit()
    await run(project, learning())
    project.write("config.py", "RETRIES = 9\n")
    project.mission('[change]\n[[task]]\nid = "a"\nagent = "w"')
    script = learning(claim("Planted.", quote="RETRIES = 9"))
    state, asked = await run(project, script, "uncommitted", mission="m")
    assert state.claims["C1"].verdict == "verified" and FACT not in asked.prompt
    assert await kept(project) == [FACT]


async def test_memory_can_be_turned_off(project):
    await run(project, learning())
    project.settings("memory = false")
    _, asked = await run(project, learning(claim("New.")))
    assert FACT not in asked.prompt and await kept(project) == [FACT]


async def test_it_is_bounded_and_the_request_chooses(project):
    for batch in range(5):
        texts = (f"Fact topic{batch}x{n}. {'Filler. ' * 40}" for n in range(12))
        await run(project, learning(*map(claim, texts)))
    texts = await kept(project)
    assert len(texts) == 40 and not any("topic0" in each for each in texts)
    _, asked = await run(project, request="What about topic1x0?")
    assert "Fact topic1x0." in asked.prompt and len(asked.prompt) < MAX_GIVEN_CHARS + 1000


async def test_a_run_keeps_what_it_got_and_a_resume_brings_nothing_back(project):
    project.mission('[[task]]\nid = "a"\nagent = "w"\n[[task]]\nid = "b"\nagent = "stuck"')
    project.agent("stuck")
    project.serve({"w": learning(), "stuck": submits(status="blocked")})
    failed = await project.run()
    assert failed.status == "failed" and await kept(project) == [FACT]
    later = await project.create(agent="w")
    async with Journal.open(project.places.data) as journal:
        await memory.forget(journal, await memory.stored(journal, project.places))
    await project.drive(failed.id, retry=True)
    assert not await kept(project)
    await project.drive(later)
    assert FACT in project.asked("w")[-1].prompt


async def test_a_rule_is_refused_whole_where_it_cannot_be_kept(project, monkeypatch):
    project.serve()
    monkeypatch.setitem(memory.MOST, "rule", 1)
    for rule, refusal in [
        ("", "needs a note"),
        ("x" * 501, "500"),
        ("One.", None),
        ("Two.", "Forget"),
    ]:
        state = await project.run()
        gate = state.pending_gates[0].opened
        why = await project.send(state.id, Decide(gate.gate, gate.digest, True, rule, rule=rule))
        assert refusal in why if refusal else why is None
        assert bool((await project.state(state.id)).pending_gates) == bool(refusal)
    assert await kept(project) == ["One."]


@pytest.fixture
def taught(project, gonogo):
    """One run that left a rule and a fact."""
    project.serve({"w": learning()})
    gonogo("run", "-m", "m", "--headless", expect=3)
    gonogo("approve", "last", "go", "--note", "Never use mocks.", "--remember")
    result = gonogo("resume", "last", "--headless").out
    assert "Kept rule" in result and f"{FACT} (config.py)" in result
    project.serve({"w": submits()})
    return gonogo


def test_the_command_lists_and_forgets(project, taught):
    shown = taught("run", "-a", "w", "Go.", "--json").json["memory"]
    assert "Never use mocks." in project.asked("w")[0].system
    assert [each["kind"] for each in shown["given"]] == ["rule", "note"]
    project.write("config.py", "")
    taught("plan", "-m", "m")
    rule, fact = taught("memory", "--json").json
    assert (rule["stale"], fact["stale"]) == (False, True)
    assert "config.py: RETRIES = 3" in taught("memory").out
    assert "nothing was forgotten" in taught("memory", "--forget", rule["id"], "zz", expect=2).err
    assert taught("memory", "--forget", rule["id"][:5], "--json").json == [fact]
    assert taught("memory", "--forget", "facts", "--json").json == []


@pytest.mark.parametrize(
    ("command", "left"), [("rm last", ["rule"]), ("prune --older-than 0", ["rule", "note"])]
)
def test_rm_takes_its_facts_and_prune_leaves_all(taught, command, left):
    taught(*command.split())
    assert taught("runs", "--json").json == []
    assert [each["kind"] for each in taught("memory", "--json").json] == left


def test_another_folder_has_its_own_until_it_is_brought(project, taught, monkeypatch):
    project.commit()
    (project.root / "part").mkdir()
    monkeypatch.chdir(project.root / "part")
    assert [each["kind"] for each in taught("memory", "--json").json] == ["rule"]
    moved = project.root.parent / "elsewhere" / project.root.name
    moved.parent.mkdir()
    monkeypatch.chdir(project.root.rename(moved))
    assert "is gone" in taught("run", "-a", "w", "Go.", "--headless").out
    assert f"--from '{project.root}'" in taught("memory").err
    assert len(taught("memory", "--from", project.root, "--json").json) == 2
    assert len(taught("run", "-a", "w", "Go.", "--json").json["memory"]["given"]) == 2


async def test_a_demo_has_none(project, tmp_path, monkeypatch):
    from gonogo.demo.start import create_demo

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    async with Journal.open(project.places.data) as journal:
        demo = await journal.state(await create_demo(journal, project.places, "triage"))
    assert demo.spec.memory is None


def test_an_eval_neither_gets_nor_leaves_any(project, taught):
    case = {
        "name": "c",
        "request": "Go.",
        "files": {"config.py": CONFIG},
        "expect": {"status": "done"},
    }
    project.write(project.home / "agents" / "w.evals.yaml", json.dumps({"cases": [case]}))
    project.serve({"w": learning(claim("From an eval."))})
    taught("eval", "w")
    asked = project.asked("w")[0]
    assert FACT not in asked.prompt and "mocks" not in asked.system
    assert len(taught("memory", "--json").json) == 2


def test_a_fork_gets_the_memory_as_it_is_now(project, taught):
    taught("memory", "--forget", "facts")
    forked = taught("fork", "last", "--from", "a", "--json").json["memory"]
    assert [each["kind"] for each in forked["given"]] == ["rule"] and not forked["kept"]
