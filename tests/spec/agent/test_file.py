import pytest

from gonogo.spec.agent.file import read_agent
from gonogo.spec.catalog import Catalog
from gonogo.spec.config.rules import STANDARD_TOOLS
from gonogo.spec.problems import BadInput


@pytest.fixture
def load(tmp_path):
    def read(front, encoding="utf-8", newline="\n"):
        path = tmp_path / "a.md"
        path.write_text(f"---\n{front}\n---\nThe {{prompt}}.\n", encoding=encoding, newline=newline)
        return read_agent(path)[0]

    return read


LOOSE = """name: reviewer
description: Use when: code changed. Issue #4 too. Examples:
<example>
Context: a pull request
user: "look: here"
assistant: On it
user: thanks
</example>
tools: Read, Grep
model: opus"""


@pytest.mark.parametrize("saved", [{}, {"newline": "\r\n"}, {"encoding": "utf-8-sig"}], ids=str)
def test_a_loose_description_loads_and_tools_after_it_still_restrict(load, saved):
    agent = load(LOOSE, **saved)
    assert agent.menu == ("read_file", "grep") and agent.model == "deepest"
    assert agent.use_when.startswith("Use when: code changed. Issue #4 too.")
    assert "user: thanks" in agent.use_when and agent.prompt == "The {prompt}."


@pytest.mark.parametrize(
    ("lines", "menu"),
    [
        ("", tuple(name for name in STANDARD_TOOLS if name != "delegate")),
        ("tools: []", ()),
        ("tools:", ()),
        ("tools:\n  - Bash\n  - mcp__git__log", ("shell", "mcp__git__log")),
        ("tools:\n- Read\n- Edit", ("read_file", "edit_file")),
        ("tools:Read", ("read_file",)),
        ("allowed-tools: Read Glob", ("read_file", "glob")),
        ("tools: Read, Bash(git diff:*, git log:*), TodoWrite", ("read_file",)),
        ("tools: Read, Bash\ndisallowedTools: Bash(rm:*)", ("read_file",)),
    ],
)
def test_claude_code_tools_map_and_never_widen(load, lines, menu):
    assert load(f"name: a\ndescription: Does it.\n{lines}").menu == menu


def test_claude_code_fields_are_translated_or_passed_over(load):
    agent = load(
        "name: A B\ndescription: x\nmaxTurns: 7\npermissionMode: bypassPermissions\nhooks: {a: ["
    )
    assert (agent.id, agent.budget.max_turns, agent.autonomy) == ("A-B", 7, "ask")
    assert len(agent.passed_over) == 2


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("tool: Read", 'a.md:4: "tool" is not a field of an agent. Did you mean "tools"'),
        ("Tools: Read", 'a.md:4: "Tools"'),
        ("  tools: Read", 'a.md:4: "tools" is indented'),
        ("tools: [Read", "a.md:5: is not valid YAML"),
        ("---\ntools: Read", 'a.md:4: this "---" ends the fields before "tools"'),
        ("budget: {max_turns: !!int }", "tags and aliases are not read"),
        ("tools: {write: [no]}", "a.md:4:"),
        ("tools: Read\ntools: Bash", 'a.md:5: "tools" is given twice'),
        ("disallowedTools: Bsah", 'no tool "Bsah"'),
        (
            "budget:\n  max_turn: 3",
            'a.md:5: "max_turn" is not a field here. Did you mean "max_turns"',
        ),
        ("autonomy: yes please", "a.md:4: \"autonomy\" is 'yes please', but should be"),
        ("writes: [../x]", "leaves the project"),
        ("output: {n: int}", "'int' is not a type"),
        ("output: {a: &a [x, x], b: [*a, *a]}", "aliases are not read"),
        ("output: " + "[" * 60 + "]" * 60, "nested too deeply"),
        ("output: " + "[" * 100_000, "a.md:4:"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unreadable_field_is_an_error_with_its_line(load, lines, said):
    with pytest.raises(BadInput) as problem:
        load(f"name: a\ndescription: Does it.\n{lines}")
    assert said in str(problem.value)


def test_a_file_that_is_not_utf8_says_so(load):
    with pytest.raises(BadInput, match="Save it again as UTF-8"):
        load("id: a\nuse_when: x", encoding="utf-16")


def test_the_shorthand_expands_and_json_schema_stays(load):
    agent = load("""id: a
use_when: x
inputs: {type: object, properties: {n: {type: integer}}}
output: {type: string, "tags?": [a | b (a note)]}""")
    assert agent.inputs == {"type": "object", "properties": {"n": {"type": "integer"}}}
    tags = {
        "type": "array",
        "items": {"type": "string", "enum": ["a", "b"], "description": "a note"},
    }
    properties = {"type": {"type": "string"}, "tags": tags}
    assert agent.output == {"type": "object", "properties": properties, "required": ["type"]}


def test_a_broken_or_doubled_agent_stops_only_itself(project):
    project.agent("mine", "The user's.")
    project.write(
        ".claude/agents/deep/er/mine.md", "---\nname: mine\ndescription: x\n---\nThe project's."
    )
    project.write(".claude/agents/README.md", "---\ntitle: Our agents\n---")
    project.write("ai/agents/router/agent.md", "---\nid: router\nuse_when: x\ntools: [\n---")
    for folder in (".claude", ".gonogo"):
        project.write(f"{folder}/agents/twin.md", "---\nid: twin\nuse_when: x\n---")

    agents, problems = Catalog(project.places).agents()

    by_id = {agent.id: agent for agent in agents}
    assert by_id["mine"].prompt == "The project's."
    assert not {"router", "twin", "README"} & by_id.keys()
    assert [problem.path.name for problem in problems] == ["agent.md", "twin.md"]
