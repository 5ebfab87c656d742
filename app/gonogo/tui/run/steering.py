"""Keys that change a run."""

from decimal import Decimal
from typing import ClassVar

from textual.binding import BindingType

from gonogo.journal import controls
from gonogo.journal.controls import Command, why_refused
from gonogo.journal.recorder import deliver
from gonogo.spec.base import dollars
from gonogo.spec.run import Launch
from gonogo.tui.amounts import NOT_AN_AMOUNT, amount_usd
from gonogo.tui.dialogs import Field, Form, Reader
from gonogo.tui.feed import Live
from gonogo.tui.keyboard import TYPING_GAP_S, key
from gonogo.tui.run.inspecting import Inspecting


class Steering(Inspecting):
    HELP_TITLE = "Steer"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("m", "message", "Message the selected agent"),
        key("p", "pause", "Pause the run, or let it go on"),
        key("b", "budget", "Change the budget"),
        key("w", "write_off", "Write off unconfirmed charges"),
        key("r", "retry", "Retry the selected task"),
        key("K", "skip", "Skip the selected task"),
        key("x", "cancel_task", "Cancel the selected task"),
        key("X", "cancel_run", "Cancel the run"),
        key("R", "resume", "Resume the run; after a failure, retry what failed"),
        key("f", "follow_up", "Start a follow-up"),
        key("F", "fork", "Fork the run from the selected task"),
        key("C", "compare", "Compare with another run"),
        key("P", "replay", "Replay the run"),
    ]
    feed: Live

    def allows(self, command: Command) -> bool:
        if reason := why_refused(self.state, command):
            self.notify(f"Not now: {reason}.")
        return reason is None

    async def send(self, command: Command, *, moves: bool = True) -> None:
        """`moves` says that the run may go on afterwards, and so needs an engine."""
        if refusal := await deliver(self.cockpit.journal, self.state.id, command):
            self.notify(f"Refused: {refusal}.", severity="warning")
        elif moves:
            await self._resume()
        await self.feed.poll()
        if self.is_attached:
            self.redraw()

    async def _resume(self, *, retry: bool = False) -> None:
        await self.cockpit.actions.resume(self.state.id, retry=retry)
        self.feed.expect_engine()

    async def _confirm(self, command: Command, title: str, text: str, *, moves: bool) -> None:
        if self.allows(command):
            question = Reader(f"{title}?", text, [("enter", title.lower())], arming_s=TYPING_GAP_S)
            await self.ask(question, lambda _: self.send(command, moves=moves))

    async def action_message(self) -> None:
        name = self.selected.id

        async def tell(answers: list[str]) -> None:
            if answers[0]:
                await self.send(controls.Tell(name, answers[0]), moves=False)

        if self.allows(controls.Tell(name, "")):
            field = Field(placeholder="It reads this before its next turn.")
            await self.ask(Form(f"Message to {name}", field), tell)

    def action_pause(self) -> None:
        command = controls.SetPaused(not self.state.paused)
        if self.allows(command):
            self.cockpit.attempt(lambda: self.send(command, moves=not command.paused))

    async def action_budget(self) -> None:
        def command(answers: list[str]) -> controls.SetBudget | None:
            base_usd = self.state.budget_usd if answers[0].startswith("+") else Decimal(0)
            given_usd = amount_usd(answers[0].removeprefix("+"))
            return None if given_usd is None else controls.SetBudget(base_usd + given_usd)

        def check(answers: list[str]) -> str | None:
            return (
                why_refused(self.state, wanted) if (wanted := command(answers)) else NOT_AN_AMOUNT
            )

        async def change(answers: list[str]) -> None:
            if wanted := command(answers):
                await self.send(wanted, moves=self.feed.status in ("running", "waiting"))

        title = f"Budget: {dollars(self.state.spent_usd)} of {dollars(self.state.budget_usd)} spent"
        field = Field(placeholder="A new total in dollars, or +5 for five more")
        await self.ask(Form(title, field, check=check), change)

    async def action_write_off(self) -> None:
        text = (
            f"Calls that were cut off count as {dollars(self.state.unconfirmed_usd)}, the most "
            "that they can have cost. Write that off only if your provider did not bill them."
        )
        command = controls.WriteOff(tuple(self.state.unconfirmed))
        await self._confirm(command, "Write off", text, moves=self.feed.status == "waiting")

    def action_retry(self) -> None:
        if self.allows(command := controls.RetryTask(self.selected.id)):
            self.cockpit.attempt(lambda: self.send(command))

    async def action_skip(self) -> None:
        name = self.selected.id
        text = f"{name} stops, and the tasks that need it go on without it."
        await self._confirm(controls.SkipTask(name), "Skip the task", text, moves=True)

    async def action_cancel_task(self) -> None:
        name, moves = self.selected.id, self.feed.status == "waiting"
        text = f"{name} stops, and so do the tasks that need it. You can retry it later."
        await self._confirm(controls.CancelTask(name), "Cancel the task", text, moves=moves)

    async def action_cancel_run(self) -> None:
        text = "Every task stops. What is finished is kept."
        await self._confirm(controls.Cancel(), "Cancel the run", text, moves=False)

    def action_resume(self) -> None:
        async def resume() -> None:
            await self._resume(retry=self.state.has_ended)
            self.notify("Resuming.")

        if self.feed.status in ("succeeded", "running"):
            self.notify(f"There is nothing to resume: the run's status is {self.feed.status}.")
        else:
            self.cockpit.attempt(resume)

    async def action_follow_up(self) -> None:
        state, first = self.state, self.state.spec.launch

        async def prepare(answers: list[str]) -> None:
            launch = Launch(
                project=state.project,
                request=answers[0],
                after=state.id,
                family=first.family,
                model=first.model,
            )
            await self.cockpit.action_home(launch)

        if state.has_ended:
            field = Field("Next you see its mission and budget. Request:", "fix finding 1")
            await self.ask(Form("Follow up on this run", field), prepare)
        else:
            self.notify("A follow-up starts from a run that has ended.")

    async def action_fork(self) -> None:
        task = self.state.top_of(self.selected)

        async def fork(answers: list[str]) -> None:
            forked = await self.cockpit.actions.fork(self.state.id, task.id, answers[0] or None)
            await self.cockpit.open_run(forked, is_new=True)

        about = "What came before is reused at no cost, and contracts are read again. Model:"
        field = Field(about, "Leave empty for the registry's choice")
        await self.ask(Form(f"Fork from {task.id}", field), fork)

    def action_compare(self) -> None:
        self.cockpit.attempt(lambda: self.compare(self.state.id, self.state.forked_from))

    def action_replay(self) -> None:
        self.cockpit.attempt(lambda: self.cockpit.open_run(self.state.id, replay=True))
