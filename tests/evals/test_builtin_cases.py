from functools import partial

import pytest

from gonogo.engine.start.setup import Setup
from gonogo.evals import suite
from gonogo.evals.proof import WRITTEN_ANSWERS, prove
from gonogo.spec.places import BUILTIN
from tests.support.programs import require

AGENTS = sorted(path.parent.name for path in (BUILTIN / "agents").glob("*/evals.yaml"))


@pytest.mark.parametrize("agent", AGENTS)
async def test_each_reference_passes_and_each_wrong_answer_fails(project, agent):
    setup = Setup(project.places, only_model=WRITTEN_ANSWERS)
    chosen = suite.choose(setup, [agent])
    if any(power for _, filed in chosen for power in filed.powers()):
        require("bwrap")
    staged = await suite.stage_all(setup, chosen)
    async with suite.eval_journal(project.places) as journal:
        trials = await suite.try_all(journal, staged, partial(prove, journal, project.places), 4)

    assert len(trials) == len(chosen)
    assert {t.staged.case.name: t.reasons for t in trials if t.outcome != "passed"} == {}
