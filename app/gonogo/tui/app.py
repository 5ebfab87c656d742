"""The application: it opens the journal, moves between screens, and shows what goes wrong."""

import gc
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.screen import Screen
from textual.theme import Theme

from gonogo.journal.store import Journal, JournalError
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from gonogo.tui.actions import Actions
from gonogo.tui.base import Base, Opening
from gonogo.tui.field import TextField
from gonogo.tui.keyboard import Keyboard
from gonogo.tui.text.ink import line, visible
from gonogo.tui.themes import DARK, LIGHT, wants_no_color

# The first paint waits for neither pydantic nor a screen that is not shown.
if TYPE_CHECKING:
    from gonogo.spec.run import Launch

_FRAME_SENT_S = 0.02
_PUSH_TITLE, _POP_TITLE = "\x1b[22;0t", "\x1b[23;0t"


class Cockpit(App[str | None]):
    """Exits with the id of the run that was last on screen."""

    TITLE = "gonogo"
    CSS_PATH = "cockpit.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]
    journal: Journal

    def __init__(
        self,
        places: Places,
        actions: Actions,
        run_id: str | None = None,
        *,
        replay: bool = False,
        launch: "Launch | None" = None,
    ) -> None:
        super().__init__(ansi_color=wants_no_color() or None)
        self.places, self.actions, self.run_id = places, actions, run_id
        self.keyboard = Keyboard()
        self._replay, self._launch = replay, launch
        self._resources = AsyncExitStack()
        self._terminal_title = ""
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = "ansi-dark" if self.no_color else self._saved_theme()

    def _saved_theme(self) -> str:
        with suppress(OSError, ValueError):
            if (name := (self.places.data / "theme").read_text().strip()) in self.available_themes:
                return name
        return DARK.name

    def _save_theme(self, theme: Theme) -> None:
        if theme.name != self._saved_theme() and not self.no_color:
            with suppress(OSError):
                (self.places.data / "theme").write_text(theme.name)

    async def on_mount(self) -> None:
        try:
            self.journal = await self._resources.enter_async_context(Journal.open(self.places.data))
        except JournalError as problem:
            self.exit(None, return_code=2, message=line(str(problem)))
            return
        self._write(_PUSH_TITLE)
        self.theme_changed_signal.subscribe(self, self._save_theme)
        if self.run_id or self._launch:
            await self.push_screen(Opening())
            self.after_paint(lambda: self.attempt(self._open_first))
        else:
            await self.action_home()

    async def _open_first(self) -> None:
        if self._launch:
            await self._attempt(partial(self.start, self._launch))
        elif self.run_id:
            await self._attempt(partial(self.open_run, self.run_id, replay=self._replay))
        if isinstance(self.screen_stack[1], Opening):
            await self.action_home(self._launch)

    async def on_unmount(self) -> None:
        await self._resources.aclose()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            self.keyboard.saw(event)
        focused = self.focused if isinstance(event, events.Key | events.Paste) else None
        if event.is_forwarded or not (isinstance(focused, TextField) and focused.takes(event)):
            await super().on_event(event)

    async def _show(self, screen: Screen[None]) -> None:
        self.clear_notifications()
        while len(self.screen_stack) > 2:
            self.pop_screen()
        await (self.switch_screen if len(self.screen_stack) > 1 else self.push_screen)(screen)

    async def action_home(self, launch: "Launch | None" = None) -> None:
        from gonogo.tui.home.screen import Home

        await self._show(Home(self.places.project, launch))
        gc.unfreeze()

    async def start(self, launch: "Launch") -> None:
        await self.open_run(await self.actions.start(launch), is_new=True)

    async def open_run(
        self, run_id: str, *, replay: bool = False, is_new: bool = False, gate: str | None = None
    ) -> None:
        from gonogo.tui.feed import Live, Replay

        await self.journal.find(run_id)
        if replay:
            from gonogo.tui.run.replay import ReplayScreen

            await self._show(ReplayScreen(await Replay.open(self.journal, run_id)))
        else:
            from gonogo.tui.run.live import LiveScreen

            feed = await Live.open(self.journal, run_id, is_new=is_new)
            await self._show(LiveScreen(feed, gate))
        self.run_id = run_id

    def after_paint(self, callback: Callable[[], object]) -> None:
        """For slow imports. After a refresh, the writing thread has yet to send the frame."""
        self.screen.call_after_refresh(self.screen.set_timer, _FRAME_SENT_S, callback)

    def attempt(self, work: Callable[[], Awaitable[object]], owner: DOMNode | None = None) -> None:
        """Do something in the background. With an `owner`, it stops when that goes."""
        job: Any = partial(self._attempt, work)
        (owner or self).run_worker(job)

    async def _attempt(self, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except (BadInput, JournalError, OSError) as problem:
            from gonogo.tui.problems import resolve

            if await resolve(self, problem):
                await self._attempt(work)

    def notify(self, message: str, **options: Any) -> None:
        """One at a time, and never as markup: most quote a task, a path or a model."""
        self.clear_notifications()
        options.update(markup=False, timeout=4)
        super().notify(visible(message), **options)

    def entitle(self, title: str) -> None:
        if title != self._terminal_title:
            self._terminal_title = title
            self._write(f"\x1b]0;{line(title).plain:.100}\x07")

    def _write(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def action_flip_theme(self) -> None:
        if not self.no_color:
            self.theme = (LIGHT if self.current_theme.dark else DARK).name

    async def action_quit(self) -> None:
        if isinstance(self.screen, Base):
            await self.screen.request_quit()
        else:
            self.leave()

    def leave(self) -> None:
        self._write(f"\x1b]0;\x07{_POP_TITLE}")
        self.exit(self.run_id)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, Base):
            for title, bindings in screen.key_groups():
                owner = screen.focused if title == "This panel" and screen.focused else screen
                for each in bindings:
                    run = partial(self.run_action, each.action, owner)
                    yield SystemCommand(
                        each.description, f"{title} · {screen.key_names(each)}", run
                    )
        yield SystemCommand("Choose a theme", "Everywhere", self.action_change_theme)
