"""Child processes with bounded time and output, whose whole tree dies with us."""

import asyncio
import codecs
import os
import shutil
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gonogo.workspace.threads import to_its_end

HEAD_BYTES = 64 * 1024
TAIL_BYTES = 192 * 1024
STDOUT_LIMIT_BYTES = 16 * 1024 * 1024
_STOP_WAIT_S = 5
_PLAIN_OUTPUT = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "PYTHONUNBUFFERED": "1",
}
_FORCED_COLOUR = ("FORCE_COLOR", "CLICOLOR_FORCE", "PY_COLORS", "COLORTERM")


@dataclass(frozen=True)
class Command:
    text: str
    timeout_s: float | None = None
    sandboxed: bool = True
    background: bool = False
    stdin: bytes | None = None
    """With this, standard output is kept whole and apart."""
    env: Mapping[str, str] = field(default_factory=dict)
    readable: Sequence[Path] = ()
    on_output: Callable[[str], None] | None = None
    hosts: Sequence[str] = ()
    """Those that a person allowed, beyond the settings."""


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | None
    """None if the command timed out."""
    output: str
    """The head and tail of stdout and stderr together; only stderr when stdout is captured."""
    stdout: str = ""
    omitted_bytes: int = 0
    hint: str = ""
    """The grant that would help, when the sandbox seems to have blocked the command."""
    log: str = ""
    """Where all of a long output can be read."""
    pid: int | None = None
    """Of a command that goes on in the background."""
    blocked: tuple[str, ...] = ()
    """The hosts that it needs and may not reach."""


def shell(command: str) -> list[str]:
    return [shutil.which("bash") or "bash", "-c", "--", command]


def plain_output(env: Mapping[str, str]) -> dict[str, str]:
    return {name: env[name] for name in env if name not in _FORCED_COLOUR} | _PLAIN_OUTPUT


def script_argv(script: Path) -> list[str]:
    """Runs one of this package's standalone scripts, untouched by the project's Python set-up."""
    return [os.path.realpath(sys.executable), "-I", "-S", str(script)]


def tethered(argv: Sequence[str]) -> list[str]:
    """The argv for a child of ours whose whole tree dies with us, even on SIGKILL."""
    return [*script_argv(Path(__file__).with_name("tether.py")), str(os.getpid()), *argv]


class Excerpt:
    """The two ends of a stream."""

    def __init__(
        self, head_bytes: int, tail_bytes: int, on_text: Callable[[str], None] | None = None
    ) -> None:
        self._head_bytes, self._tail_bytes = head_bytes, tail_bytes
        self._head, self._tail = bytearray(), bytearray()
        self.omitted_bytes, self.on_text = 0, on_text
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def add(self, data: bytes) -> None:
        # Listeners journal what they hear, so they get a bounded amount too.
        if self.on_text and not self.omitted_bytes:
            self.on_text(self._decoder.decode(data))
        room = self._head_bytes - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._tail_bytes)
        del self._tail[:excess]
        self.omitted_bytes += excess

    def text(self) -> str:
        gap = f"\n[… {self.omitted_bytes:,} bytes omitted …]\n" if self.omitted_bytes else ""
        return (self._head + gap.encode() + self._tail).decode(errors="replace")


class _Child(asyncio.SubprocessProtocol):
    def __init__(self, capture_stdout: bool, on_output: Callable[[str], None] | None) -> None:
        self.output = Excerpt(HEAD_BYTES, TAIL_BYTES, on_output)
        self.stdout = Excerpt(STDOUT_LIMIT_BYTES, 0)
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self._capture_stdout = capture_stdout

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        (self.stdout if fd == 1 and self._capture_stdout else self.output).add(data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def happens(event: asyncio.Event, within_s: float | None) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(within_s):
            await event.wait()
    return event.is_set()


async def run_process(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout_s: float | None,
    stdin: bytes = b"",
    capture_stdout: bool = False,
    on_output: Callable[[str], None] | None = None,
) -> CommandResult:
    """Nothing that the program started is left when this returns or is cancelled."""
    child = _Child(capture_stdout, on_output)
    try:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: child,
            *tethered(argv),
            cwd=cwd,
            env=plain_output(env),
            stdin=asyncio.subprocess.PIPE if stdin else asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE if capture_stdout else asyncio.subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return CommandResult(126, f"The command could not start: {error}")
    try:
        if stdin and isinstance(pipe := transport.get_pipe_transport(0), asyncio.WriteTransport):
            pipe.write(stdin)
            pipe.write_eof()
        finished = await happens(child.exited, timeout_s)
    finally:
        if not child.exited.is_set():
            with suppress(ProcessLookupError):
                os.kill(transport.get_pid(), signal.SIGTERM)
        # Closing the transport early would kill the tether before it has cleared up.
        await to_its_end(_close(transport, child))
    return CommandResult(
        transport.get_returncode() if finished else None,
        child.output.text(),
        child.stdout.text(),
        child.output.omitted_bytes + child.stdout.omitted_bytes,
    )


async def _close(transport: asyncio.SubprocessTransport, child: _Child) -> None:
    await happens(child.drained, _STOP_WAIT_S)
    transport.close()
