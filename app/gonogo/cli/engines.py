"""Runs an engine: in this process, or detached so that it outlives the terminal."""

import asyncio
import gc
import os
import signal
import subprocess
import sys

from gonogo.journal.controls import MakeWay
from gonogo.journal.recorder import OnCommit, make_way
from gonogo.journal.state import RunState
from gonogo.journal.store import Journal
from gonogo.models.connect import Wires, connect
from gonogo.models.wire import Wire
from gonogo.spec.config.model import Model
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput

LINGER_S = 600
START_PATIENCE_S = 20


def _connect(model: Model) -> Wire:
    if model.api == "scripted":
        from gonogo.demo.wire import ScriptedWire

        return ScriptedWire()
    # What an SDK's import makes lives as long as the process, so the collector need not visit it.
    gc.disable()
    try:
        return connect(model)
    finally:
        gc.freeze()
        gc.enable()


async def drive_here(
    journal: Journal,
    places: Places,
    run_id: str,
    *,
    retry: bool,
    linger_s: float = 0,
    on_commit: OnCommit | None = None,
    only_answers: bool = False,
) -> RunState:
    from gonogo.engine.run.driver import Driver

    if retry:
        # A resume may bring a new key, which an engine that is still waiting would never see.
        await make_way(journal, run_id, MakeWay())
    wires = Wires(_connect)
    driver = Driver(journal, places, wires, linger_s, on_commit, only_answers=only_answers)
    loop = asyncio.get_running_loop()
    # Under nohup, the user has said that a lost terminal must not stop the run.
    stops = [signal.SIGINT, signal.SIGTERM]
    stops += [signal.SIGHUP] if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN else []
    for number in stops:
        loop.add_signal_handler(number, driver.interrupted.set)
    try:
        return await driver.drive(run_id, retry=retry)
    finally:
        for number in stops:
            loop.remove_signal_handler(number)


async def detach(
    journal: Journal,
    places: Places,
    run_id: str,
    *,
    retry: bool = False,
    only_answers: bool = False,
) -> None:
    """Returns once an engine holds the run."""
    if retry:
        await make_way(journal, run_id, MakeWay())
    lock = journal.lock(run_id)
    if lock.is_held():
        return
    log = places.data / "logs" / f"{run_id}.log"
    log.parent.mkdir(exist_ok=True)
    home = {"GONOGO_HOME": str(places.data)} if os.environ.get("GONOGO_HOME") else {}
    # -P keeps the project's own modules from shadowing ours.
    argv = [sys.executable, "-P", "-m", "gonogo", "engine", run_id, *(["--retry"] if retry else [])]
    argv += ["--only-answers"] * only_answers
    with log.open("ab") as output:
        start = output.tell()
        process = subprocess.Popen(
            argv,
            cwd=places.data,
            env=os.environ | home,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    for _ in range(START_PATIENCE_S * 50):
        if process.poll():
            said = log.read_bytes()[start:].decode(errors="replace").strip()
            raise BadInput(f"The engine did not start: {said[-2000:]}")
        if process.returncode == 0 or lock.is_held():
            return
        await asyncio.sleep(0.02)
