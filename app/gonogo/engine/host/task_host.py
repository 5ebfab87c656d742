"""One task at work: its place, its permissions and its way to a person."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gonogo.engine.host import shell_runner as commands
from gonogo.engine.activity import Seat
from gonogo.engine.gates.gates import Ask
from gonogo.engine.run import Run
from gonogo.engine.files.writing import content_of, write_files
from gonogo.guard.guard import Guard
from gonogo.guard.verdict import Allowed, Denied
from gonogo.journal import events as ev
from gonogo.journal.state import TaskState
from gonogo.spec.agent.contract import Agent
from gonogo.spec.base import Json
from gonogo.spec.run import RunSpec
from gonogo.tools.base import Access, Outcome, Ran
from gonogo.workspace.files import replace_file
from gonogo.workspace.workspace import Change, Workspace


@dataclass
class Job:
    """This is also the `Context` that tools get."""

    live: Run
    task: TaskState
    workspace: Workspace
    seat: Seat
    service_port: int | None = None
    service_url: str | None = None
    successor: str | None = None
    """The agent that is about to take the task over."""
    call_id: str = ""
    """Each tool call gets its own copy of the job, with this set."""
    notices: list[str] = field(default_factory=list)
    """What the agent is told before its next turn."""

    @property
    def spec(self) -> RunSpec:
        return self.live.state.spec

    @property
    def agent(self) -> Agent:
        return self.spec.agents[self.successor or self.task.agent or ""]

    @property
    def owner(self) -> TaskState:
        """The task whose folder and `writes` this one works under."""
        task = self.task
        return self.live.state.tasks[task.parent] if task.is_delegate and task.parent else task

    @property
    def seen(self) -> Mapping[str, str | None]:
        return self.task.seen

    @property
    def sees_images(self) -> bool:
        return all(model.sees_images for model in self.spec.models[self.agent.id])

    @property
    def guard(self) -> Guard:
        return self.guard_for(self.agent if self.task.agent else None)

    def guard_for(self, agent: Agent | None) -> Guard:
        permissions = self.spec.settings.permissions
        return Guard(agent, permissions, self.granted, self.writes, self.workspace)

    def granted(self) -> list[str]:
        tools = ("screenshot", "web_fetch") if self.service_port else ()
        own_service = (f"{tool}(domain:127.0.0.1:{self.service_port})" for tool in tools)
        return [*self.spec.launch.allow, *self.live.state.allowed, *own_service]

    def writes(self) -> list[tuple[str, ...]]:
        declared = (self.agent.writes if self.task.agent else None, self.owner.writes)
        return [patterns for patterns in declared if patterns is not None]

    def written(self) -> list[str]:
        """The paths that this task and its delegates have written, in any version."""
        own, writes = f"{self.task.id}/", self.live.state.written
        return list(dict.fromkeys(w.path for w in writes if f"{w.task}/".startswith(own)))

    def permits(self, access: Access) -> bool:
        return isinstance(self.guard.judge_access(access), Allowed)

    def refuses(self, access: Access) -> str | None:
        verdict = self.guard.judge_access(access)
        return verdict.reason if isinstance(verdict, Denied) else None

    def subject(self, about: str) -> str:
        """Names a decision within the current turn, the same way before and after a restart."""
        task = self.task
        return f"{task.id}:{task.attempt}.{task.conversations}.{task.effort.turns}:{about}"

    def hook_payload(self) -> Json:
        return {
            "run": self.live.state.id,
            "task": self.task.id,
            "agent": self.task.agent,
            "root": str(self.workspace.root),
        }

    def refusal(self, tool: str, arguments: str, rule: str, reason: str) -> Outcome:
        agent = self.task.agent or "command"
        self.live.emit(ev.Refused(self.task.id, agent, tool, arguments[:2000], rule, reason))
        return Outcome.error(f"Refused ({rule}): {reason}")

    async def ask(
        self, ask: Ask, is_moot: Callable[[], bool] = lambda: False
    ) -> ev.GateDecided | None:
        gate = self.live.gates.open(ask)
        if gate.decision:
            return gate.decision
        async with self.seat.vacated():
            return await self.live.gates.decision(gate, is_moot)

    async def write(self, *changes: Change) -> None:
        root, project = self.workspace.root, self.workspace.project
        recorder, task = self.live.recorder, self.task.id
        if self.owner.spec.isolation or root == project:
            await write_files(recorder, task, root, changes, in_place=root == project)
            return
        # A task that only looks at the run's branch still writes to the user's folder.
        for change in changes:
            if content_of(project / change.path) not in (
                content_of(root / change.path),
                change.content,
            ):
                raise FileExistsError(
                    f"{change.path} differs between the project and the run's branch, "
                    'so only a task with isolation = "worktree" can change it'
                )
        await write_files(recorder, task, project, changes, in_place=True)
        for change in changes:
            replace_file(root / change.path, change.content, change.mode)

    async def run(self, command: str, timeout_s: float, *, sandboxed: bool = True) -> Ran:
        left_s = self.agent.budget.timeout_s - self.task.effort.busy_s
        return await commands.run(
            self, command, min(timeout_s, max(left_s, 1)), sandboxed=sandboxed
        )
