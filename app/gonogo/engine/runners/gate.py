"""A task that is a person's decision."""

import difflib
from decimal import Decimal

from pydantic import TypeAdapter, ValidationError

from gonogo.engine.gates.gates import Ask
from gonogo.engine.files.run_branch import Isolation
from gonogo.engine.run import Run, TaskFailed
from gonogo.engine.scope import Scope, sources_of
from gonogo.engine.files.writing import patch
from gonogo.insight.results import handoff_markdown
from gonogo.journal import events as ev
from gonogo.journal.state import TaskState
from gonogo.journal.transitions import stopping_after
from gonogo.spec.base import Usd, dollars
from gonogo.spec.expressions import evaluate
from gonogo.spec.handoff import Handoff
from gonogo.spec.mission.graph import upstream


async def work_as_gate(live: Run, isolation: Isolation, task: TaskState) -> None:
    """Ends with a handoff on record: done for a go, and blocked for a no-go that sends back."""
    if task.handoff:
        return None
    ask = await _ask(live, isolation, task)
    while True:
        gate = live.gates.open(ask)
        if _is_approved_in_advance(live, task):
            live.gates.answer(gate, go=True, by="--approve")
        decision = await live.gates.decision(gate)
        shown, ask = ask, await _ask(live, isolation, task)
        if decision and ask == shown:
            break
    note = f": {decision.note}" if decision.note else ""
    output = {"go": decision.go, "by": decision.by, "note": decision.note}
    if not decision.go:
        if decision.choice == ev.STOP:
            live.emit(*stopping_after(live.state, task, f"stopped by {decision.by}"))
        if decision.choice == ev.STOP or not task.spec.send_back:
            raise TaskFailed(f"no-go by {decision.by}{note}")
        handoff = Handoff(summary=f"No-go by {decision.by}{note}", output=output, status="blocked")
        return live.emit(ev.HandoffAccepted(task.id, handoff))
    if task.spec.apply:
        await isolation.apply(task)
    if (ceiling_usd := _ceiling_usd(live, task)) is not None:
        live.emit(ev.CeilingSet(task.id, ceiling_usd))
    versions = ", ".join(f"{each.id} v{each.version}" for each in _shown_tasks(live, task))
    summary = f"Approved by {decision.by}{f' ({versions})' if versions else ''}{note}"
    return live.emit(ev.HandoffAccepted(task.id, Handoff(summary=summary, output=output)))


def _is_approved_in_advance(live: Run, task: TaskState) -> bool:
    state = live.state
    if task.id not in state.spec.launch.approve or state.wrapping_up:
        return False
    openings = sum(isinstance(record.event, ev.GateOpened) for record in task.transcript)
    before = [state.tasks[name].handoff for name in upstream(state.mission_needs, task.id)]
    findings = (finding for handoff in before if handoff for finding in handoff.findings)
    return openings == 1 and not any(finding.is_critical for finding in findings)


def _ceiling_usd(live: Run, task: TaskState) -> Decimal | None:
    if not task.spec.ceiling:
        return None
    value = evaluate(task.spec.ceiling, Scope(live.state, task))
    try:
        return TypeAdapter[Decimal](Usd).validate_python(value)
    except ValidationError:
        raise TaskFailed(
            f"the ceiling `{task.spec.ceiling}` is {value!r:.60}, not an amount"
        ) from None


def _shown_tasks(live: Run, task: TaskState) -> list[TaskState]:
    if task.spec.show is None:
        return [each for each in sources_of(live.state, task) if each.spec.kind != "gate"]
    named = (live.state.tasks[name] for name in task.spec.show)
    return [each for each in named if each.status != "skipped" or each.handoff]


async def _ask(live: Run, isolation: Isolation, task: TaskState) -> Ask:
    spec = task.spec
    reworked = {each.target for each in live.state.rounds}
    shown = _shown_tasks(live, task)
    exhibits = [exhibit for each in shown for exhibit in _exhibits(each, each.id in reworked)]
    for each in shown:
        if written := await patch(live.recorder, each.events(ev.FileWritten)):
            exhibits.append(ev.Exhibit("diff", f"What {each.id} wrote", written))
    if spec.apply:
        diff = await isolation.unapplied_diff()
        exhibits.append(
            ev.Exhibit("diff" if diff else "text", "Changes", diff or "No file changed.")
        )
    go_label = "Apply" if spec.apply else "Go"
    if (ceiling_usd := _ceiling_usd(live, task)) is not None:
        go_label += f", up to {dollars(ceiling_usd)}"
    return Ask(
        task.id,
        "task",
        f"{task.id}:{task.attempt}",
        Scope(live.state, task).text(spec.gate or ""),
        tuple(exhibits),
        go_label,
        f"Send back to {spec.send_back}" if spec.send_back else "No-go",
        (ev.Choice(ev.STOP, "s", "Stop here", go=False),) if spec.send_back else (),
    )


def _exhibits(shown: TaskState, was_sent_back: bool) -> list[ev.Exhibit]:
    title = shown.spec.title or shown.id
    if shown.version > 1:
        title += f" (version {shown.version})"
    gap = "" if shown.status == "succeeded" else f"**Did not finish:** {shown.reason}\n\n"
    if not shown.handoff:
        return [ev.Exhibit("markdown", title, gap)]
    text = handoff_markdown(shown.handoff, shown.claims)
    exhibits = [ev.Exhibit("markdown", title, gap + text)]
    if was_sent_back and shown.earlier:
        old, new = (handoff_markdown(h).splitlines() for h in (shown.earlier[-1], shown.handoff))
        labels = (f"version {shown.version - 1}", f"version {shown.version}")
        changes = "\n".join(difflib.unified_diff(old, new, *labels, lineterm="", n=2))
        exhibits.append(ev.Exhibit("diff", f"What changed in {shown.id}", changes or "(nothing)"))
    return exhibits
