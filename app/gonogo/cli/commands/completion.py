"""`gonogo completion`."""

from argparse import Namespace, _SubParsersAction

import shtab

from gonogo.cli.parser import build_parser

_AGENTS = "gonogo agents 2>/dev/null | awk 'NR > 1 {print $1}'"
_RUNS = "echo last; gonogo runs 2>/dev/null | awk 'NR > 1 {print $1}'"


async def completion(args: Namespace) -> None:
    parser = build_parser()
    sources = {
        "AGENT": shtab.cmd(_AGENTS),
        "RUN": shtab.cmd(_RUNS),
        "DIR": shtab.DIRECTORY,
        **dict.fromkeys(("FILE", "PATH", "NAME|FILE"), shtab.FILE),
    }
    [commands] = (each for each in parser._actions if isinstance(each, _SubParsersAction))
    # What --help leaves out is not for people to type.
    commands.choices = {name: each for name, each in commands.choices.items() if each.description}
    for command in commands.choices.values():
        for argument in command._actions:
            if argument.metavar in sources:
                argument.complete = sources[argument.metavar]
    print(shtab.complete(parser, args.shell))
