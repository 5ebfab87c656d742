"""`gonogo new` and `gonogo schema`."""

from argparse import Namespace

from gonogo.cli.here import here
from gonogo.cli.print.output import say, say_json, warn
from gonogo.spec.agent.contract import well_named
from gonogo.spec.catalog import Catalog
from gonogo.spec.problems import BadInput
from gonogo.spec.templates import new_files


async def new(args: Namespace) -> None:
    places, name, is_agent = here(), args.name, args.kind == "agent"
    try:
        well_named(name)
    except ValueError as error:
        raise BadInput(str(error)) from None
    catalog = Catalog(places)
    known = catalog.agent_paths.get(name, []) if is_agent else [catalog.mission_paths.get(name)]
    files = {places.project_config / p: text for p, text in new_files(args.kind, name).items()}
    taken = [path for path in files if path.exists() or path.is_symlink()]
    if taken := taken + [path for path in known if path]:
        raise BadInput(f'already has the name "{name}". Choose another, or edit it.', taken[0])
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        say(str(path.relative_to(places.project)))
    flag = "-a" if is_agent else "-m"
    warn(f'Fill it in, check it with `gonogo lint`, and run it: gonogo run {flag} {name} "…"')


async def schema(args: Namespace) -> None:
    from gonogo.spec.schemas import schema_of

    say_json(schema_of(args.kind))
