"""What the fold builds. Only `fold.apply` changes it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, TypeVar

from gonogo.journal import events as ev
from gonogo.journal.messages import Message, Reply, ToolCall
from gonogo.spec.config.model import Model
from gonogo.spec.handoff import CheckedClaim, Finding, Handoff
from gonogo.spec.memory import Memo
from gonogo.spec.mission.tasks import Task
from gonogo.spec.proof import Proof
from gonogo.spec.run import RunSpec

TaskStatus = Literal["pending", "running", "waiting"] | ev.Ending
GateStatus = Literal["pending", "approved", "rejected", "withdrawn"]
ENDED = ("succeeded", "failed", "skipped", "cancelled")
ZERO = Decimal(0)
SHORT_CACHE_S, LONG_CACHE_S = 300, 3600
"""How long a prompt cache outlasts its last use."""
E = TypeVar("E")


def is_long_wait(start: float | None, end: float) -> bool:
    """Whether only the long cache outlasts it."""
    return start is not None and SHORT_CACHE_S < end - start < LONG_CACHE_S


@dataclass(slots=True)
class Tally:
    """What one agent has used in one attempt; its contract's limits apply to this."""

    turns: int = 0
    tool_calls: int = 0
    output_tokens: int = 0
    spent_usd: Decimal = ZERO
    busy_s: float = 0
    refused_handoffs: int = 0
    cut_replies: int = 0
    told_at: Mapping[str, int] = field(default_factory=dict)
    """For each cause, the number of turns taken when the agent was last told of it."""


@dataclass(slots=True)
class Conversation:
    id: str
    started: ev.ConversationStarted
    messages: list[Message]
    open_calls: dict[str, ToolCall] = field(default_factory=dict)
    """The calls of the last reply that have no result yet."""
    delegates: dict[str, str] = field(default_factory=dict)
    """For an open call, the task that it started."""
    attachments: set[int] = field(default_factory=set)
    """The numbers of those that it holds."""
    context_tokens: int = 0
    """The last reported input and output."""
    last_sent: tuple[ev.CallReserved, int] | None = None
    """The last turn's call, and how many of the messages it held."""

    def since_last_reply(self) -> Iterator[Message]:
        """Newest first."""
        return takewhile(lambda each: not isinstance(each, Reply), reversed(self.messages))

    def latest_replies(self) -> Iterator[Reply]:
        return (each for each in reversed(self.messages) if isinstance(each, Reply))


@dataclass(slots=True)
class Attempt:
    """One try at a task. A send-back or a retry starts the next."""

    id: str
    start: int = 0
    """Where it begins in the task's transcript."""
    conversations: list[Conversation] = field(default_factory=list)
    """A full context or an escalation starts the next."""
    tally: Tally = field(default_factory=Tally)
    started_calls: set[str] = field(default_factory=set)
    """The calls whose side effect has begun, and whose result is not on record."""
    seen: dict[str, str | None] = field(default_factory=dict)
    """The digest of each file as the agent last read or wrote it."""
    follows: str | None = None
    """In a revision, the id of the conversation that it goes on from."""
    last_turn_at: float | None = None
    has_waited_long: bool = False
    """Between two of its turns."""


@dataclass(slots=True)
class TaskState:
    spec: Task
    parent: str | None = None
    """The `for_each` task of an item, the task that delegated, or the task of a candidate."""
    is_delegate: bool = False
    is_candidate: bool = False
    item: Any = None
    """An item's value, or a delegate's inputs."""
    children: list[str] = field(default_factory=list)
    is_expanded: bool = False
    status: TaskStatus = "pending"
    """`waiting` means for a person."""
    reason: str = ""
    """Why it is held, or why it ended as it did."""
    version: int = 1
    attempts: list[Attempt] = field(default_factory=list)
    rounds: int = 0
    """How often this task has sent work back."""
    started_at: float | None = None
    ended_at: float | None = None
    agent: str | None = None
    model: str | None = None
    own_models: str | None = None
    """A key of the spec's `models`, where it does not work on those of its agent."""
    writes: tuple[str, ...] | None = None
    on_branch: bool = False
    spent_usd: Decimal = ZERO
    handoff: Handoff | None = None
    claims: tuple[CheckedClaim, ...] = ()
    earlier: list[Handoff] = field(default_factory=list)
    """The handoffs of earlier versions, oldest first."""
    objection: tuple[Finding, ...] = ()
    feedback: tuple[Finding, ...] = ()
    """The findings that caused this version."""
    revision: str = ""
    """The comments that caused this version, if a person asked for a revision."""
    kept: ev.TaskEnded | None = None
    """How it ends, without running again, once a revision has passed through its needs."""
    is_outdated: bool = False
    """Its result stands, though a person has since edited or revised the work before it."""
    edited_by: str | None = None
    starts_from: str | None = None
    """The commit of a candidate; or of an aside, which is a gate's delegate with a checkout."""
    ranking: tuple[ev.Place, ...] = ()
    chosen: str | None = None
    """The candidate whose work is this task's."""
    question: ev.Asked | None = None
    """What it answers, if it is a discussion. Its `handoff` is the answer."""
    transcript: list[ev.Record] = field(default_factory=list)
    """Every event of this task but the streamed text, over all versions. It only grows."""
    inbox: list[str] = field(default_factory=list)
    stream: list[ev.Streamed] = field(default_factory=list)
    """The reply, or the command output, in progress."""
    open_gates: int = 0

    def __post_init__(self) -> None:
        if not self.attempts:
            self.begin_attempt()

    @property
    def revises_a_change(self) -> bool:
        """Its earlier edits stay, so its summary adds to the last one. A revised text is new."""
        return bool(self.revision and self.spec.isolation)

    def begin_attempt(self) -> None:
        self.attempts.append(Attempt(f"{self.id}:{len(self.attempts) + 1}", len(self.transcript)))

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def attempt(self) -> Attempt:
        return self.attempts[-1]

    @property
    def conversation(self) -> Conversation | None:
        """The current attempt's last."""
        return next(reversed(self.attempt.conversations), None)

    @property
    def conversations(self) -> list[Conversation]:
        return [each for attempt in self.attempts for each in attempt.conversations]

    @property
    def assignment(self) -> str:
        """All that the agent at work was asked to do: its first message, and any revisions."""
        prompts = []
        for started in (each.started for each in reversed(self.conversations)):
            if started.cause != "context":
                prompts.append(started.prompt)
                if not started.follows:
                    break
        return "\n\n".join(reversed(prompts))

    @property
    def proof(self) -> Proof | None:
        """What came with the handoff of a `prove` task; or a candidate's own."""
        if self.is_candidate:
            return next((each.proof for each in self.events(ev.CandidateProved)), None)
        records = reversed(self.transcript) if self.spec.prove and self.handoff else ()
        return next((r.event.proof for r in records if type(r.event) is ev.HandoffAccepted), None)

    @property
    def open_calls(self) -> Mapping[str, ToolCall]:
        return self.conversation.open_calls if self.conversation else {}

    @property
    def has_ended(self) -> bool:
        return self.status in ENDED

    @property
    def has_begun(self) -> bool:
        """Until it has, a restart prepares the task again, and its hooks get their say."""
        return bool(self.conversation or self.handoff or self.events(ev.ToolStarted))

    @property
    def is_stopped(self) -> bool:
        return self.status in ("failed", "cancelled")

    @property
    def is_started_by_parent(self) -> bool:
        return self.is_delegate or self.is_candidate

    @property
    def is_race(self) -> bool:
        """Its candidates do its work. A revision goes on from the chosen one, alone."""
        return self.spec.attempts != 1 and not self.spec.for_each and not self.revision

    @property
    def left_commit(self) -> str:
        """That of an aside or a candidate, once it has finished."""
        return next((each.commit for each in self.events(ev.AsideLeft)), "")

    @property
    def is_sound(self) -> bool:
        """A finished candidate that no test speaks against."""
        return self.status == "succeeded" and self.proof is not None and not self.proof.needs_person

    @property
    def holds_up_dependants(self) -> bool:
        """An optional task that never started was itself held up, perhaps by a no-go."""
        is_excused = self.spec.optional and self.started_at is not None
        return self.is_stopped and not is_excused

    @property
    def attempt_records(self) -> list[ev.Record]:
        return self.transcript[self.attempt.start :]

    def models_key(self, agent: str | None) -> str:
        """In the spec's `models`. An agent that takes the task over brings its own."""
        return (self.own_models if agent == self.spec.agent else None) or agent or ""

    def subject(self, about: str) -> str:
        """Names a decision within the current turn, the same way before and after a restart."""
        return f"{self.attempt.id}.{len(self.conversations)}.{self.attempt.tally.turns}:{about}"

    def events(self, kind: type[E]) -> list[E]:
        """The current attempt's events of one type."""
        return [record.event for record in self.attempt_records if type(record.event) is kind]


@dataclass(slots=True)
class GateState:
    opened: ev.GateOpened
    opened_at: float
    allowed_before: tuple[str, ...] = ()
    """The rules that had been allowed for the run when it opened."""
    status: GateStatus = "pending"
    decision: ev.GateDecided | None = None
    closed_at: float | None = None


@dataclass(frozen=True, slots=True)
class Ceiling:
    task: str
    ceiling_usd: Decimal
    spent_before_usd: Decimal


@dataclass(frozen=True, slots=True)
class TakenPart:
    commit: str
    of: str | None
    """The branch's head when it was chosen."""


@dataclass(slots=True)
class RunState:
    id: str
    spec: RunSpec
    project: Path
    forked_from: str | None = None
    reused: set[str] = field(default_factory=set)
    """The tasks that a fork took over, finished, from the run that it came from."""
    models: dict[str, tuple[Model, ...]] = field(default_factory=dict)
    """By agent, over every spec that the run has had: the router's too."""
    seq: int = 0
    started_at: float = 0
    at: float = 0
    """The time of the last event."""
    status: ev.RunStatus = "running"
    has_begun: bool = False
    """An engine has taken the run up."""
    reason: str = ""
    paused: bool = False
    wrapping_up: bool = False
    tasks: dict[str, TaskState] = field(default_factory=dict)
    retired: dict[str, TaskState] = field(default_factory=dict)
    """What the graph does not hold: items and delegates of earlier versions, and discussions."""
    questions: list[ev.Asked] = field(default_factory=list)
    gates: dict[str, GateState] = field(default_factory=dict)
    budget_usd: Decimal = ZERO
    spent_usd: Decimal = ZERO
    """Includes what is unconfirmed."""
    reserved_usd: Decimal = ZERO
    cache_saved_usd: Decimal = ZERO
    has_slow_command: bool = False
    ceiling: Ceiling | None = None
    calls_made: int = 0
    in_flight: dict[int, ev.CallReserved] = field(default_factory=dict)
    unconfirmed: dict[int, ev.CallReserved] = field(default_factory=dict)
    spent_by_model: dict[str, Decimal] = field(default_factory=dict)
    allowed: list[str] = field(default_factory=list)
    """Rules granted during the run."""
    claims: dict[str, CheckedClaim] = field(default_factory=dict)
    written: list[ev.FileWritten] = field(default_factory=list)
    transactions: set[str] = field(default_factory=set)
    rounds: list[ev.SentBack] = field(default_factory=list)
    attached: list[ev.Attached] = field(default_factory=list)
    notes: list[ev.Noted] = field(default_factory=list)
    recalled: set[str] = field(default_factory=set)
    """The ids of the facts that some agent got."""
    remembered: list[Memo] = field(default_factory=list)
    change: ev.ChangeTaken | None = None
    base_commit: str | None = None
    head_commit: str | None = None
    applied_commit: str | None = None
    part: TakenPart | None = None
    """What a person last took, or chose to, if that was not everything."""
    committed: ev.Committed | None = None
    conflicts: dict[str, str] = field(default_factory=dict)
    """The places of `ApplyConflicted` since the last apply, each as it was first shown."""

    @property
    def has_ended(self) -> bool:
        return self.status in ENDED

    @property
    def unconfirmed_usd(self) -> Decimal:
        return sum((call.reserved_usd for call in self.unconfirmed.values()), ZERO)

    @property
    def pending_gates(self) -> list[GateState]:
        return [gate for gate in self.gates.values() if gate.status == "pending"]

    @property
    def discussions(self) -> list[TaskState]:
        """One for each of `questions`. One that failed says why in its `reason`."""
        return [self.retired[each.id] for each in self.questions]

    @property
    def open_discussions(self) -> list[TaskState]:
        return [each for each in self.discussions if not each.has_ended]

    @property
    def unapplied_since(self) -> str | None:
        """The commit after which the branch's changes are not yet in the project."""
        return self.applied_commit or self.base_commit

    @property
    def has_unapplied_changes(self) -> bool:
        return self.head_commit != self.unapplied_since

    @property
    def is_done_with(self) -> bool:
        """Neither a resume nor a follow-up would go on from its files."""
        follows_unapplied = self.spec.inherited and self.spec.inherited.head_commit
        passes_on = self.has_unapplied_changes or (follows_unapplied and not self.base_commit)
        return self.status == "succeeded" and not passes_on

    @property
    def has_undecided_changes(self) -> bool:
        """What a person left out can still be applied, but no later work builds on it."""
        is_decided = self.applied_commit and self.part == TakenPart(
            self.applied_commit, self.head_commit
        )
        return self.has_unapplied_changes and not is_decided

    @property
    def allow_rules(self) -> tuple[str, ...]:
        """For every task: from the settings, from the launch, and granted since."""
        return (*self.spec.settings.permissions.allow, *self.spec.launch.allow, *self.allowed)

    @property
    def mission_needs(self) -> dict[str, tuple[str, ...]]:
        return {task.id: task.needs for task in self.spec.mission.tasks}

    @property
    def all_tasks(self) -> list[TaskState]:
        """Those of the graph, and then the retired."""
        return [*self.tasks.values(), *self.retired.values()]

    def task(self, task_id: str) -> TaskState:
        return self.tasks.get(task_id) or self.retired[task_id]

    def attempt_holding(self, conversation_id: str) -> tuple[Attempt, Conversation]:
        attempts = self.task(conversation_id.rpartition(":")[0]).attempts
        return next((a, c) for a in attempts for c in a.conversations if c.id == conversation_id)

    def top_of(self, task: TaskState) -> TaskState:
        """The mission's own task that an item or a delegate belongs to."""
        while task.parent:
            task = self.task(task.parent)
        return task

    def candidates(self, task: TaskState) -> list[TaskState]:
        return [each for each in map(self.task, task.children) if each.is_candidate]

    def candidate_named(self, name: str | None) -> TaskState | None:
        return task if (task := self.tasks.get(name or "")) and task.is_candidate else None

    def chosen(self, task: TaskState) -> TaskState:
        """Whoever did a task's work: its chosen candidate, or else the task itself."""
        return self.task(task.chosen) if task.chosen else task

    def stands_for(self, task: TaskState) -> TaskState:
        """The task whose work a candidate does. Any other does its own."""
        return self.task(task.parent) if task.is_candidate and task.parent else task

    @property
    def counted_tasks(self) -> list[TaskState]:
        """Without candidates and their delegates: a task hands over what its chosen one did."""
        return [each for each in self.tasks.values() if not self.owner_of(each).is_candidate]

    def owner_of(self, task: TaskState) -> TaskState:
        """The task whose folder and `writes` this one works under."""
        shares = task.is_delegate and not task.starts_from
        return self.tasks[task.parent] if shares and task.parent else task

    def written_by(self, task: TaskState) -> list[str]:
        """The paths that a task and its delegates have written, in any version."""
        own = f"{task.id}/"
        return list(dict.fromkeys(w.path for w in self.written if f"{w.task}/".startswith(own)))

    def snapshot(self) -> "RunState":
        """A copy that later events leave alone. Events are frozen, so the two share them."""
        return _copied(self)


_STATES = (RunState, TaskState, Attempt, Conversation, Tally, GateState)
S = TypeVar("S")


def _copied(value: S) -> S:
    copied: Any = value
    if isinstance(value, _STATES):
        copied = type(value)(*(_copied(getattr(value, each.name)) for each in fields(value)))
    elif isinstance(value, list | set):
        is_deep = isinstance(next(iter(value), None), _STATES)
        copied = [*map(_copied, value)] if is_deep else value.copy()
    elif isinstance(value, dict):
        is_deep = isinstance(next(iter(value.values()), None), _STATES)
        copied = {key: _copied(each) for key, each in value.items()} if is_deep else value.copy()
    result: S = copied
    return result
