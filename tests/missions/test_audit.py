import re
import tomllib
from dataclasses import replace
from decimal import Decimal

import pytest

from gonogo.insight.results import report_path
from gonogo.journal import events as ev
from gonogo.spec.places import BUILTIN
from gonogo.spec.problems import BadInput
from tests.support.project import agent_of, events, statuses, team
from tests.support.provider import Tokens, calls, refusal, submits

TASKS = {
    t["id"]: t for t in tomllib.loads((BUILTIN / "agents/missions/audit.toml").read_text())["task"]
}
HEADINGS = TASKS["T10"]["success_signals"][0]["contains"]
READ = ("read_file", {"path": "retry.py"})
CLAIM = {"text": "It tries 3 times.", "evidence": [{"source": "retry.py", "quote": "TRIES = 3"}]}
TESTS = [{"name": "test_tries", "kind": "unit", "checks": "Three tries.", "today": "passes"}]
PLAN = {
    "commands": ["true"],
    "seed": "7",
    "files": [{"path": f"tests/test_{name}.py", "tests": TESTS} for name in "ab"],
}
ADVICE = {"action": "Cap it", "horizon": "0-2 weeks", "acceptance": "No wait passes 8 seconds"}


def brief_of(asked):
    return asked.prompt.rpartition("# Your brief\n\n")[2]


def works(output, *looks, content="Notes.", **handoff):
    """Reads, then writes its own file and submits."""

    def script(asked):
        if asked.turn == 0:
            return calls(READ, *looks)
        path = re.search(r"You may write only (\S+)", asked.prompt)[1]
        done = {"summary": "Done.", "output": output, "claims": [CLAIM], **handoff}
        write = ("write_file", {"path": path, "content": content})
        return calls(("read_file", {"path": path}), write, ("submit", done))

    return script


def concludes(headings=HEADINGS, text="Sound [C1], and more [C99]."):
    output = {"answer": "Yes.", "recommendations": [ADVICE | {"claims": ["C1"]}]}
    return works(output, content="\n".join([headings[0], text, *headings[1:]]))


def ruling(word, **handoff):
    return submits(output={"answer": "Open.", "test_plan": word}, **handoff)


def lead(review=None, conclude=None):
    hypotheses = [{"id": f"H{n}", "statement": "It holds.", "settled_by": "Try."} for n in (1, 2)]
    jobs = {
        "Frame": works({"answer": "Open.", "hypotheses": hypotheses, "paths": ["retry.py"]}),
        "Review": lambda asked: review or ruling("approved"),
        "Conclude": conclude or concludes(),
    }
    return lambda asked: jobs[brief_of(asked).split()[0]](asked)


def scientist(asked):
    metrics = [{"name": "Tests", "baseline": "0", "target": "2"}]
    if not brief_of(asked).startswith("Write"):
        return works(PLAN | {"metrics": metrics})(asked)
    paths = ("tests/test_a.py", "tests/test_b.py", "tests/test_unplanned.py", "retry.py")
    writes = (("write_file", {"path": path, "content": "pass\n"}) for path in paths)
    return submits(output=PLAN) if asked.turn else calls(READ, *writes)


def pack(to):
    return {"to": to, "files": [], "extracts": [], "implications": f"For {to}.", "next": "Look."}


def auditors(**changed):
    disagreement = {"about": "Jitter", "sides": "A, B", "experiment": "Time 1,000 clients."}
    searches = [{"language": "German", "query": "Wiederholung", "result": "Nothing."}]
    invariant = {"statement": "It stops.", "status": "holds", "test": "Count."}
    scripts = {
        "principal-investigator": lead(),
        "file-researcher": works(
            {"files": [], "packs": [pack("physicist"), pack("eval-scientist")]}
        ),
        "information-analyst": works(
            {"searches": searches, "sources": [], "disagreements": [disagreement]}
        ),
        "open-source-scout": works({"projects": []}),
        "physicist": works(
            {"invariants": [invariant], "at_ten_times": "Nothing."},
            findings=[{"title": "No cap | <img src=x>", "severity": 70}],
        ),
        "mathematician": works(
            {"properties": [{"statement": "x", "status": "open", "basis": "-"}]}
        ),
        "eval-scientist": scientist,
        "epistemic-validator": works({"rulings": [], "disagreements": [], "blind_spots": []}),
        "solution-architect": works(
            {
                "context": "Waits grow.",
                "choice": "Cap them.",
                "rationale": "As the proposed ADR explains, a cap bounds the wait. " * 2,
                "rejected_alternatives": [{"option": "No retries", "why_not": "Calls fail."}],
                "consequences": [],
                "adr": "Cap the waits",
            }
        ),
    }
    return scripts | {name.replace("_", "-"): script for name, script in changed.items()}


@pytest.fixture(autouse=True)
def subject(project):
    project.write("retry.py", "TRIES = 3\n")
    # No scripted agent calls a web tool, and with these rules none could.
    project.settings('permissions.deny = ["web_search", "web_fetch"]')


async def audit(project, approve=("launch",), budget_usd=None, unattended=False, **params):
    options = {"approve": approve, "budget_usd": budget_usd, "unattended": unattended}
    return await project.run("Is it sound?", mission="audit", params=params, **options)


def report_of(project, state):
    report = project.read(report_path(state))
    assert re.findall(r"^#{2,3} .*", report, re.MULTILINE) == HEADINGS
    return report


def ran(state):
    return {name for name, status in statuses(state).items() if status == "succeeded"}


def test_the_graph_lets_research_run_side_by_side_and_validates_last():
    needs = {name: set(task.get("needs", ())) for name, task in TASKS.items()}
    assert needs["T1"] == needs["T2"] == needs["T3"] == needs["T6"] == {"T0"}
    assert needs["T4"] == needs["T5"] == {"T1", "T2"}
    assert needs["T7"] >= {"T3", "T4", "T5", "T6"}
    assert needs["T9"] == {f"T{n}" for n in range(2, 9)}
    assert needs["T10"] >= {f"T{n}" for n in range(10)}
    assert len(HEADINGS) == 12 + 5


@pytest.mark.usefixtures("both_ways")
async def test_a_deep_audit_needs_only_its_launch_approval(project):
    project.commit()
    project.serve(auditors())

    state = await project.decide(await audit(project, approve=()))

    assert state.status == "succeeded" and len(state.gates) == 1
    assert set(TASKS) - ran(state) == {"design", "go"}
    report = report_of(project, state)
    assert "| 0-2 weeks | Cap it | No wait passes 8 seconds | [C1] |" in report
    assert "| Jitter | A, B | Time 1,000 clients. |" in report
    assert "Sound [C1], and more [C99: no such claim]." in report
    assert (
        "No search was reported in English, Chinese, Russian, Japanese, Korean, French." in report
    )
    assert len(list(project.root.glob(f"docs/audit/{state.id}/notes/*.md"))) == 7
    matrix = project.read(f"docs/audit/{state.id}/EVIDENCE_MATRIX.md")
    assert re.findall(r"^\| (C\d+) ", matrix, re.MULTILINE) == list(state.claims)
    # Each specialist's brief has its own pack and no other.
    planning = next(a for a in project.asked("eval-scientist") if brief_of(a).startswith("Plan"))
    assert "For eval-scientist." in planning.prompt and "For physicist." not in planning.prompt
    assert "For physicist." in brief_of(project.asked("physicist")[0])
    # The approved tests, and only those, are on the branch, and only there.
    changed = project.git(
        "-C",
        project.places.scratch(state.id) / "commits",
        "diff",
        "--name-only",
        state.base_commit,
        state.head_commit,
    )
    assert changed.split() == ["tests/test_a.py", "tests/test_b.py"]
    assert not (project.root / "tests").exists() and project.read("retry.py") == "TRIES = 3\n"


async def test_a_quick_audit_leaves_an_earlier_one_alone(project):
    project.serve(auditors())
    first = await audit(project, mode="quick")
    report = report_of(project, first)

    second = await audit(project, mode="quick", axes="safety,cost")

    assert set(TASKS) - ran(second) == {"T2", "T3", "design", "T7", "review", "go", "T8"}
    assert "Quick mode leaves out" in report_of(project, second)
    assert report_path(second) != report_path(first) and report_of(project, first) == report
    assert '"axes": ["safety", "cost"]' in project.asked("physicist")[-1].prompt


@pytest.mark.usefixtures("both_ways")
async def test_build_mode_adds_designs_and_a_no_go_costs_only_the_tests(project):
    project.commit()
    project.serve(auditors())
    state = await audit(project, mode="build", gate="true")
    assert state.pending_gates[0].opened.task == "go" and statuses(state)["T8"] == "pending"

    state = await project.decide(state, go=False, note="Not now")

    assert state.status == "succeeded" and state.base_commit is None
    report = report_of(project, state)
    assert re.search(r"No tests were written \(T8\): the plan got a no-go .*Not now", report)
    assert "(DESIGN_PROPOSALS.md)" in report
    assert project.read(f"docs/audit/{state.id}/DESIGN_PROPOSALS.md")


async def test_the_lead_can_have_a_plan_revised_once_and_then_reject_it(project):
    objection = ruling("rejected", findings=[{"title": "It cannot fail.", "severity": 95}])
    investigator = lead(review=objection)

    def gives_way(asked):
        return (
            ruling("rejected")
            if "Only version 1" in "".join(asked.results)
            else investigator(asked)
        )

    project.commit()
    project.serve(auditors(principal_investigator=gives_way))
    state = await audit(project)

    assert (
        state.status == "succeeded" and state.tasks["T7"].version == 2 and not state.pending_gates
    )
    assert "the lead rejected the plan" in report_of(project, state) and state.base_commit is None


@pytest.mark.usefixtures("both_ways")
async def test_with_no_repository_no_web_and_a_failed_researcher_the_gaps_are_named(project):
    project.serve(auditors(file_researcher=refusal(), mathematician=refusal()))

    state = await project.run("Is it sound?", mission="audit", allow=("shell",))
    state = await project.decide(state, go=False)

    assert state.status == "succeeded" and not project.asked("information-analyst")
    report = report_of(project, state)
    assert "The web was not granted" in report
    assert "Corpus (T1) did not finish" in report and "Mathematics (T5) did not finish" in report
    assert re.search(r"New tests \(T8\) did not finish: .*git", report)
    assert "These tests were planned, and not written." in report


async def test_a_corpus_outside_the_project_is_read_and_no_paper_is_lost(project, tmp_path):
    corpus = tmp_path / "my papers"
    good, broken, _ = (
        project.write(corpus / name, text)
        for name, text in [
            ("a.md", "Cap the wait.\n"),
            ("b.pdf", "%PDF-1.4 cut"),
            ("old/c.md", "x"),
        ]
    )
    quoted = {"text": "Cap it.", "evidence": [{"source": str(good), "quote": "Cap the wait."}]}

    def researcher(asked):
        files = [
            {"path": str(good), "status": "read", "note": "Advice."},
            {"path": str(broken), "status": "unreadable", "note": "".join(asked.results[2:3])},
        ]
        looks = (("read_file", {"path": str(path)}) for path in (good, broken))
        return works({"files": files, "packs": []}, *looks, claims=[quoted])(asked)

    project.serve(auditors(file_researcher=researcher))
    state = await audit(project, mode="quick", corpus="../my papers")

    assert [claim.verdict for claim in state.tasks["T1"].claims] == ["verified"]
    report = report_of(project, state)
    assert f"Corpus files unreadable: `{broken}`." in report and "it is damaged" in report
    assert f"Corpus files not examined: `{corpus}/old/c.md`." in report


async def test_a_mistyped_corpus_stops_the_audit_before_any_call(project):
    provider = project.serve(auditors())
    with pytest.raises(BadInput, match="papres, which does not exist"):
        await audit(project, corpus="papres")
    project.write("paper.txt", "")
    state = await audit(project, corpus="paper.txt")
    assert state.status == "failed" and "paper.txt is not a folder" in state.reason
    assert not provider.requests


async def test_claims_that_do_not_stand_are_flagged_wherever_the_report_cites_them(project):
    def physicist(asked):
        notes = re.search(r"You may write only (\S+)", asked.prompt)[1]
        own = {"text": "I said so.", "evidence": [{"source": notes, "quote": "Notes."}]}
        built = {"text": "It follows.", "evidence": [{"source": "C1"}]}
        invented = CLAIM | {"evidence": [{"source": "retry.py", "quote": "TRIES = 9"}]}
        output = {
            "invariants": [{"statement": "x", "status": "holds", "test": "y"}],
            "at_ten_times": "z",
        }
        if asked.turn == 0:
            return calls(READ, ("write_file", {"path": notes, "content": "Notes."}))
        handoff = {"summary": "Done.", "output": output, "claims": [CLAIM, invented, own, built]}
        return calls(("read_file", {"path": notes}), ("submit", handoff))

    rulings = [{"claim": "C1", "ruling": "refuted", "reason": "A caller overrides it."}]
    every_claim = ", ".join(f"C{n}" for n in range(1, 10))
    project.serve(
        auditors(
            physicist=physicist,
            epistemic_validator=works({"rulings": rulings, "disagreements": [], "blind_spots": []}),
            principal_investigator=lead(conclude=concludes(text=f"See [{every_claim}].")),
        )
    )
    state = await audit(project, mode="quick")

    true, invented, own, built = (claim.id for claim in state.tasks["T4"].claims)
    cited = re.search(r"See \[(.*)\]", report_of(project, state))[1].split(", ")
    assert {"C1: refuted", true, f"{invented}: unverified", f"{own}: unsupported"} <= set(cited)
    assert f"{built}: unsupported" in cited


async def test_the_lead_may_delegate_a_follow_up_and_its_claims_reach_the_matrix(project):
    follow_up = ("delegate", {"agent": "mathematician", "brief": "Follow up: is 3 a bound?"})
    properties = {"properties": [{"statement": "x", "status": "open", "basis": "-"}]}

    def mathematician(asked):
        if asked.turn and brief_of(asked).startswith("Follow up"):
            return submits(output=properties, claims=[CLAIM])
        return works(properties)(asked)

    def conclude(asked):
        return concludes()(asked) if asked.turn else calls(READ, follow_up)

    project.serve(
        auditors(principal_investigator=lead(conclude=conclude), mathematician=mathematician)
    )
    state = await audit(project, mode="quick")
    assert state.status == "succeeded" and "(T10/mathematician-1)" in report_of(project, state)


async def test_a_report_that_lacks_a_section_is_refused_and_a_resume_mends_it(project):
    lacking = concludes([each for each in HEADINGS if "Calibration" not in each])
    provider = project.serve(auditors(principal_investigator=lead(conclude=lacking)))
    state = await audit(project, mode="quick")

    assert "## 9. Calibration" in events(state, ev.HandoffRefused, "T10")[0].reason
    assert state.status == "failed"
    report = project.read(report_path(state))
    assert "The lead did not finish the report." in report and "No cap \\| \\<img src=x>" in report

    provider.script = team(auditors())
    state = await project.drive(state.id, retry=True)
    assert state.status == "succeeded" and "did not finish" not in report_of(project, state)


def at_frontier_prices(project, script):
    """The shipped Anthropic family's prices, in dollars for a million tokens in and out."""
    project.serve(script)
    registry = project.read(project.home / "registry.toml")
    for tier, prices in {
        "deepest": (10, 40),
        "balanced": (2.5, 10),
        "fastest": (0.125, 0.5),
    }.items():
        pattern = rf'(?s)("test-{tier}"\].*?input_usd_per_mtok = )\S+(.*?output_usd_per_mtok = )\S+'
        registry = re.sub(pattern, r"\g<1>{}\g<2>{}".format(*prices), registry, count=1)
    project.write(project.home / "registry.toml", registry)


@pytest.mark.usefixtures("both_ways")
async def test_five_dollars_end_in_the_leads_report_though_a_specialist_never_stops(project):
    usual = team(auditors())

    def script(asked):
        endless = calls(("grep", {"pattern": f"x{asked.turn}"}))
        reply = endless if agent_of(asked) == "physicist" else usual(asked)
        return replace(
            reply, tokens=Tokens(input=5_000, output=min(4_000, asked.max_output_tokens))
        )

    project.commit()
    at_frontier_prices(project, script)
    state = await audit(project, budget_usd=5)
    assert state.pending_gates[0].opened.no_go_label == "Wrap up with what exists"
    assert "within 4 turns" in project.asked("physicist")[0].prompt

    state = await project.decide(state, go=False)

    assert ran(state) >= {"T5", "T9", "T10", "bind"} and 3 < state.spent_usd <= 5
    assert "First principles (T4) did not finish: the run was wrapped up" in report_of(
        project, state
    )


async def test_a_budget_too_short_for_any_call_still_leaves_a_report_of_its_gaps(project):
    provider = project.serve(auditors())
    state = await audit(project, budget_usd=Decimal("0.001"), unattended=True)

    assert state.status == "failed" and not provider.requests
    report = report_of(project, state)
    assert "Framing (T0) did not finish" in report and "The lead did not finish" in report
