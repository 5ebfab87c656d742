"""A harness's sandbox. It sees its installation and a home of its own, and reaches one port."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from gonogo.spec.config.harness import Harness
from gonogo.workspace.files import make_way, remove_tree
from gonogo.workspace.harnesses import installed
from gonogo.workspace.process.run import script_argv
from gonogo.workspace.protected import Protected
from gonogo.workspace.sandbox import confine, mounts, toolchains
from gonogo.workspace.sandbox.confine import MOUNTED_SERVER, SERVER
from gonogo.workspace.sandbox.mounts import Mount
from gonogo.workspace.sandbox.ports import Stream, own_socket
from gonogo.workspace.sandbox.session import Session
from gonogo.workspace.threads import in_thread, to_its_end

_MOUNTED_HOME = Path("/run/gonogo/home")
_LONGEST_LINE_BYTES = 2**28


@dataclass(frozen=True)
class HarnessBox:
    listener: socket.socket
    """Bound to a port of the sandbox's loopback."""
    home: Path
    cwd: Path
    """This and `home` as the program sees them."""
    _real_home: Path
    _session: Session
    _programs: Sequence[Path]

    def write(self, name: str, text: str) -> None:
        make_way(self._real_home, name).write_text(text, "utf-8", "replace")

    @asynccontextmanager
    async def start(
        self, arguments: Sequence[str], env: Mapping[str, str]
    ) -> AsyncIterator[Stream]:
        """Its standard input and output."""
        folders = [*(str(each.parent) for each in self._programs[1:]), os.defpath]
        own = {"HOME": str(self.home), "PATH": os.pathsep.join(folders), "LANG": "C.UTF-8"}
        own["TMPDIR"] = str(self.home / "tmp")
        make_way(self._real_home, "tmp").mkdir()
        near, far = socket.socketpair()
        with near:
            with far, self._log.open("wb") as log:
                argv = [str(self._programs[0]), *arguments]
                streams = [far.fileno(), far.fileno(), log.fileno()]
                process = await self._session.spawn(argv, own | dict(env), streams)
            ending = asyncio.create_task(process.wait())
            reader, writer = await asyncio.open_connection(sock=near, limit=_LONGEST_LINE_BYTES)
            try:
                yield reader, writer
            finally:
                writer.close()
                ending.cancel()

    @property
    def _log(self) -> Path:
        return self._real_home.with_name("stderr")

    def last_words(self) -> str:
        """The end of its standard error."""
        return self._log.read_bytes()[-1500:].decode(errors="replace").strip()


@asynccontextmanager
async def harness_box(
    harness: Harness, folder: Path, protected: Protected
) -> AsyncIterator[HarnessBox]:
    """Its home stays in `folder`. Raises BadInput if it cannot run here."""
    found = await in_thread(lambda: installed(harness, protected.places.lineage[0]))
    programs = [each.resolve() for each in found.programs]
    home, empty, can_mount = folder / "home", folder / "empty", confine.can_mount()
    for each in (home, empty):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    # What a harness tells the model of its folder is then true of the task's commands too.
    cwd, seen_home = (protected.places.project, _MOUNTED_HOME) if can_mount else (empty, home)
    server = MOUNTED_SERVER if can_mount else SERVER
    own = [Mount(cwd, empty), Mount(seen_home, home, writable=True), Mount(server, SERVER)]
    arranged = await in_thread(lambda: _arrange(programs, own, protected))
    # Seatbelt has no loopback of its own, and must know the port before it starts.
    with await own_socket(socket.AF_INET) as shared:
        ports = []
        if not can_mount:
            shared.bind(("127.0.0.1", 0))
            ports = [shared.getsockname()[1]]
        confinement = confine.Confinement(arranged, cwd, ports)
        argv = await in_thread(
            lambda: confine.confine_server(server, confinement, folder / "sealed")
        )
        session = await Session.start(argv, empty, {})
        try:
            with await session.new_socket(socket.AF_INET) if can_mount else shared as listener:
                if can_mount:
                    listener.bind(("127.0.0.1", 0))
                yield HarnessBox(listener, seen_home, cwd, home, session, programs)
        finally:
            session.held.callback(remove_tree, home / "tmp")
            await to_its_end(session.close())


def _arrange(programs: Sequence[Path], own: list[Mount], protected: Protected) -> list[Mount]:
    top, python = protected.places.lineage[0], Path(script_argv(SERVER)[0])
    folders = {toolchains.installation(each.parent) for each in (python, *programs)}
    tools = mounts.toolchain_mounts(folders, top, protected)
    hidden = [*protected.secret_paths, *mounts.listening_sockets(), *mounts.system_histories()]
    hidden += mounts.secrets_in(tools, protected, are_tools=True)
    # The home folder and the repository may lie in a folder of the system.
    empty = {Path.home().resolve(), top, *([Path("/tmp")] if confine.can_mount() else [])}
    blank = [Mount(path, None) for path in empty - {Path("/")}]
    return mounts.arrange([*mounts.system_mounts(), *blank, *tools, *own], hidden, set())
