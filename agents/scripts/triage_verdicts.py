"""Gives each failure exactly one entry, whatever the models left out, repeated or made up."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from handoffs import Json, counted, listed, rows
from triage_batches import Case, batches_of, described

CATEGORIES = ("product-bug", "stale-test", "harness-defect", "needs-owner")
RECOMMENDATIONS = ("fix", "skip", "escalate")
_VERDICT_FIELDS = ("cause", "category", "recommendation", "action", "file", "evidence")


@dataclass
class Entry:
    batch: str
    failures: list[Json]
    verdict: Json = field(default_factory=dict)
    """Empty if no classifier gave one."""
    ruling: Json = field(default_factory=dict)
    """Empty if no skeptic gave one."""
    gap: str = ""
    """Why one of them is missing."""

    @property
    def standing(self) -> str:
        if not self.verdict:
            return "unclassified"
        if not self.ruling:
            return "unchecked"
        return self.verdict["recommendation"] if self.is_upheld else "disputed"

    @property
    def is_upheld(self) -> bool:
        return self.ruling.get("ruling") == "upheld"


def entries_of(run: Json) -> list[Entry]:
    entries = [
        entry
        for name, cases in batches_of(run).items()
        for entry in _classified(name, cases, _item(run, "classify", name))
    ]
    for number, entry in enumerate((each for each in entries if each.verdict), start=1):
        entry.verdict["id"] = f"V{number}"
        skeptic = _item(run, "challenge", entry.batch)
        rulings = [row for row in rows(skeptic, "rulings") if row.get("id") == f"V{number}"]
        # Of two rulings on one verdict, the doubt counts.
        entry.ruling = min(rulings, key=lambda row: row.get("ruling") == "upheld", default={})
        entry.gap = "" if entry.ruling else _gap("skeptic", skeptic)
    return entries


def _item(run: Json, task: str, batch: str) -> Json:
    whole = run["tasks"].get(task, {})
    items = (each for each in listed(whole.get("output")) if each["item"]["id"] == batch)
    item: Json = next(items, {"reason": whole.get("reason")})
    return item


def _gap(role: str, task: Json) -> str:
    reason = task.get("reason")
    return f"The {role} did not finish: {reason}" if reason else f"The {role} left this out."


def _classified(batch: str, cases: list[Case], classifier: Json) -> Iterator[Entry]:
    entries, named = [], dict[str, Entry]()
    for row in rows(classifier, "verdicts"):
        if row.get("category") in CATEGORIES and row.get("recommendation") in RECOMMENDATIONS:
            entries.append(
                Entry(batch, [], {key: str(row.get(key, "")) for key in _VERDICT_FIELDS})
            )
            for name in listed(row.get("tests")):
                named.setdefault(str(name), entries[-1])
    for case in cases:
        entries.append(left := Entry(batch, [], gap=_gap("classifier", classifier)))
        for failure in case.failures:
            named.get(failure["test"], named.get(case.id, left)).failures.append(failure)
    return (entry for entry in entries if entry.failures)


def docket(run: Json) -> Json:
    batches: dict[str, list[Json]] = {}
    for entry in entries_of(run):
        if entry.verdict:
            batches.setdefault(entry.batch, []).append(entry.verdict | described(entry.failures))
    items = [
        {"id": name, "title": counted(len(verdicts), "verdict"), "verdicts": verdicts}
        for name, verdicts in batches.items()
    ]
    summary = f"{counted(sum(map(len, batches.values())), 'verdict')} to challenge."
    return {"summary": summary, "output": {"batches": items}}


def tally(run: Json) -> Json:
    judged = [entry for entry in entries_of(run) if entry.verdict]
    upheld = [each.verdict | {"count": len(each.failures)} for each in judged if each.is_upheld]
    summary = f"{len(upheld)} of {counted(len(judged), 'verdict')} survived a skeptic."
    return {"summary": summary, "output": {"upheld": upheld}}
