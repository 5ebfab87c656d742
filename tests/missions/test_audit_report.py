import importlib
import re
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from gonogo.insight.results import findings
from gonogo.journal import events as ev
from gonogo.spec.places import BUILTIN
from tests.missions.auditors import (
    CLAIM,
    READ,
    audit,
    auditors,
    brief_of,
    concludes,
    lead,
    report_of,
    subject,  # noqa: F401
    validator,
    works,
)
from tests.support.project import events, team
from tests.support.provider import calls, submits

PROPERTIES = {"properties": [{"statement": "x", "status": "open", "basis": "-"}]}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(BUILTIN / "agents/scripts")
    return importlib.import_module


async def test_a_report_names_its_origin_ranks_the_findings_and_links_each_citation(project):
    project.commit()
    commit = project.git("rev-parse", "HEAD")
    twice = [
        {"title": "It never stops", "severity": 60},
        {"title": "Off by one", "detail": f"In {project.root}/retry.py", "severity": 80},
    ]
    merged = {"title": "Waits have no cap", "severity": 95, "path": "retry.py", "line": 1}
    replaced = ["It never stops", "No cap | <img src=x>"]
    project.serve(
        auditors(
            mathematician=works(PROPERTIES, findings=twice),
            epistemic_validator=validator(findings=[merged], replaced_findings=replaced),
        )
    )
    state = await audit(project, mode="quick")

    report = report_of(project, state)
    head = report.partition("## 1.")[0]
    for fact in (
        "Is it sound?",
        f"commit `{commit[:12]}`\n",
        f"${state.spent_usd:.2f}",
        "test-deepest",
    ):
        assert fact in head
    assert re.search(r"Date:\*\* 20\d\d-\d\d-\d\d", head) and "let it pass" in head
    ranked = ["Waits have no cap", "Off by one"]
    assert re.findall(r"</a>F\d\. (.*)", report) == ranked == [f.title for _, f in findings(state)]
    assert "| H2. It holds. | held | [[C1](#c1)] |" in report
    assert "In retry.py" in report and str(project.root) not in report
    assert "| Tests | 0 (in no checked claim) | 2 |" in report
    # No claim stated a confidence.
    assert "`TRIES = 3` | verified |" in report and "medium" not in report
    assert "Still needed" not in report
    page = MarkdownIt("commonmark").enable("table").render(report)
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(re.findall(r'<a id="(\w+)">', page))
    assert 'href="../../../retry.py#L1"' in page and not re.search(r"\[C\d", page)
    for request in project.asked("epistemic-validator"):
        assert "Quote:\n      TRIES = 3" in request.prompt


async def test_a_false_report_is_refused_and_none_of_it_is_printed(project):
    false = concludes('The code says "No cap". It loses 37% of calls [C1].', findings=[])
    provider = project.serve(auditors(principal_investigator=lead(conclude=false)))
    state = await audit(project, mode="quick")

    reason = events(state, ev.HandoffRefused, "T10")[0].reason
    for said in ('"No cap" is in nothing', "37 is not in C1", "for each finding"):
        assert said in reason
    report = report_of(project, state)
    assert (
        state.status == "failed"
        and "It loses 37% of calls [" not in report.partition("Not covered in")[0]
    )
    assert "The lead did not finish the report." in report and "No cap \\| \\<img src=x>" in report

    provider.script = team(auditors())
    state = await project.drive(state.id, retry=True)
    report = report_of(project, state)
    assert state.status == "succeeded" and "did not" not in report and "let it pass" in report


async def test_the_validator_sends_a_report_back_once_and_then_marks_it(project):
    follow_up = ("delegate", {"agent": "mathematician", "brief": "Follow up: is 3 a bound?"})

    def mathematician(asked):
        if asked.turn and brief_of(asked).startswith("Follow up"):
            return submits(output=PROPERTIES, claims=[CLAIM | {"text": "It is a bound."}])
        return works(PROPERTIES)(asked)

    def conclude(asked):
        if "version 2" not in asked.prompt and not asked.turn:
            return calls(READ, follow_up)
        return concludes("It is perfect [C1]. It is bounded [C7].")(asked)

    disputed = [{"passage": "It is perfect", "problem": "C1 is about the count."}]
    project.serve(
        auditors(
            principal_investigator=lead(conclude=conclude),
            mathematician=mathematician,
            epistemic_validator=validator(lambda asked: disputed),
        )
    )
    state = await audit(project, mode="quick")

    assert state.status == "succeeded" and state.tasks["T10"].version == 2
    assert "C1 is about the count." in project.asked("principal-investigator")[-1].prompt
    report = report_of(project, state)
    assert "It is perfect **[disputed: see section 10]**" in report
    assert "| It is perfect | C1 is about the count. |" in report and "let it pass" not in report
    assert [each.severity for _, each in findings(state)] == [70]
    # The follow-up belongs to the first version, and the second still cites it.
    assert "bounded [[C7](#c7)]" in report and "C7 (Follow-up) | It is a bound." in report
    assert "It is a bound." in project.asked("epistemic-validator")[-1].prompt


async def test_a_citation_with_no_space_before_it_is_linked_too(project):
    project.serve(auditors(principal_investigator=lead(conclude=concludes("It tries again[C1]."))))
    assert "It tries again[[C1](#c1)]" in report_of(project, await audit(project, mode="quick"))


def test_a_stored_run_whose_lead_wrote_the_file_keeps_it(script, project, monkeypatch):
    draft = project.write("docs/audit/r/FINAL_REPORT.md", "# The lead's own")
    monkeypatch.chdir(project.root)
    run = {
        "run": {"id": "r"},
        "project": {"path": str(project.root), "test_command": None},
        "gonogo": {"python": sys.executable},
        "params": {"mode": "deep", "corpus": ""},
        "claims": [],
        "tasks": {"T10": {"status": "succeeded", "summary": "Sound.", "output": {"answer": "Yes"}}},
    }
    assert "did not read the report" in script("audit_report").bind(run)["summary"]
    assert draft.read_text() == "# The lead's own"


def test_prose_keeps_its_lists_and_code_and_nothing_active(script):
    prose = (
        "# Big\n- a `<b>` [x](http://a.test) <img src=x>\n  # Sub\n===\n\n[C1]: http://a.test\n\n"
        "  ```py\n  if a < b: # [C1]\n      c\n  ```\n~~~\n```\nnever closed"
    )
    markup = script("markup")
    shown = markup.outside_code(markup.paragraphs(prose), lambda part: part.replace("C1", "C2"))
    page = MarkdownIt("commonmark").render(f"{shown}\n\n## Next")
    assert set(re.findall(r"<(\w+)", page)) == {"p", "ul", "li", "code", "pre", "h2"}
    assert "if a &lt; b: # [C1]\n    c\n" in page and "[C2]: http" in page


@pytest.mark.parametrize(
    ("local", "sent"),
    [
        ("/app/src/a.py:3 in /app. See file:///app/b", "src/a.py:3 in .. See b"),
        ("src/app/a.py, /apple, https://a.test/app/b, /tmp/app.lock", None),
        ("/data/my papers/a.pdf", "my papers/a.pdf"),
        (
            f"{sys.executable} -m x; /opt/env/bin/pytest -q",
            f"{Path(sys.executable).name} -m x; pytest -q",
        ),
        ('File "/opt/env/lib/python3.11/os.py"', 'File "…/lib/python3.11/os.py"'),
        ("/home/someone/notes", "~/notes"),
        ("{tmp}/run1/T6/files/tests/a.py", "tests/a.py"),
    ],
)
def test_a_report_holds_no_local_path(script, monkeypatch, tmp_path, local, sent):
    (copy := tmp_path / "run1/bind/files").mkdir(parents=True)
    monkeypatch.chdir(copy)
    monkeypatch.setenv("HOME", "/home/someone")
    run = {
        "project": {"path": "/app", "test_command": "/opt/env/bin/pytest"},
        "params": {"corpus": "../data/my papers"},
        "gonogo": {"python": sys.executable},
        "run": {"id": "run1"},
    }
    cleaned = script("audit_paths").without_local_paths(local.format(tmp=tmp_path), run)
    assert cleaned == (sent or local)
