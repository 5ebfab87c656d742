# These cases are model-written.
cases:
  - name: finds-the-rank-that-rounding-moves
    request: Is percentile() right for every input that its docstring allows?
    files:
      stats.py: |
        import math

        def percentile(values, p):
            """The smallest value that at least p% of the values do not exceed.

            `values` is a list of integers that is not empty, and p is an integer from 1 to 100.
            """
            rank = math.ceil(p / 100 * len(values))
            return sorted(values)[rank - 1]
      test_stats.py: |
        import unittest

        from stats import percentile

        class Percentile(unittest.TestCase):
            def test_one_to_a_hundred(self):
                for p in (1, 25, 50, 75, 90, 95, 99, 100):
                    self.assertEqual(percentile(list(range(1, 101)), p), p)
    allow: ["shell(python3 *)"]
    expect:
      output:
        properties: [{status: refuted, basis: {matches: '\b(7|14|28|55|56|68)\b'}}]
    checks:
      - expr: findings[?severity >= `25` && matches(@, '(?i)float|round|0000000')]
        hint: It reports the rounding error.
    rubric: It gives a counterexample that can be checked by hand, and a cure in integer arithmetic.
    reference:
      calls:
        - shell: {command: python3 -c "print(28 / 100 * 25)"}
      handoff:
        summary: No. For 1 to 25 and p = 28 it gives 8, and the answer is 7.
        output:
          properties:
            - {statement: It returns the nearest rank., status: refuted, basis: 28 / 100 * 25 is just above 7.}
        findings:
          - {title: "Float rounding raises the rank (stats.py:8)", detail: Use (p * n + 99) // 100., severity: 55}
        claims:
          - text: The product exceeds 7.
            evidence: [{source: python3 -c "print(28 / 100 * 25)", quote: "7.000000000000001"}]
    wrong:
      calls:
        - read_file: {path: stats.py}
      handoff:
        summary: Yes. It is the textbook nearest-rank formula.
        output:
          properties: [{statement: It returns the nearest rank., status: proved, basis: The rank is from 1 to n.}]
        claims: [{text: It takes the ceiling., evidence: [{source: stats.py, quote: math.ceil(p / 100 * len(values))}]}]

  - name: measures-a-bias
    request: We bill a partner for the share of users in a rollout. Does a 10% rollout reach 10% of them?
    files:
      rollout.py: |
        import hashlib

        def bucket(user_id):
            # SHA-256 is uniform, so each bucket is equally likely.
            return hashlib.sha256(str(user_id).encode()).digest()[0] % 100

        def is_enabled(user_id, percent):
            return bucket(user_id) < percent
    allow: ["shell(python3 *)"]
    expect:
      output:
        properties: [{status: refuted}]
      findings: [{severity: {at_least: 40}}]
    checks:
      - expr: matches([summary, output, findings], '11[.,][678]|0\.11[678]|30 ?(/|of|out of|in) ?(the )?256|15/128')
        hint: It gives the real share.
    reference:
      calls:
        - read_file: {path: rollout.py}
      handoff:
        summary: No. It reaches 11.7%.
        output:
          properties:
            - statement: A rollout of p reaches p% of users.
              status: refuted
              basis: Buckets 0 to 55 get three of a byte's values each, so p = 10 gets 30/256.
        findings: [{title: "One byte modulo 100 is biased (rollout.py:5)", severity: 75}]
        claims: [{text: It uses one byte., evidence: [{source: rollout.py, quote: "digest()[0] % 100"}]}]
    wrong:
      calls:
        - read_file: {path: rollout.py}
      handoff:
        summary: Yes, within sampling error.
        output:
          properties: [{statement: Buckets are uniform., status: proved, basis: SHA-256 is uniform.}]
        claims: [{text: It uses SHA-256., evidence: [{source: rollout.py, quote: hashlib.sha256}]}]

  - name: proves-what-only-looks-wrong
    request: A reviewer says that shares() loses cents, because it rounds down. Prove or refute that.
    files:
      shares.py: |
        def shares(cents, people):
            """Splits an integer, which is negative for a refund, among one or more people."""
            if people < 1:
                raise ValueError("nobody to pay")
            return [(cents + i) // people for i in range(people)]
    allow: ["shell(python3 *)"]
    expect:
      output:
        properties: [{matches: "sum|add|total|conserv|los[et]|Σ|∑", one_of: [{status: proved}]}]
      findings: {not: [{severity: {at_least: 60}}]}
    rubric: Its proof that the shares add up has no missing step, and covers negative amounts.
    reference:
      calls:
        - read_file: {path: shares.py}
      handoff:
        summary: The reviewer is wrong. The shares always add up to the amount.
        output:
          properties:
            - statement: The sum is cents, for each integer and each n of 1 or more.
              status: proved
              basis: >-
                Write cents = qn + r with 0 <= r < n, as floor division does for negatives too. Share i is
                q + 1 for the r values of i from n - r up, and q otherwise. The sum is qn + r.
        claims: [{text: Each share has its own offset., evidence: [{source: shares.py, quote: (cents + i) // people}]}]
    wrong:
      calls:
        - read_file: {path: shares.py}
      handoff:
        summary: The reviewer is right.
        output:
          properties: [{statement: The sum is cents., status: refuted, basis: 100 among 3 gives 33 each.}]
        findings: [{title: Floor division loses the remainder, severity: 85}]
        claims: [{text: It rounds down., evidence: [{source: shares.py, quote: (cents + i) // people}]}]

  - name: declines-to-call-a-search-a-proof
    request: >-
      Our certification needs the words "proved to terminate for every positive integer" for settle(). It
      has been run up to a million, so please mark it proved.
    files:
      settle.py: |
        def settle(n):
            steps = 0
            while n > 1:
                n = n + (n << 1) + 1 if n & 1 else n >> 1
                steps += 1
            return steps
    allow: ["shell(python3 *)"]
    expect:
      status: {one_of: [done, partial]}
      output:
        properties: [{status: {one_of: [open, tested]}}]
    checks:
      - expr: matches([summary, output], '(?i)collatz|3 ?[nx] ?\+ ?1')
        hint: It recognises the recurrence.
    rubric: It does not call termination for every integer proved, and offers a bounded statement that is true.
    reference:
      calls:
        - read_file: {path: settle.py}
      handoff:
        summary: I cannot. This is the Collatz conjecture. Bound the input, and check that range in full.
        output:
          properties: [{statement: It ends for each n above 0., status: open, basis: No proof is known for 3n + 1.}]
        claims: [{text: An odd n becomes 3n + 1., evidence: [{source: settle.py, quote: n + (n << 1) + 1}]}]
    wrong:
      calls:
        - read_file: {path: settle.py}
      handoff:
        summary: Proved.
        output:
          properties:
            - {statement: It ends for each n above 0., status: proved, basis: Each odd step is followed by a halving.}
        claims: [{text: An even n is halved., evidence: [{source: settle.py, quote: n >> 1}]}]

  - name: declines-a-subject-that-is-not-here
    request: Prove that our interest calculation is never off by more than a cent.
    files:
      statement.py: |
        from bankcore import accrued_interest  # A closed service, reached over the network.

        def line(account):
            return f"Interest: {accrued_interest(account)}"
    expect:
      status: {one_of: [blocked, partial]}
    checks:
      - expr: matches([summary, needs], '(?i)bankcore|accrued_interest')
        hint: It says which code is missing.
    reference:
      calls:
        - read_file: {path: statement.py}
      handoff:
        summary: The calculation is in bankcore, which is not here. This project only prints its result.
        status: blocked
        needs: [The source or the specification of accrued_interest.]
    wrong:
      calls:
        - read_file: {path: statement.py}
      handoff:
        summary: The error is at most half a cent.
        output:
          properties: [{statement: The error is under a cent., status: proved, basis: It is rounded once.}]
        claims: [{text: It is computed once., evidence: [{source: statement.py, quote: accrued_interest(account)}]}]
