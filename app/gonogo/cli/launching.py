"""From arguments to a frozen spec."""

import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import ValidationError

from gonogo.cli.print.output import warn
from gonogo.spec.config import trust
from gonogo.spec.parse.source import explain
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from gonogo.spec.run import Launch

T = TypeVar("T")


def launch_from(args: Namespace, places: Places) -> Launch:
    passed = Launch.model_fields.keys() & vars(args).keys()
    fields = {name: getattr(args, name) for name in passed}
    fields["request"] = sys.stdin.read().strip() if args.words == ["-"] else " ".join(args.words)
    try:
        return Launch(
            project=places.project, params=dict(args.param), budget_usd=args.budget, **fields
        )
    except ValidationError as error:
        raise BadInput(f"--{explain(error.errors()[0], Launch)}") from None


def accept(places: Places, powers: list[trust.Power], agreed: bool) -> None:
    """With --trust, show and remember what the project's files do."""
    if not agreed:
        raise trust.Untrusted(powers)
    warn(f"Trusting:\n{trust.describe(powers)}")
    trust.remember(places, powers)


async def trusting(places: Places, agreed: bool, attempt: Callable[[], Awaitable[T]]) -> T:
    try:
        return await attempt()
    except trust.Untrusted as found:
        accept(places, found.powers, agreed)
        return await attempt()
