"""`submit`: an agent's handoff, checked before it is accepted."""

import json
import re
from contextlib import suppress
from functools import cache

from pydantic import ValidationError

from gonogo.engine.checks import evidence
from gonogo.engine.checks.locations import located
from gonogo.engine.checks.signals import failures, signals_of
from gonogo.engine.host.task_host import TaskHost
from gonogo.journal import events as ev
from gonogo.journal.messages import ToolCall, ToolSchema
from gonogo.spec.agent.shapes import mismatches
from gonogo.spec.base import Json
from gonogo.spec.config.rules import CHANGING_TOOLS
from gonogo.spec.expressions import paths_read
from gonogo.spec.handoff import CheckedClaim, Handoff
from gonogo.spec.parse.source import explain
from gonogo.tools.base import Outcome
from gonogo.tools.schemas import with_items

SUBMIT = "submit"
MAX_CITED_BYTES = 2**22
UNREAD_MESSAGE = "Not taken yet: the user has sent you a message. Heed it, then `submit` again."

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}


def _choice(*options: str) -> Json:
    return {"type": "string", "enum": list(options)}


def _list_of(required: list[str], **properties: Json) -> Json:
    return {
        "type": "array",
        "items": {"type": "object", "properties": properties, "required": required},
    }


_FINDING: Json = {
    "title": _TEXT,
    "detail": _TEXT,
    "severity": {"type": "integer", "description": "0-100; above 90 is critical and blocks"},
    "path": _TEXT | {"description": "With line, where it is in the project, if in one place"},
    "line": {"type": "integer"},
}
_QUOTE = _TEXT | {"description": "That one line, copied exactly; this is looked up"}
_QUOTING_FINDINGS = _list_of(["title", "severity"], **_FINDING, quote=_QUOTE)
_FIELDS: Json = {
    "summary": _TEXT | {"description": "The result itself, for a reader who saw none of your work"},
    "status": _choice("done", "partial", "blocked")
    | {"description": "Unless done, output may be {}"},
    "findings": _list_of(["title", "severity"], **_FINDING),
    "claims": _list_of(
        ["text"],
        text=_TEXT,
        evidence=_list_of(
            ["source"],
            source=_TEXT
            | {"description": "A path, URL or command (its first line) that you used; a claim id"},
            quote=_TEXT | {"description": "Copied exactly from it; this is looked up"},
        ),
        confidence=_choice("high", "medium", "low", "uncertain"),
        assumptions=_TEXTS,
        verify_by=_TEXT,
        remember={
            "type": "boolean",
            "description": "Keep for later runs: a lasting fact, quoted only from project files",
        },
    ),
    "evidence_strength": _choice("strong", "medium", "weak"),
    "needs": _TEXTS,
    "open_questions": _TEXTS,
    "next_owner": _TEXT,
    "stop_condition": _TEXT,
}


def output_schema(host: TaskHost) -> Json | None:
    """The task's own. Whoever takes it over must hand back the same shape."""
    return host.spec.agents[host.task.spec.agent or ""].output


def submit_schema(host: TaskHost) -> ToolSchema:
    parameters: Json = {"type": "object", "properties": _FIELDS, "required": ["summary"]}
    output = output_schema(host)
    # A contract may declare no output, and still have signals that look into it.
    read = (path for each in signals_of(host) if each.expr for path in paths_read(each.expr))
    if not output and (names := sorted({p[1] for p in read if p[0] == "output" and p[1:]})):
        about = f"With the fields that are checked: {', '.join(names)}"
        parameters["properties"] = _FIELDS | {"output": {"type": "object", "description": about}}
    if output:
        output = with_items(output)
        # References start from the root of the whole schema.
        hoisted = {key: output[key] for key in ("$defs", "definitions") if key in output}
        inner = {key: value for key, value in output.items() if key not in (*hoisted, "$schema")}
        properties = {"summary": _FIELDS["summary"], "output": inner} | _FIELDS
        parameters |= hoisted | {"properties": properties, "required": ["summary", "output"]}
    if host.state.change:
        parameters["properties"] = parameters["properties"] | {"findings": _QUOTING_FINDINGS}
    about = "End your task by handing over its result. In a turn with other calls, it runs last."
    return ToolSchema(SUBMIT, about, parameters)


async def submit(host: TaskHost, call: ToolCall) -> None:
    task = host.task

    def refuse(problems: list[tuple[str, str]]) -> None:
        texts = [host.refuse(SUBMIT, call.arguments, *problem).text for problem in problems]
        host.answer(
            call, Outcome.error("\n".join([*texts, "Mend this, then call `submit` again."]))
        )

    if task.handoff:
        return host.answer(call, Outcome.error("You have already submitted."))
    handoff = _parse(host, call.arguments)
    if isinstance(handoff, str):
        return refuse([("handoff", handoff)])
    if "limit" in task.attempt.tally.told_at and handoff.status == "done":
        handoff = handoff.model_copy(update={"status": "partial"})
    if handoff.status == "done" and (problems := await failed_checks(host, handoff)):
        rules, reasons = zip(*problems, strict=True)
        host.record(ev.HandoffRefused(task.id, ", ".join(rules), " ".join(reasons)))
        return refuse(problems)
    handoff, _ = await located(host.state, handoff, host.examined_text)
    if task.inbox:
        return host.answer(call, Outcome.error(UNREAD_MESSAGE))
    host.answer(call, Outcome("Accepted."))
    # Checked again now, since other tasks may have taken claim ids in the meantime.
    return host.hand_over(handoff, _checked_claims(host, handoff))


def _checked_claims(host: TaskHost, handoff: Handoff) -> tuple[CheckedClaim, ...]:
    def text_of(path: str) -> str:
        with suppress(OSError):
            file = host.workspace.locate(path)
            if file.relative and file.real.is_file() and file.real.stat().st_size < MAX_CITED_BYTES:
                return file.real.read_text("utf-8", errors="replace")
        return ""

    return evidence.check_claims(host.state, host.task, handoff.claims, cache(text_of))


def _parse(host: TaskHost, arguments: str) -> Handoff | str:
    try:
        given = json.loads(arguments, parse_constant=str)
        handoff = Handoff.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        return " ".join(explain(each, Handoff) for each in error.errors()[:5])
    except (ValueError, AttributeError, RecursionError):
        return "The arguments are not a JSON object."
    if not handoff.summary.strip():
        return '"summary" is empty.'
    schema = output_schema(host)
    is_final = handoff.status == "done" and "limit" not in host.task.attempt.tally.told_at
    if schema and is_final and (faults := mismatches(handoff.output, schema, "output")):
        return '"output" is missing.' if handoff.output is None else "; ".join(faults)
    return handoff


async def failed_checks(host: TaskHost, handoff: Handoff) -> list[tuple[str, str]]:
    """Each rule that a finished handoff breaks, with the reason."""
    state, task = host.state, host.task
    if refusal := await host.settle_changes():
        return [("changes", refusal)]
    signals = signals_of(host)
    claims = _checked_claims(host, handoff) if signals else ()
    problems = await failures(host, signals, handoff, claims)
    if not problems and (missing := _never_written(host)):
        problems.append(("writes", f"You changed no file, and {missing} does not exist. Write it."))
    _, misplaced = await located(state, handoff, host.examined_text)
    problems += [("place", fault) for fault in misplaced]
    # A signal's command may just have run the tests.
    claims = _checked_claims(host, handoff) if host.agent.evidence == "required" else ()
    unverified = [f'"{c.claim.text:.80}": {c.reason}.' for c in claims if c.verdict == "unverified"]
    if unverified:
        advice = 'Quote what you read exactly, or drop the evidence and say confidence "uncertain".'
        problems.append(("evidence", " ".join([*unverified, advice])))
    says_green = evidence.edited_code(task) and evidence.says_tests_pass(handoff.summary)
    if says_green and not evidence.saw_tests_pass(state, task, handoff.summary):
        reason = (
            "You say that tests pass, but no test command exited 0 after your last edit, or one "
            "that failed was not run again. "
            f"{evidence.WHAT_RUNS_TESTS}. Run them, or say that you did not."
        )
        problems.append(("tests-pass", reason))
    return problems


def _never_written(host: TaskHost) -> str | None:
    """A file that the mission named for this task, where the task wrote nothing at all."""
    named = [path for path in host.task.writes or () if re.fullmatch(r"[^*?{]+\.\w+", path)]
    if not named or host.state.written_by(host.task) or not host.guard.offered(CHANGING_TOOLS):
        return None
    return next((path for path in named if not (host.workspace.root / path).exists()), None)
