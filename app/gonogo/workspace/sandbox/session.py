"""One sandbox that lasts as long as its task, so that a command can reach what another started."""

import asyncio
import json
import signal
import socket
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gonogo.workspace.process.run import plain_output, tethered

_STOP_WAIT_S = 5


class SessionEnded(OSError):
    pass


@dataclass
class Process:
    pid: int
    """As other commands see it. It is also the id of its group."""
    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter

    async def wait(self) -> int:
        """Its exit code. Cancelling this kills it."""
        try:
            return int(await self._reader.readline())
        except (ValueError, OSError):
            return 128 + signal.SIGKILL
        finally:
            self._writer.close()


class Session:
    def __init__(self, process: asyncio.subprocess.Process, control: socket.socket) -> None:
        self._process, self._control = process, control
        self._pauses = 0
        self.held = AsyncExitStack()
        """What ends with the session."""

    @classmethod
    async def start(cls, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> "Session":
        control, far_end = socket.socketpair()
        with far_end:
            process = await asyncio.create_subprocess_exec(
                # Bubblewrap alone leaves a child behind if we are killed while it starts.
                *tethered(argv),
                cwd=cwd,
                env=env,
                stdin=far_end.fileno(),
                stdout=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,
            )
        return cls(process, control)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    async def _request(self, request: object, *descriptors: int) -> socket.socket:
        line, far_end = socket.socketpair()
        line.setblocking(False)
        loop = asyncio.get_running_loop()
        try:
            with far_end, suppress(OSError):
                socket.send_fds(self._control, [b"."], [far_end.fileno(), *descriptors])
                # macOS may close a socket on its way, unless the sender still holds it too.
                waits = [*map(loop.create_task, (_readable(line), self._process.wait()))]
                try:
                    await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    for each in waits:
                        each.cancel()
                    await asyncio.wait(waits)
                line.recv(1)
                await loop.sock_sendall(line, json.dumps(request).encode() + b"\n")
        except BaseException:
            line.close()
            raise
        return line

    async def _why_silent(self) -> SessionEnded:
        said = b""
        with suppress(TimeoutError):
            assert self._process.stderr
            said = await asyncio.wait_for(self._process.stderr.read(2000), 1)
        return SessionEnded(said.decode(errors="replace").strip() or "the sandbox did not start it")

    async def spawn(
        self, argv: Sequence[str], env: Mapping[str, str], streams: Sequence[int]
    ) -> Process:
        line = await self._request({"argv": argv, "env": plain_output(env)}, *streams)
        reader, writer = await asyncio.open_connection(sock=line)
        try:
            return Process(int(await reader.readline()), reader, writer)
        except BaseException as error:
            writer.close()
            if isinstance(error, ValueError | OSError):
                raise await self._why_silent() from None
            raise

    async def new_socket(self, family: socket.AddressFamily) -> socket.socket:
        """A socket of the sandbox's own network, for the engine to listen or connect with."""
        with await self._request({"family": family}) as line:
            await _readable(line)
            with suppress(OSError, IndexError):
                made = socket.socket(fileno=socket.recv_fds(line, 1, 1)[1][0])
                made.set_inheritable(False)
                made.setblocking(False)
                return made
        raise await self._why_silent()

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """So that no command can swap a file for a link while the engine works on it."""
        self._pauses += 1
        try:
            await self._signal(signal.SIGSTOP)
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                await self._signal(signal.SIGCONT)

    async def is_idle(self) -> bool:
        return not await self._signal(0)

    async def _signal(self, number: int) -> bool:
        """Whether any process got it."""
        with await self._request({"signal": number}) as line, suppress(OSError):
            await _readable(line)
            return bool(line.recv(1))
        return False

    async def close(self) -> None:
        """Nothing that a command started is left when this returns."""
        self._control.close()
        try:
            await asyncio.wait_for(self._process.wait(), _STOP_WAIT_S)
        except TimeoutError:
            self._process.terminate()
            await self._process.wait()
        finally:
            await self.held.aclose()


async def _readable(line: socket.socket) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(line, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(line)
