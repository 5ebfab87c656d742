"""The three native wires against a server that others wrote."""

import json

import pytest

from gonogo.journal.messages import ToolResult, ToolSchema, UserMessage
from gonogo.models.connect import connect
from gonogo.models.wire import Request
from tests.support.provider import NATIVE_APIS
from tests.support.provider.aimock import aimock, aimock_registry

READS = [{"name": "read_file", "arguments": {"path": path}} for path in ("a.txt", "b.txt")]
SUBMIT = {"name": "submit", "arguments": {"summary": "The second file says beta."}}
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "input_tokens": 1000,
    "output_tokens": 100,
}
FIXTURES = [
    {"match": {"toolResultContains": "beta"}, "response": {"toolCalls": [SUBMIT], "usage": USAGE}},
    {
        "match": {"hasToolResult": False},
        "response": {
            "reasoning": "Both files matter.",
            "content": "Reading.",
            "toolCalls": READS,
            "usage": USAGE,
        },
    },
]


@pytest.fixture(scope="module")
def url():
    with aimock(FIXTURES) as address:
        yield address


@pytest.mark.parametrize("api", NATIVE_APIS)
async def test_a_wire_reads_reasoning_parallel_calls_and_usage(resolver, url, api):
    (model,) = resolver(aimock_registry(url, api)).chain("worker", "balanced")
    tools = [ToolSchema(name, name, {"type": "object"}) for name in ("read_file", "submit")]
    messages, wire = [UserMessage("Read both.")], connect(model)

    async def send():
        return await wire.send(Request(model, "Be brief.", tools, messages, 500), lambda *_: None)

    first = await send()
    assert [part.text for part in first.reply.parts[:2]] == ["Both files matter.", "Reading."]
    assert [json.loads(call.arguments) for call in first.reply.calls] == [
        r["arguments"] for r in READS
    ]
    assert (first.usage.prompt_tokens, first.usage.output_tokens) == (1000, 100)
    a, b = first.reply.calls
    messages += [first.reply, ToolResult(a.id, "alpha"), ToolResult(b.id, "beta")]
    assert [call.name for call in (await send()).reply.calls] == ["submit"]
    await wire.close()


@pytest.mark.parametrize("api", NATIVE_APIS)
def test_a_mission_runs_to_its_end(project, url, api):
    project.write("a.txt", "alpha")
    project.write("b.txt", "beta")
    project.write(project.home / "registry.toml", aimock_registry(url, api))
    project.agent("reader", tools=["read_file"])
    project.mission("""
        use_when = "Use when two readings are needed."
        [[task]]
        id = "first"
        agent = "reader"
        [[task]]
        id = "second"
        agent = "reader"
        needs = ["first"]
    """)
    project.cli("run", "Read both files.", "-m", "m", "--headless", expect=0)
    run = project.json("show", "last")
    assert [(task["status"], task["summary"]) for task in run["tasks"]] == [
        ("succeeded", SUBMIT["arguments"]["summary"])
    ] * 2
    assert run["spent_usd"] == pytest.approx(4 * (1000 * 1 + 100 * 3) / 10**6)
