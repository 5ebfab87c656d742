"""What a task hands to those that need it."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field

from gonogo.spec.base import Frozen, Shallow, Strings

CRITICAL_ABOVE = 90
FOLDED_BELOW = 25


class Finding(Frozen):
    title: str
    detail: str = ""
    severity: int = Field(ge=0, le=100)
    path: str = ""
    line: int | None = None
    """Of the file as the agent saw it."""
    quote: str = ""
    """That line's text. In a run that examines a change, the engine has found it there."""

    @property
    def is_critical(self) -> bool:
        return self.severity > CRITICAL_ABOVE

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


CLAIM_ID = re.compile(r"\bC\d+\b")


class Evidence(Frozen):
    source: str
    """A path, a URL, a command as it was run, or the id of a checked claim."""
    quote: str = ""


class Claim(Frozen):
    text: str
    evidence: tuple[Evidence, ...] = ()
    confidence: Literal["high", "medium", "low", "uncertain"] | None = None
    assumptions: Strings = ()
    verify_by: str = ""
    remember: bool = False


class Handoff(Frozen):
    summary: str
    output: Annotated[Any, Shallow] = None
    status: Literal["done", "partial", "blocked"] = "done"
    findings: tuple[Finding, ...] = ()
    claims: tuple[Claim, ...] = ()
    evidence_strength: Literal["strong", "medium", "weak"] | None = None
    needs: Strings = ()
    open_questions: Strings = ()
    next_owner: str = ""
    stop_condition: str = ""


class CheckedClaim(Frozen):
    id: str
    task: str
    claim: Claim
    verdict: Literal["verified", "unverified", "uncertain"]
    reason: str = ""
    found_in: tuple[tuple[str, int], ...] = ()
    """The tool results that hold the quotes: a task id, and a position in its transcript."""

    def detached(self) -> "CheckedClaim":
        """For another run. The tool results behind it stay with this one."""
        return self.model_copy(update={"found_in": ()})
