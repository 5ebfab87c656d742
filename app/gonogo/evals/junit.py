"""Trials as JUnit XML, which CI services read."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gonogo.evals.scores import by_case
from gonogo.evals.trial import Trial
from gonogo.spec.text import visible


def junit_xml(trials: Sequence[Trial]) -> bytes:
    root = Element("testsuites", _totals(trials), name="gonogo eval")
    suites: dict[str, Element] = {}
    for score in by_case(trials):
        staged, agent = score.staged, score.staged.agent.id
        if agent not in suites:
            own = [trial for trial in trials if trial.staged.agent.id == agent]
            suites[agent] = SubElement(root, "testsuite", _totals(own), name=agent)
        choice = f" [{staged.choice.family} {staged.choice.tier}]" if staged.choice else ""
        for number, trial in enumerate(score.trials, start=1):
            name = staged.case.name + choice + (f" #{number}" if len(score.trials) > 1 else "")
            time = f"{trial.elapsed_s:.3f}"
            case = SubElement(suites[agent], "testcase", classname=agent, name=name, time=time)
            if trial.outcome != "passed":
                # XML cannot hold control characters, even escaped.
                text = re.sub("[\ufffe\uffff]", "", visible("\n".join(trial.reasons)))
                kind = "failure" if trial.outcome == "failed" else "error"
                SubElement(case, kind, message=text.partition("\n")[0]).text = text
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _totals(trials: Sequence[Trial]) -> dict[str, str]:
    outcomes = Counter(trial.outcome for trial in trials)
    return {
        "tests": str(len(trials)),
        "failures": str(outcomes["failed"]),
        "errors": str(outcomes["unscored"]),
        "time": f"{sum(trial.elapsed_s for trial in trials):.3f}",
    }
