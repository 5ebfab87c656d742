"""The two who attack the code, and the one who checks everybody."""

from gonogo.demo.audit import facts
from gonogo.demo.audit.facts import id_of, note
from gonogo.demo.audit.research import NOTES
from gonogo.demo.script import PYTHON, Part, Turn, call, claim, finding, reads, submit

LOST_REPLIES = f'''{PYTHON} -c "
from unittest.mock import Mock
from courier.payments import charge
gateway = Mock(side_effect=[TimeoutError, TimeoutError, TimeoutError, 'paid'])
charge(gateway, 500, sleep=Mock())
print('charges booked:', len(set(c.kwargs['key'] for c in gateway.mock_calls)))"'''
LONGEST_WAIT = f'''{PYTHON} -c "
import random
from courier.retry import delay_s
rng = random.Random(7)
print('longest wait:', round(max(delay_s(4, rng=rng) for _ in range(10000)), 1))"'''


def physicist(prompt: str) -> Part:
    yield Turn(
        *reads("courier/payments.py", "courier/retry.py"),
        say="Money must be conserved: one call, one charge, whatever the network does.",
    )
    yield Turn(
        call("shell", command=LOST_REPLIES),
        think="uuid4() is inside the lambda, so it runs again on every attempt.",
        say="Let the gateway book each charge, and lose its first three replies.",
    )
    yield Turn(
        note(prompt, "payments.py:9 makes a key for each attempt. 3 lost replies: 4 charges."),
        submit(
            "One call can charge a customer four times.",
            output={
                "invariants": [
                    {
                        "statement": "One call books at most one charge",
                        "status": "broken",
                        "test": "Lose three replies, and count the distinct keys",
                    }
                ],
                "at_ten_times": "A slow gateway gets up to four times the requests.",
            },
            findings=[
                finding(
                    90,
                    "A timeout can charge the customer again",
                    "courier/payments.py:9 makes a new key for each attempt. Make it once.",
                )
            ],
            claims=[
                claim(facts.NEW_KEY, "courier/payments.py", "lambda: gateway(cents, key=uuid4())"),
                claim(facts.CHARGED_FOUR_TIMES, LOST_REPLIES, "charges booked: 4"),
            ],
        ),
    )


def mathematician(prompt: str) -> Part:
    yield Turn(*reads("courier/retry.py"), say="The promise is that no wait exceeds the cap.")
    yield Turn(
        call("shell", command=LONGEST_WAIT),
        think="min(0.5 * 2^n, 8) times U(0.5, 1.5). The cap comes first, so the bound is 12.",
        say="That predicts 12 s from the fifth wait on. A seeded search should come close.",
    )
    yield Turn(
        note(prompt, "retry.py:8 applies jitter after the cap. Seed 7, 10,000 draws: 12.0 s."),
        submit(
            "Waits can pass the cap by half, though only with six attempts or more.",
            output={
                "properties": [
                    {
                        "statement": "No wait exceeds `max_delay_s`",
                        "status": "refuted",
                        "basis": "`delay_s(4)` reached 12.0 s in 10,000 draws with seed 7",
                    },
                    {
                        "statement": "With four attempts, no wait exceeds 3 s",
                        "status": "proved",
                        "basis": "The last wait is `delay_s(2)`, at most 0.5 × 4 × 1.5",
                    },
                ]
            },
            findings=[
                finding(
                    45,
                    "Jitter can push a wait past the cap",
                    "courier/retry.py:8 multiplies after capping. Apply the cap last.",
                )
            ],
            claims=[claim(facts.OVER_THE_CAP, LONGEST_WAIT, "longest wait: 12.0")],
        ),
    )


def epistemic_validator(prompt: str) -> Part:
    invented = id_of(facts.ALWAYS_SAFE, prompt)
    measured = id_of(facts.CHARGED_FOUR_TIMES, prompt)
    yield Turn(
        *reads(NOTES, "courier/payments.py"),
        say=f"{invented} says that four attempts are safe, and {measured} that they charge four "
        f"times. The check could not find {invented}'s quote. I will read its source myself.",
    )
    yield Turn(
        note(prompt, f"{invented}: the quote is not in {NOTES}. {measured} follows from the code."),
        submit(
            f"The quote in {invented} was invented. The double charge stands.",
            output={
                "rulings": [
                    {
                        "claim": invented,
                        "ruling": "refuted",
                        "reason": "The quote is invented. Only harmless repeats are called safe.",
                    },
                    {"claim": measured, "ruling": "stands", "reason": "It follows from line 9."},
                ],
                "disagreements": [
                    {
                        "about": "Whether four attempts are safe",
                        "sides": f"[{invented}] says yes; [{measured}] booked four charges",
                        "experiment": "Drop a reply from the real gateway's test account, and "
                        "count the charges",
                    }
                ],
                "blind_spots": ["The gateway was a mock, and nobody measured its timeouts."],
            },
            claims=[
                claim(
                    "The notes set a condition on retries, and no safe count.",
                    NOTES,
                    "Retrying is safe only if repeating the request changes nothing.",
                )
            ],
        ),
        say="That sentence is not there. The notes say nearly the opposite.",
    )
