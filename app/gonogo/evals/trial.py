"""One try at one case: the agent works through the engine, and then the judges score it."""

import asyncio
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Literal

from gonogo.engine.activity import Seat, stop
from gonogo.engine.spend.calls import Connect
from gonogo.engine.run.mission import fly
from gonogo.engine.files.run_branch import Isolation
from gonogo.engine.host.task_host import Job
from gonogo.engine.start.launch import begin
from gonogo.engine.run import Run
from gonogo.engine.schedule.scheduler import Scheduler
from gonogo.engine.checks.signals import failures
from gonogo.evals.shared_budget import Purse
from gonogo.evals.staging import Staged, lay_out, upstream_events
from gonogo.journal import events as ev
from gonogo.journal.state import ZERO, RunState, TaskState
from gonogo.journal.store import Journal
from gonogo.spec.evals.cases import Case
from gonogo.spec.evals.expectations import departures
from gonogo.spec.expressions import ExpressionError
from gonogo.spec.mission.roster import defined
from gonogo.spec.places import Places
from gonogo.workspace.files import remove_tree

OUT_OF_BUDGET = "the budget ran out"


@dataclass(frozen=True)
class Trial:
    staged: Staged
    outcome: Literal["passed", "failed", "unscored"]
    """Unscored says nothing about the agent: the budget or the provider gave out."""
    reasons: tuple[str, ...] = ()
    cost_usd: Decimal = ZERO
    """The agent's own, without the judge's."""
    elapsed_s: float = 0
    run_id: str | None = None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="gonogo-eval-")).resolve()
    try:
        yield folder
    finally:
        remove_tree(folder)


def tried_task(state: RunState) -> TaskState:
    return state.tasks[state.spec.mission.tasks[-1].id]


async def try_case(
    journal: Journal, places: Places, staged: Staged, purse: Purse, connect: Connect
) -> tuple[Trial, RunState]:
    with scratch_folder() as folder:
        lay_out(folder, staged.case.files)
        recorder = begin(journal, staged.spec_in(folder, purse.budget_usd))
        recorder.emit(*upstream_events(staged.case))
        state = recorder.state
        lock = journal.lock(state.id)
        lock.acquire()
        live = Run(recorder, replace(places, project=folder))
        purse.pay_for(live)
        ending = ev.StatusChanged("cancelled", "stopped before it was scored")
        try:
            trial = await _unattended(live, staged, connect)
            ending = ev.StatusChanged(
                "succeeded" if trial.outcome == "passed" else "failed", "; ".join(trial.reasons)
            )
        finally:
            purse.close(state)
            gates = [gate.opened.gate for gate in state.pending_gates]
            live.emit(*(ev.GateWithdrawn(gate, "nobody attends an eval") for gate in gates), ending)
            await live.commit()
            lock.release()
            remove_tree(places.scratch(state.id))
    return replace(trial, elapsed_s=state.at - state.started_at, run_id=state.id), state


async def _unattended(live: Run, staged: Staged, connect: Connect) -> Trial:
    """A gate that the run does not answer by itself ends the try."""
    state = live.state
    work = live.activity.spawn(_work_and_score(live, staged, connect))

    def stop_if_stuck() -> None:
        if state.pending_gates and not work.cancelling():
            work.cancel()

    def gate_opened(gate: ev.GateOpened) -> None:
        asyncio.get_running_loop().call_soon(stop_if_stuck)

    live.gates.on_open = gate_opened
    try:
        await asyncio.wait([work])
    finally:
        await stop([work])
        await live.caller.close()
    if state.wrapping_up:
        return Trial(staged, "unscored", (OUT_OF_BUDGET,), state.spent_usd)
    if work.cancelled():
        gate = state.pending_gates[0].opened
        said = [gate.prompt.rpartition(". ")[0] or gate.prompt, *(e.body for e in gate.exhibits)]
        return Trial(staged, "unscored", (". ".join(said),), state.spent_usd)
    return work.result()


async def _work_and_score(live: Run, staged: Staged, connect: Connect) -> Trial:
    await fly(live, Scheduler(live), connect)
    cost_usd = live.state.spent_usd
    task = tried_task(live.state)
    reasons = await _score(live, task, staged.case)
    calls = [r.event for r in task.transcript if isinstance(r.event, ev.Replied | ev.CallFailed)]
    if reasons and calls and isinstance(calls[-1], ev.CallFailed):
        return Trial(staged, "unscored", tuple(reasons), cost_usd)
    return Trial(staged, "failed" if reasons else "passed", tuple(reasons), cost_usd)


async def _score(live: Run, task: TaskState, case: Case) -> list[str]:
    if not task.handoff:
        return [f"no handoff: {task.reason}"]
    reasons = departures(task.handoff, case.expect)
    signals = defined(case.signals, live.state.spec.settings)
    # No judge is paid for an answer that has already failed.
    signals = [signal for signal in signals if not (reasons and signal.rubric)]
    if not signals:
        return reasons
    lay_out(live.state.project, case.check_files)
    async with Isolation(live).workspace(task) as workspace:
        job = Job(live, task, workspace, Seat(live.activity, None))
        try:
            failed = await failures(job, signals, task.handoff, task.claims)
        except ExpressionError as error:
            return [*reasons, str(error)]
    return [*reasons, *(reason for _, reason in failed)]
