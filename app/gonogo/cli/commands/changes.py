"""`diff`, `apply` and `undo`: what a run did to files."""

import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gonogo.cli.commands.installing import offer_install
from gonogo.cli.exit_codes import ExitCode
from gonogo.cli.here import here, named_run, require_own_last
from gonogo.cli.print.output import say, warn
from gonogo.engine.files import reading, writing
from gonogo.engine.files.run_branch import RunBranch, drop_spent_installs
from gonogo.journal.recorder import Recorder, recording
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from gonogo.workspace.git.command import GitFailed


@asynccontextmanager
async def _branch(recorder: Recorder) -> AsyncIterator[RunBranch]:
    try:
        yield RunBranch(recorder, Places.of(recorder.state.project))
    except GitFailed as failure:
        raise BadInput(f"git failed in {recorder.state.project}: {failure}") from None


@asynccontextmanager
async def _changing(name: str) -> AsyncIterator[Recorder]:
    async with named_run(name) as (journal, run_id), recording(journal, run_id) as recorder:
        require_own_last(name, run_id, recorder.state.project)
        writing.settle_cut_writes(recorder)
        await writing.settle_other_runs(recorder)
        yield recorder


async def diff(args: Namespace) -> None:
    async with named_run(args.run) as (journal, run_id):
        patch = await reading.changes(Recorder(journal, await journal.state(run_id)))
        if not patch:
            warn(f"Run {run_id} has changed no file.")
        elif not sys.stdout.isatty():
            sys.stdout.write(patch)
        elif args.print or not sys.stdin.isatty():
            say(patch.rstrip("\n"))
        else:
            from gonogo.cli.actions import Actions
            from gonogo.tui.app import Cockpit

            await Cockpit(here(), Actions(journal, here()), run_id, diff=patch).run_async()


async def apply(args: Namespace) -> int:
    async with _changing(args.run) as recorder:
        state, run_id = recorder.state, recorder.state.id
        if not state.has_unapplied_changes:
            raise BadInput(f"Run {run_id} has no changes that wait to be applied.")
        before = len(state.written)
        async with _branch(recorder) as branch:
            conflict = await branch.apply(list(state.tasks)[-1], state.head_commit or "")
        await recorder.commit()
        drop_spent_installs(recorder)
    if conflict:
        say(conflict.diff)
        paths = ", ".join(conflict.paths)
        warn(f"Nothing was applied. You and the run both changed lines of {paths}.")
        warn(
            f"Settle them in your files and try again. `gonogo diff {run_id}` shows the run's side."
        )
        return ExitCode.FAILED
    for write in state.written[before:]:
        say(f"{'changed' if write.after else 'removed'} {write.path}")
    return await offer_install(branch.protected, [each.path for each in state.written[before:]])


async def undo(args: Namespace) -> None:
    async with _changing(args.run) as recorder:
        restored, left = await writing.undo(recorder)
    for path in restored:
        say(f"restored {path}")
    for path in left:
        say(f"left alone {path}: it changed after the run wrote it")
    if not restored and not left:
        warn(f"Run {recorder.state.id} has left nothing in the project to undo.")
