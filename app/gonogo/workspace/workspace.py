"""A task's files, and the commands and services that run on them."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gonogo.spec.config.settings import SandboxSettings, Service
from gonogo.workspace.processes import Change, CommandResult, run_process, shell
from gonogo.workspace.protected import Location, Protected
from gonogo.workspace.services import RunningService, ServiceFailed, free_port, running
from gonogo.workspace.threads import in_thread

if TYPE_CHECKING:
    from gonogo.workspace.stage import Stage

__all__ = ["Change", "CommandResult", "Location", "RunningService", "ServiceFailed", "Workspace"]


class Workspace:
    """`project` is the path that agents and commands see; `root` is where the files really are."""

    def __init__(
        self,
        project: Path,
        scratch: Path,
        protected: Protected,
        sandbox: SandboxSettings,
        root: Path | None = None,
    ) -> None:
        self.project, self.root, self.protected = project, root or project, protected
        self._scratch, self._grants = scratch, sandbox
        self._stage: Stage | None = None
        self._turn = asyncio.Lock()

    def locate(self, path: str) -> Location:
        # Python refuses a NUL in a path; with a stand-in it is one more file that does not exist.
        given = self.project / os.path.expanduser(path.replace("\0", "\ufffd"))
        real = Path(os.path.realpath(self._in_root(given)))
        # A link, or a way out and back in, may lead to the user's own folder.
        if (mapped := self._in_root(real)) != real:
            real = Path(os.path.realpath(mapped))
        return Location(real, _below(real, self.root))

    def _in_root(self, path: Path) -> Path:
        if _below(path, self.root) or not (relative := _below(path, self.project)):
            return path
        leaves = os.path.normpath(relative).split("/")[0] == ".."
        return path if leaves else self.root / relative

    def submodule_around(self, relative: str) -> str | None:
        """Only in a worktree, whose branch can hold no change to one."""
        return next(
            (each for each in self._submodules if f"{relative}/".startswith(f"{each}/")), None
        )

    @cached_property
    def _submodules(self) -> list[str]:
        if self.root == self.project:
            return []
        folders = (self.root, *self.root.parents)
        top = next((each for each in folders if (each / ".git").exists()), self.root)
        listing = top / ".gitmodules"
        text = listing.read_text(errors="replace") if listing.is_file() else ""
        paths = re.findall(r'^\s*path\s*=\s*"?(.+?)"?\s*$', text, re.MULTILINE)
        return [relative for path in paths if (relative := _below(top / path, self.root))]

    async def run(
        self,
        command: str,
        *,
        timeout_s: float,
        sandboxed: bool = True,
        stdin: bytes = b"",
        capture_stdout: bool = False,
        env: Mapping[str, str] = {},
        ports: Sequence[int] = (),
        readable: Sequence[Path] = (),
        on_output: Callable[[str], None] | None = None,
        wanted: Callable[[str], bool] | None = None,
    ) -> CommandResult:
        """Run a bash command in the private copy or, if not `sandboxed`, in `root` itself.

        Files that git ignores count as changes only if `wanted`, which is called in a thread.
        """
        execute = partial(
            run_process,
            timeout_s=timeout_s,
            stdin=stdin,
            capture_stdout=capture_stdout,
            on_output=on_output,
        )
        if not sandboxed:
            variables = await in_thread(self._unconfined_variables)
            return await execute(shell(command), cwd=self.root, env=variables | dict(env))
        from gonogo.workspace.stage import STAGE_FAULTS

        async with self._turn:
            try:
                stage = await in_thread(self._own_stage)
                launch = await in_thread(
                    partial(stage.prepare, command, env, ports=ports, readable=readable)
                )
                result = await execute(launch.argv, cwd=launch.cwd, env=launch.env)
                changes, skipped = await in_thread(partial(stage.mirror.changes, wanted))
            except STAGE_FAULTS as fault:
                await in_thread(self._drop_stage)
                return CommandResult(126, f"The command's private copy failed: {fault}.")
        return replace(result, changes=changes, skipped=skipped, hint=stage.hint(launch, result))

    async def uncommitted(self) -> list[str]:
        """The paths in a worktree that differ from its commit, but for those that git ignores."""
        from gonogo.workspace.git import Git

        git = Git.at(self.root, self.protected.environment())
        return await in_thread(lambda: list(git.fields("ls-files", "-zmo", "--exclude-standard")))

    def _unconfined_variables(self) -> dict[str, str]:
        from gonogo.workspace.toolchains import with_source_roots, with_virtualenv

        env = with_virtualenv(self.protected.environment(), [self.root, self.project])
        return env if self.root == self.project else with_source_roots(env, self.project, self.root)

    def _own_stage(self) -> "Stage":
        from gonogo.workspace.stage import Stage

        if self._stage is None:
            self._stage = Stage(
                self.project, self.root, self._scratch, self.protected, self._grants
            )
        return self._stage

    def _drop_stage(self) -> None:
        stage, self._stage = self._stage, None
        if stage:
            stage.remove()

    @asynccontextmanager
    async def service(self, service: Service) -> AsyncIterator[RunningService]:
        """Serves the task's files as they are now, from a copy of its own."""
        from gonogo.workspace.stage import STAGE_FAULTS

        port = free_port()
        twin = Workspace(self.project, self._scratch, self.protected, self._grants, self.root)
        try:
            try:
                stage = await in_thread(twin._own_stage)
                env = {"PORT": str(port), "BROWSER": "none"}
                launch = await in_thread(
                    partial(stage.prepare, service.command, env, serve_ports=[port])
                )
            except STAGE_FAULTS as fault:
                raise ServiceFailed(f"The service's private copy failed: {fault}.") from fault

            async def serve(log: Callable[[str], None]) -> CommandResult:
                # Some dev servers stop when their input ends, so theirs stays open.
                result = await run_process(
                    launch.argv,
                    cwd=launch.cwd,
                    env=launch.env,
                    timeout_s=None,
                    stdin=None,
                    on_output=log,
                )
                return replace(result, hint=stage.hint(launch, result))

            async with running(service, port, serve) as started:
                yield started
        finally:
            await twin.close()

    async def close(self) -> None:
        """Removes the private copy."""
        async with self._turn:
            if self._stage:
                await in_thread(self._drop_stage)


def _below(path: Path, folder: Path) -> str | None:
    """`relative_to` at a tenth of the cost; every tool call asks several times."""
    inner, outer = f"{path}/", f"{str(folder).rstrip('/')}/"
    return (inner[len(outer) : -1] or ".") if inner.startswith(outer) else None
