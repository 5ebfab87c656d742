"""Wherever release 0.1 left a delivery, it opens whole, goes on, and can be undone."""

import json
import shutil
import subprocess

import pytest

from tests.journal.released import story
from tests.journal.released.make_deliver import ARCHIVE, WAITING
from tests.journal.test_released import holds
from tests.missions.delivery import require_sandbox

STOPS = [f"{gate}-{how}" for gate in story.GATES for how in ("pending", "approved")]


@pytest.fixture(scope="module")
def stops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "xof", ARCHIVE, "-C", folder], check=True)
    return folder


def restore(project, stop):
    """Puts back what the release left, and returns what it showed and the calls it had made."""
    provider = project.serve(story.script)
    shutil.copytree(stop / "project", project.root, symlinks=True, dirs_exist_ok=True)
    shutil.copytree(stop / "home", project.home, symlinks=True, dirs_exist_ok=True)
    facts = project.write(project.home / "facts.json", (stop / "facts.json").read_text())
    moves = {
        f"{story.NEUTRAL}/project": project.root,
        f"{story.NEUTRAL}/home": project.home,
        story.ADDRESS: provider.url,
    }
    story.relocate([project.root, project.home], moves)
    return json.loads(facts.read_text())


def stored_events(project):
    rows = project.sql("SELECT type, payload FROM events ORDER BY seq")
    return [(name, json.loads(payload)) for name, payload in rows]


def files(project):
    found = (path for path in project.root.iterdir() if path.name != ".git")
    return {path.name: path.read_text() for path in found}


def asked_of(shown):
    return [(gate["kind"], gate["task"], gate["status"]) for gate in shown["gates"]]


@pytest.mark.parametrize("stop", [*STOPS, "interrupted", "applied"])
def test_a_delivery_goes_on_from_where_the_release_left_it(project, gonogo, stops, stop):
    require_sandbox()
    left = restore(project, stops / stop)
    whole = json.loads((stops / "applied/facts.json").read_text())
    events, head = stored_events(project), project.git("rev-parse", "HEAD")

    shown = gonogo("show", "last", "--json").json
    assert holds(shown, left["shown"])
    exported = map(json.loads, gonogo("export", "last", "--format", "jsonl").out.splitlines())
    for (name, payload), line in zip(events, exported, strict=True):
        assert line["type"] == name and holds(line["event"], payload)

    to_answer = len(whole["shown"]["gates"]) - sum(g["status"] != "pending" for g in shown["gates"])
    if stop.endswith("pending"):
        waiting = gonogo("gates", "last", "--json").json
        gonogo("resume", "last", expect=WAITING)
        assert gonogo("gates", "last", "--json").json == waiting
    elif to_answer:
        gonogo("resume", "last", expect=WAITING)
    for remaining in reversed(range(to_answer)):
        assert files(project) == story.BEFORE
        [gate] = gonogo("gates", "last", "--json").json
        gonogo("approve", "last", gate["id"])
        if remaining:
            gonogo("resume", "last", expect=WAITING)
    ended = gonogo("resume", "last", "--json").json

    assert ended["status"] == "succeeded"
    assert asked_of(gonogo("show", "last", "--json").json) == asked_of(whole["shown"])
    assert [*left["calls"], *map(story.name_of, project.provider.requests)] == whole["calls"]
    assert files(project) == story.AFTER

    gonogo("undo", "last")
    assert files(project) == story.BEFORE
    assert project.git("status", "--porcelain") == "?? notes.txt\n"
    assert project.git("rev-parse", "HEAD") == head
