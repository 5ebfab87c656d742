"""One budget over many runs."""

from decimal import Decimal

from gonogo.engine.activity import Pulse
from gonogo.engine.spend.calls import Caller
from gonogo.engine.spend.ledger import Bid, Ledger
from gonogo.engine.run import Run
from gonogo.journal import events as ev
from gonogo.journal.state import ZERO, RunState, TaskState


class Purse:
    def __init__(self, budget_usd: Decimal) -> None:
        self.budget_usd = budget_usd
        self.changed = Pulse()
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

    def pay_for(self, live: Run) -> None:
        """Call this before the run connects to its models."""
        self._live[live.state.id] = live.state
        live.ledger = _SharedLedger(live, self)
        retries = live.state.spec.settings.retries
        live.caller = Caller(live.ledger, live.gates, live.streams, retries)

    def close(self, state: RunState) -> None:
        del self._live[state.id]
        self._closed_usd += state.spent_usd + state.reserved_usd
        self.changed.beat()


class _SharedLedger(Ledger):
    def __init__(self, live: Run, purse: Purse) -> None:
        super().__init__(live.recorder, live.gates, live.activity)
        self._purse = purse

    async def reserve(self, bid: Bid) -> ev.CallReserved | None:
        # Another run's call in flight will make room, as one of this run's own would.
        while self._purse.reserved_usd and bid.cost_usd(bid.output_tokens) > self._purse.room_usd:
            await self._purse.changed.wait()
        return await super().reserve(bid)

    def settle(self, outcome: ev.Replied | ev.CallFailed) -> None:
        super().settle(outcome)
        self._purse.changed.beat()

    def room_usd_for(self, task: TaskState) -> Decimal:
        return self._purse.room_usd
