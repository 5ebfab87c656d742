"""Builds the parts of a live run, each from those below it."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from gonogo.engine.activity import Activity
from gonogo.engine.files.run_branch import RunBranch
from gonogo.engine.gates.gates import Gates
from gonogo.engine.hooks import RunHooks
from gonogo.engine.host.task_host import TaskHost
from gonogo.engine.schedule.scheduler import Scheduler
from gonogo.engine.schedule.worker import Workers
from gonogo.engine.spend.calls import Caller
from gonogo.engine.spend.ledger import Ledger
from gonogo.engine.spend.streaming import Streams
from gonogo.journal.recorder import Recorder
from gonogo.models.connect import Wires
from gonogo.spec.places import Places
from gonogo.tools.base import Tool

NewLedger = Callable[[Recorder, Gates, Activity], Ledger]


class Engine:
    """Only this package sees it whole. A task sees its own host."""

    def __init__(
        self, recorder: Recorder, places: Places, wires: Wires, new_ledger: NewLedger
    ) -> None:
        self.recorder, self.places, self.wires = recorder, places, wires
        self.activity, self.streams = Activity(), Streams(recorder)
        self.tools: dict[str, Tool[Any]] = {}
        self.branch = RunBranch(recorder, places)
        self.hooks = RunHooks(recorder, self.branch.protected, self.activity)
        # A gate that opens may be the last thing that a round of objections waited for.
        reschedule = asyncio.Event()
        self.gates = Gates(recorder, self.activity, self.hooks, reschedule)
        self.ledger = new_ledger(recorder, self.gates, self.activity)
        retries = recorder.state.spec.settings.retries
        self.caller = Caller(wires, self.ledger, self.gates, self.streams, retries)
        common = (recorder, self.activity, self.gates, self.hooks)
        self.new_host = partial(
            TaskHost, *common, self.caller, self.streams, self.branch, self.tools
        )
        workers = Workers(*common, self.branch, self.new_host)
        self.scheduler = Scheduler(recorder, self.activity, self.gates, workers, reschedule)
