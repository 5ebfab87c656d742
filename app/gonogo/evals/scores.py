"""Trials added up: by case, against the last result, and by role and model."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from gonogo.evals.staging import Staged
from gonogo.evals.trial import Trial
from gonogo.journal.state import ZERO
from gonogo.spec.places import Places
from gonogo.workspace.files import replace_file


@dataclass(frozen=True)
class Score:
    trials: list[Trial]

    @property
    def staged(self) -> Staged:
        return self.trials[0].staged

    @property
    def passed(self) -> int:
        return sum(trial.outcome == "passed" for trial in self.trials)

    @property
    def scored(self) -> int:
        return sum(trial.outcome != "unscored" for trial in self.trials)

    @property
    def all_passed(self) -> bool:
        return self.passed == len(self.trials)

    @property
    def cost_usd(self) -> Decimal:
        return sum((trial.cost_usd for trial in self.trials), ZERO)

    @property
    def case_key(self) -> str:
        staged = self.staged
        return f"{staged.agent.id}/{staged.case.name} {staged.model.family}/{staged.model.id}"


def _grouped(trials: Iterable[Trial], key: Callable[[Staged], Hashable]) -> list[Score]:
    groups: dict[Hashable, Score] = {}
    for trial in trials:
        groups.setdefault(key(trial.staged), Score([])).trials.append(trial)
    return list(groups.values())


def by_case(trials: Iterable[Trial]) -> list[Score]:
    return _grouped(trials, lambda s: (s.agent.id, s.case.name, s.model.family, s.model.id))


def by_role(trials: Iterable[Trial]) -> dict[str, list[Score]]:
    """For each role, a score for each model that was tried."""
    return {
        own.staged.agent.registry_role: _grouped(own.trials, lambda s: (s.model.family, s.model.id))
        for own in _grouped(trials, lambda s: s.agent.registry_role)
    }


def cheapest_passing(scores: list[Score]) -> Score | None:
    """Among the models that passed every try of every case that the role was given."""

    def cases(some: Iterable[Score]) -> set[tuple[str, str]]:
        return {(t.staged.agent.id, t.staged.case.name) for each in some for t in each.trials}

    passing = (s for s in scores if s.all_passed and cases([s]) == cases(scores))
    return min(passing, key=lambda score: score.cost_usd, default=None)


def _record(places: Places) -> Path:
    name = hashlib.sha256(bytes(places.project)).hexdigest()[:32]
    return places.data / "evals" / f"{name}.json"


def last_results(places: Places) -> dict[str, list[int]]:
    """For each `case_key`, the tries that passed and that were scored, when it last ran here."""
    try:
        return dict(json.loads(_record(places).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def keep_results(places: Places, scores: Iterable[Score]) -> None:
    new = {score.case_key: [score.passed, score.scored] for score in scores if score.scored}
    replace_file(_record(places), json.dumps(last_results(places) | new).encode())


def change(score: Score, last: dict[str, list[int]]) -> str:
    if not score.scored:
        return ""
    if score.case_key not in last:
        return "new"
    passed, scored = last[score.case_key]
    gain = score.passed * scored - passed * score.scored
    return "same" if not gain else f"{'better' if gain > 0 else 'WORSE'}: was {passed}/{scored}"
