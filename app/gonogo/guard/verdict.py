"""What the guard answers."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Allowed:
    pass


@dataclass(frozen=True, slots=True)
class Denied:
    rule: str
    """A deny rule as it was written, or the name of a layer or check."""
    reason: str
    outside_writes: str | None = None
    """The path, when `writes` is the only obstacle."""


@dataclass(frozen=True, slots=True)
class Asks:
    reason: str
    rules: tuple[str, ...] = ()
    """Allow rules that would make this call pass; empty when none can."""


Verdict = Allowed | Denied | Asks


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    questions: list[Asks] = []
    for verdict in verdicts:
        if isinstance(verdict, Denied):
            return verdict
        if isinstance(verdict, Asks):
            questions.append(verdict)
    if not questions:
        return Allowed()
    reasons = dict.fromkeys(question.reason for question in questions)
    rules = dict.fromkeys(rule for question in questions for rule in question.rules)
    can_pass = all(question.rules for question in questions)
    return Asks(" ".join(reasons), tuple(rules) if can_pass else ())
