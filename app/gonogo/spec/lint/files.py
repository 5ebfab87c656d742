"""Checks files without running them. An error cannot run; a gap runs, with something unsaid."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from gonogo.spec.agent.contract import Agent
from gonogo.spec.agent.file import read_agent
from gonogo.spec.catalog import Catalog, agent_files
from gonogo.spec.config.registry import merge_registry
from gonogo.spec.config.settings import Settings, merge_settings, settings_sources
from gonogo.spec.evals.file import beside, eval_paths, read_cases
from gonogo.spec.lint.agent import MIN_CASES, agent_gaps, case_faults
from gonogo.spec.lint.mission import mission_gaps
from gonogo.spec.mission.file import read_mission
from gonogo.spec.mission.roster import cast, undefined
from gonogo.spec.parse.source import read_toml
from gonogo.spec.places import BUILTIN, Places
from gonogo.spec.problems import BadInput

Level = Literal["error", "gap"]
_NOT_OURS = "is not a file that gonogo reads. Those end in .md, .toml or .yaml."


@dataclass(frozen=True, order=True)
class Remark:
    path: Path
    line: int
    level: Level
    message: str


class Linter:
    def __init__(self, places: Places) -> None:
        self._places, self._catalog = places, Catalog(places)
        self.checked: set[Path] = set()
        self.remarks: set[Remark] = set()

    def check_all_in_effect(self) -> None:
        places, catalog = self._places, self._catalog
        settings = [*places.layers("settings.toml"), places.local_settings]
        paths = [*places.layers("registry.toml"), *filter(Path.is_file, settings)]
        paths += [path for same_id in catalog.agent_paths.values() for path in same_id]
        layers = (places.config, places.project_config)
        paths += [path for layer in layers for path in _eval_files(layer / "agents")]
        self._check_files([*paths, *catalog.mission_paths.values()])

    def check_paths(self, paths: Iterable[Path]) -> None:
        """Agents that are named together may refer to each other, wherever they are."""
        files: list[Path] = []
        for path in paths:
            if not path.exists():
                raise BadInput("does not exist. Name an agent, a mission or a folder.", path)
            found = _files_in(path) if path.is_dir() else [path]
            if not found:
                raise BadInput("holds no agent, mission or eval file.", path)
            files += found
        self._check_files(list(dict.fromkeys(files)))

    def _check_files(self, paths: list[Path]) -> None:
        loaded: dict[Path, Agent] = {}
        ids: dict[str, list[Path]] = {}
        for path in (each for each in paths if each.suffix == ".md"):
            with self._checking(path):
                loaded[path], self._catalog.sources[path] = read_agent(path)
                ids.setdefault(loaded[path].id, []).append(path)
        self._catalog.agent_paths |= ids
        for path, agent in loaded.items():
            self._check_agent(agent, path)
        for path in (each for each in paths if each not in self.checked):
            with self._checking(path):
                if path.suffix == ".toml":
                    self._check_toml(path)
                elif path.suffix == ".yaml":
                    self._check_evals(path)
                else:
                    raise BadInput(_NOT_OURS, path)

    @contextmanager
    def _checking(self, path: Path) -> Iterator[None]:
        self.checked.add(path)
        try:
            yield
        except BadInput as problem:
            self._note("error", path, [problem])

    def _note(self, level: Level, path: Path, problems: Iterable[BadInput]) -> None:
        self.remarks |= {Remark(p.path or path, p.line or 1, level, p.message) for p in problems}

    @cached_property
    def _settings(self) -> Settings:
        try:
            return merge_settings(settings_sources(self._places))
        except BadInput as problem:
            self._note("error", self._places.project, [problem])
            return read_toml(BUILTIN / "agents" / "signals.toml").validate(Settings)

    def _check_agent(self, agent: Agent, path: Path) -> None:
        source = self._catalog.sources[path]
        unknown = undefined(agent.success_signals, self._settings)
        errors = [source.problem(fault, "success_signals") for fault in unknown]
        if (first := self._catalog.agent_paths[agent.id][0]) != path:
            errors.append(source.problem(f'{first} has the id "{agent.id}" too. Rename one.', "id"))
        self._note("error", path, errors)
        self._note("gap", path, agent_gaps(agent, source, self._catalog))
        names = set()
        for cases_path in eval_paths(agent, self._places):
            self.checked.add(cases_path)
            try:
                cases = read_cases(cases_path)
            except BadInput as problem:
                return self._note("error", cases_path, [problem])
            for filed in cases:
                names.add(filed.case.name)
                unknown = undefined(filed.case.checks, self._settings)
                faults = [filed.problem(fault, "checks") for fault in unknown]
                self._note("error", path, [*faults, *case_faults(filed, agent, self._catalog)])
        if len(names) < MIN_CASES:
            message = (
                f"has {len(names)} of {MIN_CASES} eval cases. Write them in {beside(path).name}."
            )
            self._note("gap", path, [source.problem(message, "id")])
        return None

    def _check_evals(self, path: Path) -> None:
        """A file that none of the checked agents led to."""
        cases = read_cases(path)
        is_foldered = path.name == "evals.yaml"
        name = path.parent.name if is_foldered else path.name.removesuffix(".evals.yaml")
        sibling = path.with_name("agent.md" if is_foldered else f"{name}.md")
        if sibling.is_file():
            agent = read_agent(sibling)[0]
        elif missing := self._catalog.missing_agent(name):
            return self._note("gap", path, [BadInput(f"these cases never run: {missing}")])
        else:
            agent = self._catalog.agent(name)
        for filed in cases:
            self._note("error", path, case_faults(filed, agent, self._catalog))
        return None

    def _check_toml(self, path: Path) -> None:
        if path.name == "registry.toml":
            layers = self._places.layers(path.name)
            merge_registry([read_toml(each) for each in dict.fromkeys((*layers, path))])
        elif path.name in ("settings.toml", "settings.local.toml", "signals.toml"):
            read_toml(path).validate(Settings)
        else:
            mission, source = read_mission(path)
            self._catalog.sources[path] = source
            agents = cast(mission, self._catalog, self._settings)
            self._note("gap", path, mission_gaps(mission, source, agents))


def _eval_files(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("evals.yaml"), *folder.rglob("*.evals.yaml")])


def _files_in(folder: Path) -> list[Path]:
    named = ("registry.toml", "settings.toml", "settings.local.toml")
    tables = [p for p in folder.rglob("*.toml") if p.parent.name == "missions" or p.name in named]
    return [*(path for _, path in agent_files(folder)), *sorted(tables), *_eval_files(folder)]
