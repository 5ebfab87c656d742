"""`gonogo trust`."""

import sys
from argparse import Namespace

from gonogo.cli.exit_codes import ExitCode
from gonogo.cli.here import here
from gonogo.cli.output import say, warn
from gonogo.engine.launch import Setup
from gonogo.spec.trust import describe, remember


async def trust(args: Namespace) -> int:
    setup = Setup(here())
    agents, missions = setup.catalog.agents()[0], setup.catalog.missions()[0]
    powers = setup.untrusted(agents, missions)
    if not powers:
        warn("Nothing in this project waits for your trust.")
        return ExitCode.SUCCEEDED
    say(f"This project's files ask for:\n\n{describe(powers)}\n")
    if sys.stdin.isatty() and not args.yes:
        try:
            answer = input("Trust them? [y/N] ")
        except EOFError:
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            return ExitCode.FAILED
    remember(setup.places, powers)
    warn("Trusted. gonogo asks again if any of it changes.")
    return ExitCode.SUCCEEDED
