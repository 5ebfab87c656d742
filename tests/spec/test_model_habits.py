import json

import pytest

from gonogo.spec.model_habits import mend_arguments, split_thought, writes_call_as_text

TOOLS = ["read_file", "submit"]


@pytest.mark.parametrize(
    ("text", "thought", "rest"),
    [
        ("<think>Hm.</think>It is 4.", "Hm.", "It is 4."),
        ("\n<thinking>Hm.</thinking>\n\nIt is 4.", "Hm.", "It is 4."),
        ("<think>Never finished", "Never finished", ""),
        ("The template opened it.\n</think>\n\nIt is 4.", "The template opened it.\n", "It is 4."),
    ],
)
def test_leading_thinking_is_split_off_and_nothing_is_lost(text, thought, rest):
    split = split_thought(text)
    assert (split[1], split[3], "".join(split)) == (thought, rest, text)


@pytest.mark.parametrize(
    "text",
    [
        "I think so.",
        "The parser strips <think>this</think> from replies.",
        "It looks for `</think>` in the text.",
        "The template ends with:\n```\n</think>\n```",
    ],
)
def test_an_answer_about_the_tags_is_left_whole(text):
    assert split_thought(text) is None


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>',
        '<tool_call>\n{"name": "invented"}\n</tool_call>',
        "Let me look. <function=read_file>\n<parameter=path>a</parameter>",
        '<function_calls>\n<invoke name="submit">',
        '[TOOL_CALLS]read_file[ARGS]{"path": "a"}',
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file",
        '<｜DSML｜invoke name="read_file">',
        "<|channel|>commentary to=functions.read_file <|message|>{}",
        'I will call it:\n```json\n{"name": "read_file", "parameters": {"path": "a"}}\n```',
        '[submit(summary="Done.")]',
        "<read_file>\n<path>a</path>\n</read_file>",
    ],
)
def test_a_call_written_as_text_is_known_in_each_models_syntax(text):
    assert writes_call_as_text(text, TOOLS)


@pytest.mark.parametrize(
    "text",
    [
        "I used read_file, and will submit (soon).",
        "The server parses `<tool_call>` tags.",
        'The manifest is {"name": "submit", "version": 2}.',
        "The handler calls form.submit(force=True).",
    ],
)
def test_prose_about_calls_is_not_a_call(text):
    assert not writes_call_as_text(text, TOOLS)


ROW = {"type": "object", "properties": {"n": {"type": "integer"}, "note": {"type": "string"}}}
SCHEMA = {
    "type": "object",
    "$defs": {"row": ROW},
    "properties": {
        "output": {"$ref": "#/$defs/row"},
        "rows": {"type": "array", "items": ROW},
        "text": {"type": "string"},
        "offset": {"type": "integer"},
        "parent": {"anyOf": [ROW, {"type": "null"}]},
        "anything": {},
    },
    "required": ["text"],
}


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        ({"output": '{"n": 1}'}, {"output": {"n": 1}}),
        ({"rows": '[{"n": "1", "note": null}]'}, {"rows": [{"n": 1}]}),
        ({"parent": '{"n": 1}', "offset": None}, {"parent": {"n": 1}}),
        ('{"text": "a"}', {"text": "a"}),
    ],
)
def test_arguments_are_mended_to_what_the_schema_takes(given, mended):
    assert json.loads(mend_arguments(json.dumps(given), SCHEMA)) == mended


@pytest.mark.parametrize(
    "written",
    [
        '{"text":"{\\"n\\": 1}"}',
        '{"text":null}',
        '{"parent":null,"anything":null,"unknown":"1"}',
        '{"anything":"[1]","output":"[1]","offset":"many"}',
        '{"text": ',
    ],
)
def test_what_fits_or_cannot_be_mended_stays_as_written(written):
    assert mend_arguments(written, SCHEMA) == written


@pytest.mark.parametrize("schema", [{"properties": ["a"]}, {"required": True}, {"$ref": "#"}])
def test_a_malformed_schema_changes_nothing(schema):
    assert mend_arguments('{"a":null}', schema) == '{"a":null}'
