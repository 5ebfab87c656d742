"""Which runner takes which task."""

from collections.abc import Awaitable, Callable

from gonogo.engine.host.task_host import TaskHost
from gonogo.engine.runners.agent.loop import run_agent
from gonogo.engine.runners.command import run_command
from gonogo.engine.runners.gate import run_gate
from gonogo.spec.mission.tasks import TaskKind

Runner = Callable[[TaskHost], Awaitable[None]]
"""Ends with a handoff on record, or raises TaskFailed. After a restart it is called again."""

RUNNERS: dict[TaskKind, Runner] = {"agent": run_agent, "command": run_command, "gate": run_gate}
