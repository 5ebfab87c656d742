"""`gonogo trust`."""

import select
import sys
from argparse import Namespace
from contextlib import suppress

from gonogo.cli.exit_codes import ExitCode
from gonogo.cli.here import here
from gonogo.cli.launching import optional_powers
from gonogo.cli.print.output import agrees, say, warn
from gonogo.engine.start.setup import Setup
from gonogo.spec.config.trust import describe, remember, untrusted
from gonogo.spec.evals.file import cases_of
from gonogo.spec.problems import BadInput


async def trust(args: Namespace) -> int:
    setup = Setup(here())
    agents, missions = setup.catalog.agents()[0], setup.catalog.missions()[0]
    powers = setup.untrusted(agents, missions) + optional_powers(setup.places)
    for agent in agents:
        # A broken file of cases has no power; `lint` reports it.
        with suppress(BadInput):
            cases = cases_of(agent, setup.places)
            powers += untrusted(setup.places, (power for case in cases for power in case.powers()))
    if not powers:
        warn("Nothing in this project waits for your trust.")
        return ExitCode.SUCCEEDED
    say(f"This project's files ask for:\n\n{describe(powers)}\n")
    if not args.yes and not _does_not_object():
        warn("Nothing was trusted.")
        return ExitCode.FAILED
    remember(setup.places, powers)
    warn("Trusted. gonogo asks again if any of it changes.")
    return ExitCode.SUCCEEDED


def _does_not_object() -> bool:
    """A script that gives no answer has said yes by running the command."""
    if sys.stdin.isatty():
        return agrees("Trust them?")
    has_input = select.select([sys.stdin], [], [], 0.2)[0]
    answer = (sys.stdin.readline() if has_input else "") or "yes"
    return answer.strip().lower() in ("y", "yes")
