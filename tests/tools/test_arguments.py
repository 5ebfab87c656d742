import json
import subprocess
import sys

import pytest

from gonogo.tools.catalog import NAMES, standard_tool


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ('{"file_path": "a"}', 'Did you mean "path"?'),
        ("", '"path" is missing'),
        ('{"path": "a"', "Invalid JSON"),
        ("[]", "object"),
        ('{"path": "a", "limit": 0}', '"limit": Input should be greater than 0'),
        ('{"path": "a", "pages": "x"}', '"3-7"'),
    ],
)
def test_an_error_says_how_to_mend_the_call(project, arguments, advice):
    with pytest.raises(ValueError) as error:
        standard_tool("read_file", project.task().spec).parse(arguments)
    assert advice in str(error.value)
    assert "read_file(path, offset?" in str(error.value)


@pytest.mark.parametrize("name", NAMES)
def test_schemas_are_flat_and_plain(project, name):
    schema = standard_tool(name, project.task().spec).schema
    assert schema.name == name
    assert schema.parameters["required"]
    assert not any(
        noise in json.dumps(schema.parameters) for noise in ("$ref", "title", "anyOf", "maxLength")
    )


def test_offering_every_tool_loads_no_heavy_library():
    script = """
import sys, types
import gonogo.guard.guard, gonogo.guard.hooks, gonogo.tools.mcp.servers
from gonogo.tools.catalog import NAMES, standard_tool
[standard_tool(name, types.SimpleNamespace(skills=())).schema for name in NAMES]
print({"httpx2", "playwright", "pypdf", "bs4", "mcp", "tree_sitter"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
