"""A person's edit of the output that a gate shows: as a file to edit, and as a new version."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from gonogo.journal import events as ev
from gonogo.journal.addressing import gate_task
from gonogo.journal.state import RunState, TaskState
from gonogo.spec.base import Json
from gonogo.spec.problems import BadInput, suggestion

_WIDTH = 88


def editable(state: RunState, gate: ev.GateOpened) -> TaskState | None:
    owner = gate_task(state, gate)
    task = state.tasks[owner.spec.edit] if owner and owner.spec.edit else None
    return task if task and task.status == "succeeded" and task.handoff else None


def edit(state: RunState, gate: ev.GateOpened, output: Any, by: str) -> ev.Edited:
    """The summary is still the agent's, so it says what no longer holds."""
    task = editable(state, gate)
    assert task and task.handoff
    old, new = (each if isinstance(each, dict) else {} for each in (task.handoff.output, output))
    dropped = {name: part for name, part in parts(old).items() if name not in parts(new)}

    def rest(value: object) -> object:
        return [e for e in value if e not in dropped.values()] if isinstance(value, list) else value

    changed = [key for key in old | new if rest(old.get(key)) != new.get(key)]
    deeds = (("changed", changed), ("dropped", dropped))
    done = ", and ".join(f"{verb} {', '.join(names)}" for verb, names in deeds if names)
    said = f"Edited: {by} {done or 'changed the output'}."
    update = {"summary": f"{task.handoff.summary}\n\n{said}", "output": output}
    return ev.Edited(task.id, task.handoff.model_copy(update=update), by)


def parts(output: object) -> dict[str, Json]:
    """What can be dropped, such as a plan's steps: the entries of its lists that have an `id`."""
    lists = output.values() if isinstance(output, dict) else ()
    entries = (each for value in lists if isinstance(value, list) for each in value)
    return {str(each["id"]): each for each in entries if isinstance(each, dict) and "id" in each}


def without(output: Any, names: Collection[str]) -> Json:
    """Raises BadInput for a part that does not exist, or that another one needs."""
    known = parts(output)
    for name in names:
        if name not in known:
            raise BadInput(f'There is no "{name}" to drop. {suggestion(name, known)}')
    for name, part in known.items():
        needs = part["needs"] if isinstance(part.get("needs"), list) else []
        if name not in names and (lost := [need for need in needs if need in names]):
            raise BadInput(f'"{name}" needs "{lost[0]}". Drop both, or edit what it needs.')
    gone = [known[name] for name in names]
    return {
        key: [each for each in value if each not in gone] if isinstance(value, list) else value
        for key, value in output.items()
    }


def as_file(task: TaskState) -> str:
    """YAML, with long text in blocks, where quotes and colons need no care."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

    def text(dumper: Dumper, value: str) -> yaml.Node:
        style = "|" if "\n" in value else ">" if len(value) > _WIDTH // 2 else None
        return dumper.represent_scalar("tag:yaml.org,2002:str", value, style)

    Dumper.add_representer(str, text)
    assert task.handoff
    about = f"{task.id}, version {task.version}. Save to check it and make it the next version."
    body = yaml.dump(task.handoff.output, None, Dumper, width=_WIDTH, **_AS_WRITTEN)
    return f"# {about}\n{body}"


_AS_WRITTEN: Json = {"sort_keys": False, "allow_unicode": True}


def from_file(path: Path) -> Any:
    """Raises BadInput, with the line."""
    from gonogo.spec.parse.source import read_text
    from gonogo.spec.parse.yaml_source import parse_yaml

    return parse_yaml(read_text(path), path)[0]
