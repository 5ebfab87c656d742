import json
import tomllib

import pytest
import yaml
from jsonschema import Draft202012Validator

from gonogo.spec.places import BUILTIN
from gonogo.spec.schemas import MODELS, schema_of
from tests.support.provider import submits

FILES = {
    "agent": ["agents/*/agent.md"],
    "evals": ["agents/*/evals.yaml"],
    "mission": ["agents/missions/*.toml"],
    "registry": ["registry.toml"],
    "settings": ["agents/signals.toml"],
}


def test_agents_lists_the_tools_in_effect_and_reports_the_rest(project, gonogo):
    agent = "---\nname: {}\ndescription: Reviews.\n{}\n---\n"
    theirs = "tools: Read, Bash, WebFetch, Edit\ndisallowedTools: Edit\nmodel: haiku"
    path = project.write(".claude/agents/deep/x.md", agent.format("x", theirs))
    project.write(".claude/agents/none.md", agent.format("none", "tools: []"))
    project.write(".claude/agents/broken.md", agent.format("broken", "tools: [Read"))
    for name in "ab":
        project.write(f".claude/agents/{name}.md", agent.format("twin", ""))
    project.settings("[permissions]\ndeny = ['web_fetch', 'shell(rm *)']")

    done = gonogo("agents", "--json")

    listed = {each["id"]: each for each in done.json}
    wanted = {"path": str(path), "tools": ["read_file", "shell"], "model": "fastest"}
    assert listed["x"].items() >= wanted.items()
    assert listed["none"]["tools"] == []
    assert not listed.keys() & {"twin", "broken"}
    assert "broken.md:" in done.err and 'has the id "twin"' in done.err


@pytest.mark.parametrize("name", ["my-agent", "no", "1.5"])
def test_a_new_agent_passes_lint_and_its_own_cases(gonogo, name):
    path = gonogo("new", "agent", name).out.splitlines()[0]
    gonogo("lint", "--strict", path)
    assert "3 of 3 passed" in gonogo("eval", name, "--check").out


def test_new_files_run_as_written(project, gonogo):
    project.serve(submits(output={"answer": "Yes.", "answered": "not at all"}))
    gonogo("new", "agent", "mine")
    gonogo("lint", "--strict", gonogo("new", "mission", "job").out.strip())
    gonogo("run", "-a", "mine", "Why?")
    gonogo("run", "-m", "job", "Why?", "--approve", "go")


def test_new_overwrites_and_shadows_nothing(project, gonogo):
    project.write(".gonogo/agents/mine/evals.yaml", "mine")
    for kind, name in [("agent", "mine"), ("agent", "planner"), ("mission", "deliver")]:
        assert "already has the name" in gonogo("new", kind, name, expect=2).err
    gonogo("new", "agent", "../out", expect=2)
    assert [p.read_text() for p in project.root.rglob("*") if p.is_file()] == ["mine"]


@pytest.mark.parametrize("kind", MODELS)
def test_the_published_schema_is_current(gonogo, kind):
    published = json.loads((BUILTIN / "schemas" / f"{kind}.json").read_text())
    assert published == gonogo("schema", kind).json, f"gonogo schema {kind} > schemas/{kind}.json"


@pytest.mark.parametrize("kind", MODELS)
def test_a_schema_accepts_the_built_in_files_and_refuses_a_typo(kind):
    Draft202012Validator.check_schema(schema := schema_of(kind))
    validator = Draft202012Validator(schema)
    paths = [path for pattern in FILES[kind] for path in BUILTIN.glob(pattern)]
    assert paths
    for path in paths:
        text = path.read_text()
        text = text.split("---\n")[1] if kind == "agent" else text
        data = tomllib.loads(text) if path.suffix == ".toml" else yaml.load(text, yaml.CSafeLoader)
        assert [error.message for error in validator.iter_errors(data)] == [], path
    assert not validator.is_valid(data | {"tpyo": 1})


def test_the_agent_schema_takes_shorthands_and_claude_codes_names():
    is_valid = Draft202012Validator(schema_of("agent")).is_valid
    agent = {"name": "x", "description": "y", "tools": "Read, Grep", "model": "opus"}
    assert is_valid(agent | {"delegates_to": ["a (when b)"], "success_signals": ["named"]})
    assert not is_valid(agent | {"autonomy": "wild"})
    assert not is_valid({"name": "x"})
