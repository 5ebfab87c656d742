import asyncio
import json
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from gonogo.cli.commands.compare import comparison_markdown
from gonogo.insight.scoreboard import scoreboard_of
from tests.support.http import answering
from tests.support.provider import calls, in_order, submits

NASTY = (
    '<script>alert(1)</script>"><img src=//x.invalid> ![i](//x.invalid) | `\n```\n<b>x</b>\x1b[2J'
)
KEY = "sk-test-0123456789abcdef"
MISSION = """
    result = "plan"
    [[task]]
    id = "plan"
    agent = "p"
    [[task]]
    id = "challenge"
    agent = "c"
    needs = "plan"
    send_back = "plan"
    [[task]]
    id = "go"
    gate = "Go?"
    needs = ["plan", "challenge"]
    [[task]]
    id = "build"
    agent = "b"
    needs = "go"
    writes = "x.py"
    [[task]]
    id = "review"
    agent = "r"
    needs = "build"
"""


def finds(*severities):
    return submits(findings=[{"title": f"{NASTY} {n}", "severity": n} for n in severities])


@pytest.fixture
def state(project):
    """One re-plan over a critical finding, a person's go, and a review with two defects."""
    for name in "pcbr":
        project.agent(name)
    project.mission(MISSION)
    project.stays_live = False
    project.write("notes.txt", f"The port is 8421. {KEY} {NASTY}")
    claim = {"text": NASTY, "evidence": [{"source": "notes.txt", "quote": "port is 8421"}]}
    reads = calls(("read_file", {"path": "notes.txt"}), text=NASTY)
    project.serve(
        {
            "p": [reads, submits(NASTY, output={NASTY: [NASTY]}, claims=[claim])],
            "c": in_order(finds(95), finds(40)),
            "b": [calls(("write_file", {"path": "x.py", "content": NASTY})), submits()],
            "r": finds(60, 30, 10),
        }
    )

    async def fly():
        return await project.decide(await project.run(NASTY), note=NASTY)

    return asyncio.run(fly())


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_json_lines_hold_every_event(gonogo, state):
    events = [json.loads(line) for line in gonogo("export", "last").out.splitlines()]
    assert [each["seq"] for each in events] == list(range(1, state.seq + 1))
    replies = [each["event"] for each in events if each["type"] == "Replied"]
    assert sum(float(each["cost_usd"]) for each in replies) == pytest.approx(float(state.spent_usd))


def test_model_text_stays_text_in_the_page_and_nothing_loads(project, gonogo, state):
    gonogo("export", "last", "-o", "run.html")
    page = Tags(project.read("run.html"))
    assert not {tag for tag, _ in page.found} & {"script", "img", "link", "iframe"}
    assert "<script>alert(1)</script>" in page.text and "url(" not in page.text
    ids = {f"#{attributes['id']}" for _, attributes in page.found if "id" in attributes}
    links = {attributes["href"] for tag, attributes in page.found if tag == "a"}
    assert {"#timeline", "#spend", "#findings", "#evidence", "#gates"} < links <= ids
    assert "See the tool call" in page.text


def test_a_character_that_reorders_text_is_spelled_out_in_the_page(project, gonogo):
    project.agent("p")
    project.mission('[[task]]\nid = "plan"\nagent = "p"')
    project.serve({"p": submits("run\u202ethis, &#x2066;too")})
    asyncio.run(project.run())
    page = Tags(gonogo("export", "last", "--format", "html").out)
    assert "run<U+202E>this, &#x2066;too" in page.text
    assert "\u2066" not in page.text


def test_model_text_stays_text_in_markdown(gonogo, state):
    exported = gonogo("export", "last", "--format", "md").out
    for text in (exported, comparison_markdown(state, state)):
        page = Tags(MarkdownIt("commonmark").enable("table").render(text))
        assert not {tag for tag, _ in page.found} & {"script", "img", "a", "b"}
        assert "<script>alert(1)</script>" in page.text
    assert "\x1b" not in exported


def test_no_export_holds_a_key_even_one_that_the_run_did_not_know(gonogo, state, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for kind in ("jsonl", "md", "html"):
        out = gonogo("export", "last", "--format", kind).out
        assert "[OPENAI_API_KEY]" in out and KEY not in out


@pytest.mark.parametrize(
    "flags", ["-o run.pdf", "--format otel", "--format md --endpoint http://x.invalid"]
)
def test_unclear_export_flags_are_refused_first(gonogo, monkeypatch, flags):
    for name in ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"):
        monkeypatch.delenv(name, raising=False)
    assert "no run" not in gonogo("export", "last", *flags.split(), expect=2).err


def test_a_collector_gets_the_runs_spans_and_no_content(project, gonogo, state):
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    with answering() as collector:
        gonogo("export", "last", "--endpoint", collector.url)
    [(path, _, body)] = collector.requests
    spans = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    names = {span.span_id: span.name for span in spans}
    edges = [(names.get(span.parent_span_id), span.name) for span in spans]
    assert path == "/v1/traces" and len({span.trace_id for span in spans}) == 1
    assert edges.count(("invoke_workflow m", "invoke_agent p")) == 2
    assert ("invoke_agent b", "execute_tool write_file") in edges
    chats = [{a.key: a.value for a in s.attributes} for s in spans if s.name.startswith("chat ")]
    reported = sorted(chat["gen_ai.usage.input_tokens"].int_value for chat in chats)
    assert reported == sorted(asked.tokens.prompt for asked in project.provider.requests)
    assert b"alert" not in body and b"port is" not in body

    with answering(status=400) as collector:
        gonogo("export", "last", "--endpoint", collector.url, expect=1)


def test_stats_counts_what_happened_as_the_fold_does(gonogo, state):
    [line] = gonogo("stats", "--json").json["missions"]
    gate = state.gates["g1"]
    counts = {"replans": 1, "blocking_findings": 1, "review_defects": 2}
    assert line == counts | {
        "mission": "m",
        "runs": 1,
        "succeeded": 1,
        "time_to_approval_s": gate.closed_at - gate.opened_at,
        "spent_usd": float(state.spent_usd),
        "median_usd": float(state.spent_usd),
    }
    assert vars(scoreboard_of(state)).items() >= counts.items()


def test_compare_shows_what_differs(project, gonogo, state):
    project.agent("p", prompt="Plan better.")
    project.serve({"p": submits("A new plan"), "c": submits()})
    other = asyncio.run(project.run())

    out = gonogo("compare", state.id, "last").out

    rows = {line.split("  ")[0]: line.split()[-2:] for line in out.splitlines() if line}
    assert (rows["Status"], rows["Re-plans"]) == (["succeeded", "waiting"], ["1", "0"])
    assert "Contracts that differ: p\n" in out and "+A new plan" in out
    only = gonogo("compare", state.id, other.id, "--json").json["findings_only_in"]
    assert (len(only[state.id]), only[other.id]) == (3, [])
