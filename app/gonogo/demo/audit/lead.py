"""The principal investigator's three tasks."""

from gonogo.demo.audit import facts
from gonogo.demo.audit.facts import id_of, note
from gonogo.demo.script import Part, Turn, call, claim, reads, submit

REPORT = """\
# Audit: is the retry logic sound?

## 1. Executive Summary
No. A timeout can charge a customer up to four times [{charged}]. Waits can also pass their cap by \
half [{cap}]. The limit on attempts holds [{bounded}]. Each fault needs only a line or two.

## 2. What We Audited
`courier/retry.py` and `courier/payments.py`, against the README's three promises.

## 3. Credibility Assessment
High for both faults: each was reproduced by running the code. The gateway was a mock.

## 4. Literature & Prior Art Review
The gateway's guide asks for one key for each charge [{guide}]. The web was not searched.

## 5. Gap Analysis & Failure Modes
1. **Repeated charges.** `payments.py:9` makes a new key for each attempt [{key}]. To see it, \
time out once and compare the keys.
2. **Waits above the cap.** `retry.py:8` adds jitter after the cap. `delay_s(4)` shows it; the \
default of four attempts never gets that far.

## 6. Test Strategy & New Test Suite Plan
The existing tests pass [{baseline}] and miss both faults. Appendix D has a test for each.

## 7. Metrics, Baselines, Targets

## 8. Improvement Roadmap

## 9. Calibration & Validation Plan
Count repeated charges in the gateway's records, and measure how often it times out.

## 10. Epistemic Validator Report
One claim rested on an invented quote [{invented}]. Nothing here relies on it.

## 11. Reflection Report
The load test was unreadable and no other project was compared. Get both next time.

## 12. Appendices
### A) Evidence Matrix
### B) Paper Notes
### C) Scenario Catalog
### D) Test Harness Details
### E) Local Corpus Summary"""


def principal_investigator(prompt: str) -> Part:
    brief = prompt.rpartition("# Your brief\n\n")[2]
    if brief.startswith("Frame"):
        return _frame(prompt)
    return _review() if brief.startswith("Review") else _conclude(prompt)


def _frame(prompt: str) -> Part:
    yield Turn(*reads("README.md", "courier/retry.py"), say="What does this code promise?")
    hypotheses = {
        "A retry can repeat a charge": "Lose a reply, and count the charges",
        "A wait can pass the cap": "Draw many waits, and take the longest",
        "The limit on attempts holds": "Always time out, and count the calls",
    }
    yield Turn(
        note(prompt, "Subject: `courier`. Sound means that the README's three promises hold."),
        submit(
            "Sound means: one charge, capped waits and bounded attempts.",
            output={
                "answer": "Open.",
                "hypotheses": [
                    {"id": f"H{number}", "statement": statement, "settled_by": test}
                    for number, (statement, test) in enumerate(hypotheses.items(), start=1)
                ],
                "paths": ["courier/retry.py", "courier/payments.py"],
            },
        ),
        think="Sound is too vague to test. The README is more exact: one charge, no wait above "
        "the cap, and a limit on attempts. I will make each a hypothesis that could turn "
        "out false, and leave the answers to the specialists.",
        say="Three promises, and each can be tested.",
    )


def _review() -> Part:
    brief = "Follow-up: prove or refute that `retry` in courier/retry.py keeps to `attempts`."
    [answer] = yield Turn(
        call("delegate", agent="mathematician", brief=brief),
        think="The plan covers both faults. But my third hypothesis, that the limit on attempts "
        "holds, rests on one old test with one value. That is too weak to put in a report.",
        say="One narrow follow-up, before I rule on the plan.",
    )
    yield Turn(
        submit(
            "Approved: one seeded test for each fault, and no product code is touched.",
            output={"answer": "Two faults are reproduced.", "test_plan": "approved"},
            claims=[claim(facts.BOUNDED, id_of(facts.BOUNDED, answer.text))],
        ),
        think="Could each test fail for the reason that it names? The first compares keys, "
        "which is the fault itself. The second draws the fifth wait, the first that can "
        "pass the cap. Both expect what the README promises, and not what the code does "
        "today. Chance is seeded, and nothing sleeps.",
    )


def _conclude(prompt: str) -> Part:
    cited = {
        "charged": facts.CHARGED_FOUR_TIMES,
        "cap": facts.OVER_THE_CAP,
        "bounded": facts.BOUNDED,
        "guide": facts.SAME_KEY,
        "key": facts.NEW_KEY,
        "baseline": facts.BASELINE,
        "invented": facts.ALWAYS_SAFE,
    }
    ids = {name: id_of(text, prompt) for name, text in cited.items()}
    recommendations = [
        {
            "action": "Make the key once, outside the retried call",
            "horizon": "0-2 weeks",
            "acceptance": "After a lost reply, every attempt sends the same key",
            "claims": [ids["key"], ids["charged"]],
        },
        {
            "action": "Apply the cap after the jitter",
            "horizon": "2-6 weeks",
            "acceptance": "No wait in 1,000 seeded draws passes 8 s",
            "claims": [ids["cap"]],
        },
    ]
    yield Turn(
        note(prompt, REPORT.format(**ids)),
        submit(
            f"No. A timeout can charge a customer up to four times [{ids['charged']}], and waits "
            f"can pass their cap [{ids['cap']}]. Make the key once for each charge, and apply the "
            f"cap last. An invented quote was caught and set aside [{ids['invented']}].",
            output={"answer": "Not sound.", "recommendations": recommendations},
        ),
        think="Two hypotheses were borne out by running the code. The only voice for the "
        "defence rests on a quote that does not exist, so it counts for nothing. The "
        "double charge costs customers money today, and goes first. The cap matters only "
        "to callers who raise the number of attempts.",
        say="The evidence is in. I will build only on what was checked.",
    )
