"""Writes the evidence matrix, and completes the lead's report, or stands in for it."""

import re
from pathlib import Path

from audit_tables import WORK, Audit
from handoffs import Json
from markup import blocks, bullets, text, titled

HEADINGS = (
    "## 1. Executive Summary",
    "## 2. What We Audited",
    "## 3. Credibility Assessment",
    "## 4. Literature & Prior Art Review",
    "## 5. Gap Analysis & Failure Modes",
    "## 6. Test Strategy & New Test Suite Plan",
    "## 7. Metrics, Baselines, Targets",
    "## 8. Improvement Roadmap",
    "## 9. Calibration & Validation Plan",
    "## 10. Epistemic Validator Report",
    "## 11. Reflection Report",
    "## 12. Appendices",
    "### A) Evidence Matrix",
    "### B) Paper Notes",
    "### C) Scenario Catalog",
    "### D) Test Harness Details",
    "### E) Local Corpus Summary",
)
# Marked, so that a resumed run replaces them.
OPENING, CLOSING = "<!-- generated -->", "<!-- end of generated -->"
NO_LEAD = (
    "The lead did not finish the report. This one was put together from the specialists' "
    "handoffs, and nobody has weighed them against each other."
)


def matrix(run: Json) -> Json:
    audit = Audit(run)
    _write_matrix(audit)
    return {"summary": blocks(audit.tally(), titled("The audit's gaps:", bullets(audit.gaps())))}


def bind(run: Json) -> Json:
    audit = Audit(run)
    # The lead's delegates may have added claims.
    _write_matrix(audit)
    path, lead = Path(audit.folder, "FINAL_REPORT.md"), audit.task("T10")
    is_led = lead["status"] == "succeeded"
    title = f"# Audit: {text(run['request']) or 'the project'}"
    draft = path.read_text(encoding="utf-8", errors="replace") if path.exists() else title
    draft = re.sub(f"{OPENING}.*?{CLOSING}", "", draft, flags=re.DOTALL)
    additions = _additions(audit) if is_led else _stand_ins(audit) | _additions(audit)
    path.write_text(_with_flags(_filled(draft, additions), audit), encoding="utf-8")
    summary = blocks(
        _with_flags(lead["summary"], audit) if is_led else NO_LEAD,
        audit.tally(),
        titled("**Gaps**", bullets(audit.gaps())),
    )
    return {"summary": summary} if is_led else {"summary": NO_LEAD, "status": "partial"}


def _write_matrix(audit: Audit) -> None:
    Path(audit.folder).mkdir(parents=True, exist_ok=True)
    content = f"# Evidence matrix\n\n{audit.matrix()}\n"
    Path(audit.folder, "EVIDENCE_MATRIX.md").write_text(content, encoding="utf-8")


def _additions(audit: Audit) -> dict[str, str]:
    """By the number or letter of the heading."""
    folder = Path(audit.folder)
    notes = sorted(path.relative_to(folder) for path in folder.glob("notes/*.md"))
    links = ", ".join(f"[{path.stem}]({path})" for path in notes)
    has_designs = (folder / "DESIGN_PROPOSALS.md").exists()
    return {
        "2": titled("**Gaps in this audit**", bullets(audit.gaps())),
        "7": audit.metrics(),
        "8": blocks(
            audit.roadmap(), "See the [design proposals](DESIGN_PROPOSALS.md)." * has_designs
        ),
        "10": audit.validation(),
        "12": links and f"The specialists' notes: {links}.",
        "A": audit.matrix(),
        "B": blocks(
            audit.table("T2.sources", "source", "so_what"),
            audit.table("T3.projects", "name", "source", "licence", "approach", "lesson"),
            audit.table("T2.searches", "language", "query", "result"),
        ),
        "C": audit.scenarios(),
        "D": audit.harness(),
        "E": audit.corpus(),
    }


def _stand_ins(audit: Audit) -> dict[str, str]:
    def said(*names: str) -> str:
        summaries = ((name, text(audit.task(name)["summary"])) for name in names)
        return bullets(f"{WORK[name]} ({name}): {each}" for name, each in summaries if each)

    return {
        "1": blocks(f"**{NO_LEAD}**", said("T0", "T4", "T5", "T6", "design")),
        "3": blocks(audit.tally(), said("T9")),
        "4": said("T1", "T2", "T3"),
        "5": audit.findings(),
        "6": said("T7", "review", "T8"),
    }


def _filled(draft: str, additions: dict[str, str]) -> str:
    """Each addition goes at the end of its section. A missing heading is added."""
    starts, position = [], 0
    for heading in HEADINGS:
        if heading not in draft[position:]:
            draft += f"\n\n{heading}\n"
        position = draft.index(heading, position)
        starts.append(draft.rfind("\n", 0, position) + 1)
    parts = [draft[: starts[0]].strip()]
    for heading, start, end in zip(HEADINGS, starts, [*starts[1:], len(draft)], strict=True):
        section, key = draft[start:end].strip(), heading.split()[1][:-1]
        is_bare = "\n" not in section and key != "12"
        added = additions.get(key) or "This audit has nothing for this section." * is_bare
        parts += [section, added and f"{OPENING}\n\n{added}\n\n{CLOSING}"]
    return blocks(*parts) + "\n"


def _with_flags(report: str, audit: Audit) -> str:
    """A citation of a claim that does not stand says so, wherever it is."""
    standings = {claim["id"]: audit.standing(claim) for claim in audit.claims}

    def flagged(citation: re.Match[str]) -> str:
        cited = ((n, standings.get(n, "no such claim")) for n in re.findall(r"C\d+", citation[0]))
        return f"[{', '.join(n if how == 'verified' else f'{n}: {how}' for n, how in cited)}]"

    return re.sub(r"(?<!\w)\[C\d+(?:, ?C\d+)*\]", flagged, report)
