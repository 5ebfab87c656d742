"""Writes the evidence matrix and the report. Of the report, the lead gives only the prose."""

from pathlib import Path

import audit_tables as tables
from audit_evidence import matrix_of, with_citations
from audit_paths import without_local_paths
from audit_record import WORK, Audit
from handoffs import Json, counted
from markup import blocks, bullets, paragraphs, text, titled

NO_LEAD = (
    "The lead did not finish the report. This one was put together from the specialists' "
    "handoffs, and nobody has weighed them against each other."
)
NOTHING = "This audit has nothing for this section."
APPENDICES = "## 12. Appendices"
CRITICAL = 95


def matrix(run: Json) -> Json:
    audit = Audit(run)
    _write_matrix(audit)
    standings = {name: audit.standing(name) for name in audit.claims}
    shown = ("id", "severity", "title", "detail", "path", "line")
    output = {
        "findings": [{key: each[key] for key in shown} for each in audit.findings()],
        "claims_that_do_not_stand": {n: how for n, how in standings.items() if how != "verified"},
    }
    summary = blocks(audit.tally(), titled("Not covered:", bullets(audit.gaps())))
    return {"summary": summary, "output": output}


def corrections(run: Json) -> Json:
    """As critical findings, which send the report back to the lead."""
    findings = [
        {"title": str(row.get("passage")), "detail": str(row.get("problem")), "severity": CRITICAL}
        for row in Audit(run).rows("T11.corrections")
    ]
    summary = f"The validator disputes {counted(len(findings), 'passage')} of the report."
    return {"summary": summary, "findings": findings}


def bind(run: Json) -> Json:
    audit = Audit(run)
    # The lead and its delegates may have added claims.
    evidence = _write_matrix(audit)
    if audit.is_led and not audit.prose:
        # A stored run whose mission had the lead write the file. That draft must not be lost.
        return {"summary": blocks(audit.task("T10")["summary"], _validators_word(audit))}
    title = text(audit.prose.get("title") or f"Audit of {Path(run['project']['path']).name}")
    sections = (
        blocks(head, body or NOTHING * (head != APPENDICES))
        for head, body in _sections(audit, evidence).items()
    )
    report = blocks(f"# {title}", tables.particulars(audit), _how_checked(audit), *sections)
    _write(audit, "FINAL_REPORT.md", report)
    if not audit.is_led:
        return {"summary": NO_LEAD, "status": "partial"}
    summary = blocks(
        with_citations(tables.said(audit, audit.task("T10")["summary"]), audit, as_links=False),
        f"{audit.tally()} {_validators_word(audit)}",
        titled("**Not covered**", bullets(audit.gaps())),
    )
    return {"summary": summary}


def _write_matrix(audit: Audit) -> str:
    evidence = matrix_of(audit)
    _write(audit, "EVIDENCE_MATRIX.md", f"# Evidence matrix\n\n{evidence}")
    return evidence


def _write(audit: Audit, name: str, content: str) -> None:
    Path(audit.folder).mkdir(parents=True, exist_ok=True)
    content = without_local_paths(with_citations(content, audit), audit.run)
    Path(audit.folder, name).write_text(f"{content}\n", encoding="utf-8")


def _how_checked(audit: Audit) -> str:
    if not audit.is_led:
        return f"**{NO_LEAD}**"
    return (
        "Each citation links to a claim and its evidence in appendix A. A program looked up the "
        f"quotations. {_validators_word(audit)}"
    )


def _validators_word(audit: Audit) -> str:
    if disputed := len(audit.rows("T11.corrections")):
        return f"**The validator disputes {counted(disputed, 'passage')}: see section 10.**"
    if not audit.has_finished("T11"):
        return "**The validator did not read the report's prose against the claims.**"
    return "A second agent, the validator, read the prose against the claims and let it pass."


def _sections(audit: Audit, evidence: str) -> dict[str, str]:
    def prose(name: str, *stand_ins: str) -> str:
        if not audit.is_led:
            summaries = ((WORK[each], text(audit.task(each)["summary"])) for each in stand_ins)
            return bullets(f"{work}: {summary}" for work, summary in summaries if summary)
        words = audit.task("T10")["summary"] if name == "summary" else audit.prose.get(name)
        return paragraphs(tables.said(audit, words))

    folder = Path(audit.folder)
    notes = ", ".join(f"[{p.stem}](notes/{p.name})" for p in sorted(folder.glob("notes/*.md")))
    has_designs = (folder / "DESIGN_PROPOSALS.md").exists()
    summary = prose("summary", "T0", "T4", "T5", "T6", "design")
    return {
        "## 1. Executive Summary": blocks(summary, tables.ranking(audit)),
        "## 2. What We Audited": blocks(prose("scope"), tables.scope(audit)),
        "## 3. Credibility Assessment": blocks(
            prose("credibility", "T9"), tables.credibility(audit)
        ),
        "## 4. Literature & Prior Art Review": prose("prior_art", "T1", "T2", "T3"),
        "## 5. Gap Analysis & Failure Modes": tables.findings(audit) or "No finding stands.",
        "## 6. Test Strategy & New Test Suite Plan": prose("tests", "T7", "review", "T8"),
        "## 7. Metrics, Baselines, Targets": tables.metrics(audit),
        "## 8. Improvement Roadmap": blocks(
            tables.roadmap(audit), "See the [design proposals](DESIGN_PROPOSALS.md)." * has_designs
        ),
        "## 9. Calibration & Validation Plan": prose("calibration"),
        "## 10. Epistemic Validator Report": tables.validation(audit),
        "## 11. Reflection Report": prose("reflection"),
        APPENDICES: notes and f"The agents' working notes, which are unchecked: {notes}.",
        "### A) Evidence Matrix": evidence,
        "### B) Paper Notes": tables.papers(audit),
        "### C) Scenario Catalog": tables.scenarios(audit),
        "### D) Test Harness Details": tables.harness(audit),
        "### E) Local Corpus Summary": tables.corpus(audit),
    }
