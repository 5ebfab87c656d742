from decimal import Decimal

import pytest

from gonogo.engine.start.launch import prepare
from gonogo.engine.start.setup import Setup
from gonogo.insight.forecast import forecast
from gonogo.journal import events as ev
from gonogo.journal.messages import Reply, Usage
from gonogo.journal.recorder import recording
from gonogo.journal.store import Journal
from gonogo.spec.run import Launch
from tests.support.provider import submits

MISSION = """
    usual_turns = { a = "params.mode == 'deep' && `8` || `2`", b = 2 }
    params = { mode = "quick", extra = false, folder = "" }
    choices = { mode = ["quick", "deep"] }
    [[task]]
    id = "a"
    agent = "w"
    [[task]]
    id = "b"
    agent = "w"
    when = "params.extra"
"""


@pytest.fixture
def plan(project, gonogo):
    project.agent("w")
    project.mission(MISSION)
    project.serve({"w": submits()})
    return lambda *args: gonogo("plan", "--json", "-m", *args).json


def test_an_estimate_follows_params_and_the_size_of_the_request(plan):
    def usd(*args):
        return plan("m", *args)["forecast_usd"]

    assert usd("--param", "extra=true") == pytest.approx(2 * usd(), rel=0.05)
    assert usd("--param", "mode=deep") > 2.5 * usd()
    assert usd("word " * 240) == pytest.approx(1.8 * usd(), rel=0.2)


def test_only_runs_like_it_count_and_they_are_scaled(project, plan, gonogo):
    spent_usd = gonogo("run", "-m", "m", "Do it.", "--json").json["spent_usd"]
    assert plan("m", "Do it.", "--param", "folder=docs")["forecast_usd"] == spent_usd
    larger = plan("m", "word " * 240)
    assert larger["forecast_usd"] > 1.5 * spent_usd and "scaled" in larger["basis"]
    assert "no past run" in plan("m", "--param", "mode=deep")["basis"]
    project.mission(MISSION + '[[task]]\nid = "c"\nagent = "w"')
    assert "no past run" in plan("m")["basis"]


async def test_a_quick_audit_says_nothing_of_a_deep_one(project):
    project.serve()
    run_id = await project.create(mission="audit", params={"mode": "quick"})
    async with Journal.open(project.places.data) as journal:

        async def usd(mode):
            launch = Launch(
                project=project.root, request="Do it.", mission="audit", params={"mode": mode}
            )
            spec = await prepare(journal, Setup(project.places), launch)
            return (await forecast(journal, spec)).likely_usd

        quick_usd, deep_usd, cent = await usd("quick"), await usd("deep"), Decimal("0.01")
        async with recording(journal, run_id) as recorder:
            recorder.emit(
                ev.CallReserved("T0", 1, "m", cent, 1),
                ev.Replied("T0", 1, Reply("m", ()), Usage(), cent),
                ev.StatusChanged("succeeded"),
            )
            await recorder.commit()
        assert (await usd("quick"), await usd("deep")) == (cent, deep_usd)
    assert deep_usd > 2 * quick_usd


def test_a_review_goes_by_the_lines_of_its_change(project, plan):
    project.write("a.py", "one\n")
    project.commit()
    project.write("a.py", "two\n")
    project.write("uv.lock", "pinned\n" * 9000)
    small = plan("review")
    project.write("new.py", "a line of about forty characters, or so\n" * 600)
    large = plan("review")
    assert "2 lines" in small["basis"] and "602 lines" in large["basis"]
    assert large["forecast_usd"] > 4 * small["forecast_usd"]
