"""A task's files, and the commands and services that run on them."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gonogo.spec.config.settings import Service, Settings
from gonogo.spec.places import VENV_NAMES
from gonogo.workspace.files import below
from gonogo.workspace.process.run import Command, CommandResult
from gonogo.workspace.protected import MOUNTED_LOGS, Location, Protected
from gonogo.workspace.threads import in_thread

if TYPE_CHECKING:
    from gonogo.workspace.checkout.checkout import Checkout
    from gonogo.workspace.checkout.dependencies import Dependencies
    from gonogo.workspace.run_files import RunFiles
    from gonogo.workspace.sandbox.services import RunningService
    from gonogo.workspace.sandbox.terminal import Terminal

_SETUP_TIMEOUT_S = 1800


def _no_files() -> "RunFiles":
    raise AssertionError("a workspace outside any run only tells where paths lead")


class Workspace:
    """`project` is the path that agents and commands see; `root` is where the files really are.

    With a `commit`, the task starts from that. Without, it starts from the user's files, and has no
    checkout until its first command. If it `follows` them, its file tools stay on those files.
    """

    def __init__(
        self,
        protected: Protected,
        settings: Settings,
        files: Callable[[], "RunFiles"] = _no_files,
        name: str = "",
        commit: str | None = None,
        follows: bool = False,
    ) -> None:
        self.protected, self.follows = protected, follows
        self.project = self.root = protected.places.project
        self._settings, self._files, self._name, self._commit = settings, files, name, commit
        self.checkout: Checkout | None = None
        self._dependencies: Dependencies | None = None
        self._terminal: Terminal | None = None
        self._opening = asyncio.Lock()
        self.turn = asyncio.Lock()
        """Held by a task or its delegate from a command until its changes are judged."""

    async def open(self, layers: Sequence[Path] | None = None) -> "Checkout":
        """The task's checkout, as a restart left it, or else a new one.

        `layers` names the folders of installs that it sees, in place of the run's own.
        """
        from gonogo.workspace.checkout.borrowing import give_back
        from gonogo.workspace.checkout.dependencies import Dependencies
        from gonogo.workspace.sandbox.terminal import Terminal
        from gonogo.workspace.sandbox.view import View

        async with self._opening, AsyncExitStack() as on_failure:
            if self.checkout:
                return self.checkout
            files, grants = self._files(), self._settings.sandbox
            checkout = await in_thread(partial(files.checkout, self._name))
            on_failure.callback(checkout.stop_watching)
            if self.follows and not checkout.is_ready:
                await in_thread(checkout.users_watch.take_changed)
            found = await in_thread(
                partial(files.inventory, self.protected, fresh=not self._commit)
            )
            if not checkout.is_ready:
                await in_thread(partial(checkout.fill, self._commit, found))
                await self._set_up(checkout)
                await in_thread(checkout.mark_ready)
                if self.follows:
                    await in_thread(checkout.start_watching)
            await in_thread(partial(give_back, checkout))
            layers = [files.layers] if layers is None else layers
            self._dependencies = Dependencies(
                checkout, found.dependencies, layers, partial(files.hidden_in, self.protected)
            )
            view = await in_thread(
                partial(View, checkout, self._dependencies, self.protected, grants)
            )
            left_out = list(map(checkout.store.layout.in_project, found.secrets))
            self._terminal = Terminal(view, self.protected, grants, left_out)
            self.checkout, self.root = checkout, self.project if self.follows else checkout.root
            on_failure.pop_all()
            return checkout

    async def _set_up(self, checkout: "Checkout") -> None:
        from gonogo.workspace.sandbox.terminal import run_unconfined

        if self._commit and (setup := self._settings.worktree.setup):
            command, env = Command(setup, _SETUP_TIMEOUT_S), self.protected.environment()
            result = await run_unconfined(command, checkout.root, env)
            if result.exit_code != 0:
                end = "timed out" if result.exit_code is None else f"exited {result.exit_code}"
                raise OSError(f"[worktree] setup `{setup}` {end}:\n{result.output[-4000:]}")

    def locate(self, path: str) -> Location:
        # Python refuses a NUL in a path; with a stand-in it is one more file that does not exist.
        given = os.path.join(self.project, os.path.expanduser(path.replace("\0", "\ufffd")))
        if self.checkout and os.path.dirname(given) == str(MOUNTED_LOGS):
            given = f"{self.checkout.logs}/{os.path.basename(given)}"
        real = os.path.realpath(self._in_root(given))
        # A link, or a way out and back in, may lead to the user's own folder.
        if (mapped := self._in_root(real)) != real:
            real = os.path.realpath(mapped)
        return Location(Path(real), below(real, self.root))

    def _in_root(self, path: str) -> str:
        if below(path, self.root) or not (relative := below(path, self.project)):
            return path
        leaves = os.path.normpath(relative).split("/")[0] == ".."
        return path if leaves else f"{self.root}/{relative}"

    def submodule_around(self, relative: str) -> str | None:
        """Only on the run's commits, which can hold no change to one."""
        return next(
            (each for each in self._submodules if f"{relative}/".startswith(f"{each}/")), None
        )

    @cached_property
    def _submodules(self) -> list[str]:
        from gonogo.workspace.checkout.layout import submodules_of

        found = submodules_of(self._files().store.layout.top) if self._commit else []
        return [relative for each in found if (relative := below(each, self.project))]

    def git_variables(self, folder: Path) -> dict[str, str]:
        if not self.checkout or not folder.is_relative_to(self._files().scratch):
            return {}
        relative = below(folder, self.checkout.root)
        is_indexed = relative is not None and not self.submodule_around(relative)
        return self.checkout.git_variables(self.checkout.tree if is_indexed else folder)

    def is_log(self, location: Location) -> bool:
        return bool(self.checkout and location.real.parent == self.checkout.logs)

    def where_read(self, location: Location, hops: int = 20) -> Location:
        """Scratch files, dependencies and what is lent are read where commands get them from.

        A link there may lead to another path, which the caller must judge anew.
        """
        checkout, relative = self.checkout, location.relative
        if not checkout or not self._dependencies or relative is None:
            return location
        path = checkout.store.layout.prefix + relative
        places = self._dependencies.places_of(path)
        places += [
            self.project / relative for lent in checkout.lent if f"{path}/".startswith(f"{lent}/")
        ]
        places += [location.real, checkout.root / relative]
        parts = relative.split("/")
        for place in places:
            steps = [*reversed(place.parents[: len(parts) - 1]), place]
            # The first link on the way leads where it would for a command.
            if link := next((n for n, step in enumerate(steps, 1) if step.is_symlink()), None):
                target = os.path.join(
                    *parts[: link - 1], os.readlink(steps[link - 1]), *parts[link:]
                )
                return self.where_read(self.locate(target), hops - 1) if hops else location
            if place.is_dir():
                # An overlay's top layer has only what changed, and a search wants it all.
                return Location(
                    next(filter(Path.is_dir, [*reversed(places[:-2]), place])), relative
                )
            if place.exists():
                return Location(place, relative)
        return location

    async def _up_to_date(self) -> tuple["Checkout", "Terminal"]:
        was_open, checkout = bool(self.checkout), await self.open()
        if self.follows and was_open and await in_thread(checkout.is_behind):
            inventory = await in_thread(
                partial(self._files().inventory, self.protected, fresh=True)
            )
            async with self.paused():
                await in_thread(partial(checkout.follow, inventory))
        assert self._terminal
        return checkout, self._terminal

    async def run(self, command: Command) -> CommandResult:
        from gonogo.workspace.git.command import GitFailed
        from gonogo.workspace.sandbox.terminal import run_unconfined
        from gonogo.workspace.sandbox.toolchains import with_virtualenv

        if self.follows and not command.sandboxed:
            env = self.protected.environment()
            active = Path(env.get("VIRTUAL_ENV", "/"))
            venvs = [active] * active.is_relative_to(self.project)
            venvs += [self.project / name for name in VENV_NAMES]
            venv = next((each for each in venvs if (each / "pyvenv.cfg").is_file()), None)
            return await run_unconfined(command, self.project, with_virtualenv(env, venv))
        try:
            checkout, terminal = await self._up_to_date()
            return await terminal.run(command, checkout.root)
        except (OSError, GitFailed) as fault:
            return CommandResult(126, f"The command could not start: {fault}.")

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """While the engine reads or writes the checkout, whatever runs in it stands still."""
        async with self._terminal.paused() if self._terminal else nullcontext():
            yield

    @asynccontextmanager
    async def service(
        self, service: Service, readable: Sequence[Path] = ()
    ) -> AsyncIterator["RunningService"]:
        """Runs beside the task's commands, on the same files."""
        from gonogo.workspace.sandbox.ports import free_port
        from gonogo.workspace.sandbox.services import running

        port, (checkout, terminal) = free_port(), await self._up_to_date()
        env = {"PORT": str(port), "BROWSER": "none"}

        async def serve(log: Callable[[str], None]) -> CommandResult:
            return await terminal.run(
                Command(service.command, env=env, on_output=log), checkout.root
            )

        async with terminal.serving(port, readable), running(service, port, serve) as started:
            yield started

    async def close(self) -> None:
        """Ends all that its commands started. The files stay."""
        if self.checkout:
            self.checkout.stop_watching()
        if self._terminal:
            await self._terminal.close()

    async def hand_on_installs(self, layers: Path | None = None) -> None:
        """To the run's own layers, unless others are named."""
        await self.close()
        if self._dependencies:
            await in_thread(partial(self._dependencies.hand_on, layers or self._files().layers))
