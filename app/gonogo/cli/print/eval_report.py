"""Eval results as text and as JSON."""

from collections import Counter
from textwrap import indent

from gonogo.cli.print.output import table
from gonogo.evals.scores import Score, change, cheapest_passing
from gonogo.evals.shared_budget import SharedBudget
from gonogo.evals.trial import Trial
from gonogo.spec.base import Json, dollars


def failures_text(trials: list[Trial]) -> str:
    """Tries that never started, all for one reason, share a block."""
    blocks = []
    for trial in trials:
        staged = trial.staged
        if trial.outcome == "failed":
            model = f" on {staged.model.id}" if staged.choice else ""
            lines = [*trial.reasons, f"Replay: gonogo eval --replay {trial.run_id}"]
            heading = staged.filed.problem(f"{staged.agent.id} failed{model}")
            blocks.append(f"{heading}\n" + indent("\n".join(lines), "  "))
    unscored = Counter(trial.reasons for trial in trials if trial.outcome == "unscored")
    blocks += [f"{count} unscored: {'; '.join(reasons)}" for reasons, count in unscored.items()]
    return "\n\n".join(blocks)


def _passed(score: Score) -> str:
    unscored = len(score.trials) - score.scored
    return f"{score.passed}/{score.scored}" + (f", {unscored} unscored" if unscored else "")


def case_table(cases: list[Score], last: dict[str, list[int]]) -> str:
    rows = (
        (
            score.staged.agent.id,
            score.staged.case.name,
            score.staged.model.id,
            _passed(score),
            dollars(score.cost_usd),
            change(score, last),
        )
        for score in cases
    )
    return table(("AGENT", "CASE", "MODEL", "PASSED", "COST", "SINCE LAST TIME"), rows)


def role_table(roles: dict[str, list[Score]]) -> str:
    rows = [
        (
            role,
            score.staged.model.family,
            score.staged.choice.tier if score.staged.choice else "",
            score.staged.model.id,
            _passed(score),
            f"{score.passed / score.scored:.0%}" if score.scored else "",
            dollars(score.cost_usd / (score.scored or 1)),
            "cheapest that passes" if score is best else "",
        )
        for role, tried in roles.items()
        for best in [cheapest_passing(tried)]
        for score in sorted(tried, key=lambda each: each.cost_usd)
    ]
    return table(("ROLE", "FAMILY", "TIER", "MODEL", "PASSED", "RATE", "COST A CASE", ""), rows)


def results_json(
    cases: list[Score],
    roles: dict[str, list[Score]],
    last: dict[str, list[int]],
    budget: SharedBudget,
) -> Json:
    return {
        "spent_usd": budget.spent_usd,
        "budget_usd": budget.budget_usd,
        "cases": [
            {"agent": score.staged.agent.id, "case": score.staged.case.name}
            | _score_json(score)
            | {"change": change(score, last), "tries": list(map(_trial_json, score.trials))}
            for score in cases
        ],
        "roles": [
            {"role": role} | _score_json(score) | {"cheapest": score is cheapest_passing(tried)}
            for role, tried in roles.items()
            for score in tried
        ],
    }


def _score_json(score: Score) -> Json:
    staged = score.staged
    return {
        "family": staged.model.family,
        "tier": staged.choice and staged.choice.tier,
        "model": staged.model.id,
        "passed": score.passed,
        "scored": score.scored,
        "cost_usd": score.cost_usd,
    }


def _trial_json(trial: Trial) -> Json:
    return {"outcome": trial.outcome, "reasons": trial.reasons, "run": trial.run_id}
