"""One budget over many runs."""

from decimal import Decimal

from gonogo.engine.activity import Activity, Broadcast
from gonogo.engine.gates.gates import Gates
from gonogo.engine.spend.ledger import Ledger, ReservationRequest
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import ZERO, RunState, TaskState


class SharedBudget:
    def __init__(self, budget_usd: Decimal) -> None:
        self.budget_usd = budget_usd
        self.changed = Broadcast()
        self._live: dict[str, RunState] = {}
        self._closed_usd = ZERO

    @property
    def spent_usd(self) -> Decimal:
        return sum((state.spent_usd for state in self._live.values()), self._closed_usd)

    @property
    def reserved_usd(self) -> Decimal:
        return sum((state.reserved_usd for state in self._live.values()), ZERO)

    @property
    def room_usd(self) -> Decimal:
        return max(ZERO, self.budget_usd - self.spent_usd - self.reserved_usd)

    def new_ledger(self, recorder: Recorder, gates: Gates, activity: Activity) -> Ledger:
        self._live[recorder.state.id] = recorder.state
        return _SharedLedger(recorder, gates, activity, self)

    def close(self, run_id: str) -> None:
        state = self._live.pop(run_id, None)
        self._closed_usd += state.spent_usd + state.reserved_usd if state else ZERO
        self.changed.send()


class _SharedLedger(Ledger):
    def __init__(
        self, recorder: Recorder, gates: Gates, activity: Activity, budget: SharedBudget
    ) -> None:
        super().__init__(recorder, gates, activity)
        self._budget = budget

    async def reserve(self, wanted: ReservationRequest) -> ev.CallReserved | None:
        # Another run's call in flight will make room, as one of this run's own would.
        while (
            self._budget.reserved_usd
            and wanted.cost_usd(wanted.output_tokens) > self._budget.room_usd
        ):
            await self._budget.changed.wait()
        return await super().reserve(wanted)

    def settle(self, outcome: ev.Replied | ev.CallFailed) -> None:
        super().settle(outcome)
        self._budget.changed.send()

    def room_usd_for(self, task: TaskState) -> Decimal:
        return self._budget.room_usd
