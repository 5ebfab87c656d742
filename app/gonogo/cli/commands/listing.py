"""`gonogo runs`."""

import time
from argparse import Namespace

from gonogo.cli.here import here
from gonogo.cli.print.output import say, say_json, table, warn
from gonogo.journal.store import Journal, RunSummary
from gonogo.spec.base import dollars
from gonogo.spec.text import one_line


async def runs(args: Namespace) -> None:
    async with Journal.open(here().data) as journal:
        found = await journal.runs()
    if args.json:
        say_json([_as_json(run) for run in found])
    elif found:
        header = ("RUN", "STARTED", "STATUS", "SPENT", "MISSION", "PROJECT", "REQUEST")
        say(table(header, map(_row, found)))
    else:
        warn("No runs yet. Try `gonogo demo`.")


def _row(run: RunSummary) -> tuple[str, ...]:
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started_at))
    spent = f"{dollars(run.spent_usd)} of {dollars(run.budget_usd)}"
    return (
        run.id,
        started,
        run.status,
        spent,
        run.mission,
        run.project.name,
        one_line(run.request, 50),
    )


def _as_json(run: RunSummary) -> dict[str, object]:
    return {
        "id": run.id,
        "status": run.status,
        "mission": run.mission,
        "request": run.request,
        "project": str(run.project),
        "spent_usd": run.spent_usd,
        "budget_usd": run.budget_usd,
        "started_at": run.started_at,
    }
