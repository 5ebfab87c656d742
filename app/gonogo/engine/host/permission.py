"""The one path to a side effect, for every agent at every depth and for every command."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gonogo.engine.gates.gates import Ask
from gonogo.engine.host.task_host import Job
from gonogo.guard.guard import Guard
from gonogo.guard.verdict import Allowed, Asks, Denied
from gonogo.journal import events as ev
from gonogo.spec.base import Json
from gonogo.spec.globs import matches
from gonogo.spec.problems import BadInput
from gonogo.tools.base import Access, Outcome

FOR_THIS_RUN, ALWAYS = "run", "always"
_VERBS = {
    "read": "read",
    "write": "change",
    "command": "run",
    "unsandboxed": "run, outside the sandbox,",
    "url": "open",
    "search": "search the web for",
    "external": "call",
}


@dataclass(frozen=True)
class Intent:
    call_id: str
    tool: str
    arguments: str
    accesses: Sequence[Access]
    preview: Callable[[], list[ev.Exhibit] | Outcome]

    @classmethod
    def to_run(cls, call_id: str, command: str) -> "Intent":
        exhibits = [ev.Exhibit("command", "Command", command)]
        arguments = json.dumps({"command": command})
        return cls(call_id, "shell", arguments, [Access("command", command)], lambda: exhibits)

    @property
    def command(self) -> str | None:
        return next((a.target for a in self.accesses if a.kind in ("command", "unsandboxed")), None)

    def describe(self) -> str:
        if not self.accesses:
            return f"call {self.tool}"
        access = self.accesses[-1]
        target = " ".join(access.target.split())
        return f"{_VERBS[access.kind]} {target:.120}{'…' if len(target) > 120 else ''}"

    def hook_payload(self, job: Job) -> Json:
        return job.hook_payload() | {"tool": self.tool, "input": json.loads(self.arguments or "{}")}


async def clear(job: Job, guard: Guard, intent: Intent) -> Outcome | None:
    """None when the call may go ahead; otherwise what the agent is told."""
    # After a restart, the rules may settle a call that had a gate. A no-go stands all the same.
    earlier = job.live.gates.latest(job.subject(intent.call_id))
    if earlier and earlier.decision and not earlier.decision.go:
        return _declined(job, intent, earlier.decision)
    refusal = await _judge(job, guard, intent)
    if earlier and earlier.opened.kind == "tool":
        job.live.gates.withdraw(earlier, "it is no longer needed")
    if refusal or not job.live.has_hooks("before_tool"):
        return refusal
    payload = intent.hook_payload(job)
    blocked = await job.live.hooks.fire("before_tool", payload, intent.tool, intent.command)
    return job.refusal(intent.tool, intent.arguments, "hook", blocked) if blocked else None


async def _judge(job: Job, guard: Guard, intent: Intent) -> Outcome | None:
    while not isinstance(verdict := guard.judge(intent.tool, intent.accesses), Allowed):
        if isinstance(verdict, Denied) and not _can_amend(job, verdict):
            return job.refusal(intent.tool, intent.arguments, verdict.rule, verdict.reason)
        if job.spec.launch.unattended:
            reason = f"{verdict.reason} Nobody attends this run to approve it. Do without it."
            return job.refusal(intent.tool, intent.arguments, "unattended", reason)
        shown = intent.preview()
        if isinstance(shown, Outcome):
            return shown
        ask = _gate(job, intent, verdict, shown)
        decision = await job.ask(
            ask, lambda: guard.judge(intent.tool, intent.accesses) == Allowed()
        )
        if decision and not decision.go:
            return _declined(job, intent, decision)
        # A go binds to what the gate showed; if that has changed, another gate opens.
        if decision and intent.preview() == shown:
            if isinstance(verdict, Asks):
                _remember(job, verdict.rules, decision.choice)
                break
            _amend(job, verdict.outside_writes or "")
    return None


def _declined(job: Job, intent: Intent, decision: ev.GateDecided) -> Outcome:
    reason = f"The user declined. {decision.note or 'Do not try it another way.'}"
    return job.refusal(intent.tool, intent.arguments, "declined", reason)


def _gate(job: Job, intent: Intent, verdict: Asks | Denied, shown: list[ev.Exhibit]) -> Ask:
    task, who = job.task, job.task.agent or job.task.id
    subject, binds = job.subject(intent.call_id), intent.arguments
    if isinstance(verdict, Denied):
        target = job.owner.spec.amends
        prompt = f"{task.id} needs one more path, {verdict.outside_writes}. Amend {target}?"
        return Ask(task.id, "tool", subject, prompt, tuple(shown), "Amend", "Refuse", binds=binds)
    rules = ", ".join(verdict.rules)
    choices = (
        ev.Choice(FOR_THIS_RUN, "a", f"Allow {rules} for this run", go=True),
        ev.Choice(ALWAYS, "A", f"Always allow {rules}", go=True),
    )
    return Ask(
        task.id,
        "tool",
        subject,
        f"{who} wants to {intent.describe()}",
        (*shown, ev.Exhibit("text", "Why it asks", verdict.reason)),
        "Allow once",
        "Refuse",
        choices if rules else (),
        binds=binds,
    )


def _remember(job: Job, rules: tuple[str, ...], choice: str | None) -> None:
    if choice == ALWAYS:
        from gonogo.guard.remember import allow_always

        try:
            allow_always(job.live.places, rules)
        except (BadInput, OSError) as problem:
            job.live.emit(ev.Noted(f"Allowed for this run only: {problem}", job.task.id))
    if choice:
        job.live.emit(ev.RulesAllowed(rules))
        job.live.gates.changed.beat()


def _can_amend(job: Job, verdict: Denied) -> bool:
    """An amendment widens the task's `writes`, and never the contract's."""
    path, task = verdict.outside_writes, job.task
    if not path or not task.spec.amends or task.writes is None or matches(path, task.writes):
        return False
    within_contract = job.agent.writes is None or matches(path, job.agent.writes)
    return within_contract and not any(char in path for char in "*?{\\")


def _amend(job: Job, path: str) -> None:
    task = job.task
    target = job.live.state.tasks[task.spec.amends or ""]
    assert target.handoff, "only a task that finished can be upstream of a running one"

    def widened(value: object) -> object:
        if isinstance(value, dict):
            if value == task.item and "writes" in value:
                return value | {"writes": [*(task.writes or ()), path]}
            return {key: widened(each) for key, each in value.items()}
        return [widened(each) for each in value] if isinstance(value, list) else value

    summary = f"{target.handoff.summary}\n\nAmended: {task.id} may also write {path}."
    update = {"summary": summary, "output": widened(target.handoff.output)}
    job.live.emit(ev.Amended(task.id, path, target.id, target.handoff.model_copy(update=update)))


async def may_repeat(job: Job, intent: Intent) -> bool:
    """Ask whether to cause again a side effect whose outcome the journal does not hold."""
    starts = len(job.task.events(ev.ToolStarted))
    ask = Ask(
        job.task.id,
        "recovery",
        job.subject(f"{intent.call_id}:recovery:{starts}"),
        f"The engine stopped as {job.task.id} began to {intent.describe()}. "
        "Its outcome is unknown. Do it again?",
        (
            ev.Exhibit(
                "command" if intent.command else "text",
                intent.tool,
                intent.command or intent.arguments,
            ),
        ),
        "Do it again",
        "Do not repeat it",
    )
    decision = await job.ask(ask)
    return bool(decision and decision.go)
