"""`gonogo agents`."""

from argparse import Namespace
from pathlib import Path

from gonogo.cli.here import here
from gonogo.cli.print.output import say, say_json, table, warn
from gonogo.guard.guard import Guard
from gonogo.spec.agent.contract import Agent
from gonogo.spec.catalog import Catalog
from gonogo.spec.config.settings import merge_settings, settings_sources
from gonogo.spec.places import BUILTIN, Places
from gonogo.workspace.protected import Protected
from gonogo.workspace.workspace import Workspace


async def agents(args: Namespace) -> None:
    places = here()
    loaded, problems = Catalog(places).agents()
    settings = merge_settings(settings_sources(places))
    protected = Protected(places, settings, ())
    workspace = Workspace(protected, settings)

    def tools(agent: Agent) -> list[str]:
        """Without those that a deny rule or the contract rules out, whatever a run may grant."""
        writes = [] if agent.writes is None else [agent.writes]
        grantable = [name for name in agent.menu if name not in ("skill", "submit")]
        guard = Guard(agent, settings.permissions, lambda: grantable, lambda: writes, workspace)
        return guard.offered(agent.menu)

    if args.json:
        say_json(
            [
                {
                    "id": agent.id,
                    "path": str(agent.path),
                    "tools": tools(agent),
                    "model": agent.model,
                    "use_when": agent.use_when,
                }
                for agent in loaded
            ]
        )
    else:
        rows = (
            (a.id, _layer(a.path, places), a.model, ", ".join(tools(a)) or "none") for a in loaded
        )
        say(table(("AGENT", "FROM", "MODEL", "TOOLS"), rows))
    for problem in problems:
        warn(str(problem))


def _layer(path: Path | None, places: Places) -> str:
    if not path or path.is_relative_to(BUILTIN / "agents"):
        return "built-in"
    return "project" if places.is_from_project(path) else "user"
