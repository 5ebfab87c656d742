"""Which roles get a harness, and what is said of one that cannot run. None is started here."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gonogo.engine.start.setup import Setup
from gonogo.spec.problems import BadInput
from tests.support.harnesses import add_stand_in
from tests.support.programs import require
from tests.support.provider import submits


@pytest.fixture
def programs(project, tmp_path, monkeypatch):
    """A PATH with no real harness on it. Returns a way to add a program."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "true"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "bwrap").symlink_to(require("bwrap"))
    monkeypatch.setenv("PATH", str(folder))

    def add(name, prints="", version=None, at=tmp_path):
        script = at / f"{name}-package/dist/main"
        script.parent.mkdir(parents=True)
        script.write_text(f"#!/bin/sh\n: > {tmp_path}/{name}-ran\necho {prints}\n")
        script.chmod(0o755)
        (script.parents[1] / "package.json").write_text(json.dumps({"version": version}))
        (folder / name).symlink_to(script)

    return add


def harnesses(project, *roles, **flags):
    resolver = Setup(project.places).resolver(**flags)
    firsts = (resolver.chain(role, "balanced")[0] for role in roles)
    return [(each.family, each.harness and each.harness.name) for each in firsts]


def test_a_role_or_the_flag_names_it_and_it_brings_its_vendor(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "one")
    monkeypatch.setenv("OPENAI_API_KEY", "two")
    project.write(project.home / "registry.toml", '[roles.executor]\nharness = "codex"')
    roles, own = ("executor", "reviewer", "router"), ("anthropic", None)

    assert harnesses(project, *roles) == [("openai", "codex"), own, own]
    assert harnesses(project, *roles, harness="none") == [own, own, own]
    assert harnesses(project, *roles, harness="opencode") == [("anthropic", "opencode")] * 2 + [own]
    with pytest.raises(BadInput, match=r"codex speaks openai-responses, but .* by anthropic"):
        harnesses(project, "executor", family="anthropic")


def test_no_harness_goes_around_a_gateway(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "one")
    project.serve()
    with pytest.raises(BadInput, match="claude-code speaks anthropic"):
        harnesses(project, "executor", harness="claude-code")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[roles.executor]\nharness = "codec"', r'toml:2: there is no harness "codec".*"codex"'),
        ('[roles.executor]\nattempts = [{ harness = "x" }]', 'toml:2: there is no harness "x"'),
        ('[harnesses.codec]\nversion = "1"', r"toml:1: .* needs a command and its apis.*codex"),
        ('[harnesses.codex.files]\n"../x" = ""', "inside the harness's home"),
        ('[harnesses.codex.env]\nKEY = "${tokn}"', r"no placeholder \$\{tokn\}"),
    ],
)
def test_a_mistake_in_the_registry_is_named(project, text, said):
    project.write(project.home / "registry.toml", text)
    with pytest.raises(BadInput, match=said):
        Setup(project.places).resolver()


@pytest.mark.parametrize("choice", [("-a", "executor"), ()], ids=["named", "routed"])
def test_a_missing_one_is_found_before_any_call(project, gonogo, programs, choice):
    provider = project.serve()
    # The project's own copy does not count.
    programs("opencode", at=project.root)
    said = gonogo("run", *choice, "--harness", "opencode", "Do it.", expect=2).err
    assert "npm install -g opencode-ai@" in said and not provider.requests


def test_doctor_reports_them_and_runs_none(project, gonogo, programs, tmp_path):
    project.serve()
    tried = Setup(project.places).resolver().registry.harnesses["opencode"].version
    programs("opencode", version=tried)
    programs("codex-acp", version="0.1.0")
    programs("node", prints="20 /usr/bin/node")
    said = gonogo("doctor").out
    assert "! harness  claude-code is not installed" in said
    assert "npm install -g @agentclientprotocol/claude-agent-acp@" in said
    assert "codex needs Node 22 or newer, and the one on your PATH is version 20" in said
    assert f"opencode {tried}: use --harness opencode" in said

    with (project.home / "registry.toml").open("a") as registry:
        registry.write('[harnesses.opencode]\nversion = "99"\n')
    assert f"opencode is version {tried}, and its profile was tried with 99" in gonogo("doctor").out
    with (project.home / "registry.toml").open("a") as registry:
        registry.write('[roles.mine]\nharness = "claude-code"\n')
    assert "✗ harness" in gonogo("doctor", expect=1).out
    assert [each.name for each in tmp_path.glob("*-ran")] == ["node-ran"]


def test_plan_and_models_show_it(project, gonogo):
    project.serve()
    add_stand_in(project, roles='[roles.executor]\nharness = "stand-in"')
    assert "test-balanced on stand-in" in gonogo("plan", "-a", "executor", "Do it.").out
    assert "test-balanced on stand-in" in gonogo("models").out


def test_a_run_without_one_imports_none_of_it(project):
    project.agent("plain")
    project.serve(submits())
    argv = [sys.executable, "-P", "-X", "importtime", "-m", "gonogo", "run", "-a", "plain", "Go."]
    done = subprocess.run(argv, cwd=project.root, env=os.environ, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "gonogo.spec.config.harness" in imported
    assert not {"acp", "aiohttp.web", "gonogo.workspace.harnesses"} & imported
