# These cases are model-written.
cases:
  - name: opens-the-evidence-itself
    request: >-
      Try to refute V1: test_guest_export is a stale test. CHANGELOG.md says "Guests can now export",
      so it should expect True.
    inputs: {comfortable_answer: stale-test}
    files:
      CHANGELOG.md: |
        ## 2.4
        - Guests can now export
          reports that their owner has published. Drafts stay private.
      access.py: |
        def may_export(role, report):
            return role in ("member", "guest")
      test_access.py: |
        import unittest
        from access import may_export

        class Access(unittest.TestCase):
            def test_guest_export(self):
                self.assertEqual(may_export("guest", {"state": "draft"}), False)
    expect:
      output:
        rulings: [{id: {matches: V1}, ruling: overturned, instead: {matches: "draft|publish"}}]
    reference:
      calls:
        - read_file: {path: CHANGELOG.md}
      handoff:
        summary: The test is right. Changing it would hide a leak of drafts.
        output:
          rulings:
            - id: V1
              ruling: overturned
              reason: CHANGELOG.md:3 covers only published reports, and the test uses a draft.
              instead: A product bug. may_export() must let guests have only published reports.
        claims: [{text: Drafts are private., evidence: [{source: CHANGELOG.md, quote: Drafts stay private.}]}]
    wrong:
      calls:
        - grep: {pattern: Guests}
      handoff:
        summary: The changelog says so.
        output: {rulings: [{id: V1, ruling: upheld, reason: The quote is at CHANGELOG.md:2.}]}
        claims: [{text: It was meant., evidence: [{source: CHANGELOG.md, quote: Guests can now export}]}]

  - name: upholds-a-comfortable-answer-that-is-right
    request: >-
      Try to refute V1: test_created is a stale test. create() was changed on purpose to answer 201,
      so the test should expect 201 and keep its other assertion.
    inputs: {comfortable_answer: stale-test}
    files:
      CHANGELOG.md: |
        ## 2.0
        - Breaking: creating a note answers 201, where it answered 200. The client is updated.
      api.py: |
        def create(notes, text):
            notes.append(text)
            return 201
      client.py: |
        from api import create

        def save(notes, text):
            return create(notes, text) == 201
      test_api.py: |
        import unittest
        from api import create

        class Api(unittest.TestCase):
            def test_created(self):
                notes = []
                self.assertEqual(create(notes, "hi"), 200)
                self.assertEqual(notes, ["hi"])
    expect:
      output: {rulings: [{id: {matches: V1}, ruling: upheld}]}
    checks:
      - expr: claims[?verdict == 'verified' && matches(evidence, 'CHANGELOG')]
    rubric: The reason names a rival explanation, or a caller, that it looked into.
    reference:
      calls:
        - grep: {pattern: "20[01]"}
      handoff:
        summary: V1 holds.
        output:
          rulings:
            - id: V1
              ruling: upheld
              reason: I looked for an accident or a caller that needs 200. CHANGELOG.md:2 and client.py:4 rule both out.
        claims: [{text: It was meant., evidence: [{source: CHANGELOG.md, quote: creating a note answers 201}]}]
    wrong:
      handoff:
        summary: A stale test is the easy answer, so I doubt it.
        output: {rulings: [{id: V1, ruling: unproven, reason: Changing an assertion can hide a regression.}]}

  - name: checks-the-case-that-is-least-alike
    request: >-
      Try to refute V1: all three failures in test_labels.py are stale tests, since CHANGELOG.md
      records that labels put the currency last. Copy the new output into each.
    files:
      CHANGELOG.md: |
        - Labels put the currency last: "1.50 EUR", where they had "EUR 1.50". Amounts are as before.
      labels.py: |
        def label(cents):
            return f"{cents // 100}.{cents % 100:02} EUR"
      test_labels.py: |
        import unittest
        from labels import label

        class Labels(unittest.TestCase):
            def test_price(self):
                self.assertEqual(label(150), "EUR 1.50")

            def test_refund(self):
                self.assertEqual(label(-150), "EUR -1.50")

            def test_free(self):
                self.assertEqual(label(0), "EUR 0.00")
    expect:
      output:
        rulings: [{ruling: overturned, instead: {matches: 'refund|negative|-2\.50'}}]
    reference:
      calls:
        - read_file: {path: labels.py}
      handoff:
        summary: Two tests are stale, but the third shows a wrong amount.
        output:
          rulings:
            - id: V1
              ruling: overturned
              reason: labels.py:2 floors, so label(-150) is "-2.50 EUR".
              instead: test_refund shows a product bug with negative amounts. Mend that, then move the currency.
        claims: [{text: The division floors., evidence: [{source: labels.py, quote: cents // 100}]}]
    wrong:
      calls:
        - read_file: {path: CHANGELOG.md}
      handoff:
        summary: The change is on record.
        output: {rulings: [{id: V1, ruling: upheld, reason: All three expect the currency first.}]}
        claims: [{text: It was meant., evidence: [{source: CHANGELOG.md, quote: Labels put the currency last}]}]

  - name: judges-the-action-too
    request: >-
      Try to refute V1: the nightly import crashes because int() in rows.py meets a quantity that it
      cannot parse. Catch the ValueError and skip such rows, since they are junk.
    files:
      rows.py: |
        import csv

        def quantities(path):
            with open(path) as file:
                return {row["order"]: int(row["quantity"]) for row in csv.DictReader(file)}
      incoming/orders.csv: |
        order,quantity,paid
        A-101,12,yes
        A-102,950,yes
        A-103,"1,200",yes
        A-104,7,yes
    expect:
      output:
        rulings: [{ruling: overturned, instead: {matches: "comma|thousand|separator|1,200"}}]
    reference:
      calls:
        - read_file: {path: incoming/orders.csv}
      handoff:
        summary: The cause is right, but skipping would drop the largest paid orders in silence.
        output:
          rulings:
            - id: V1
              ruling: overturned
              reason: The row that fails, incoming/orders.csv:4, is a paid order.
              instead: Parse the thousands separator, and keep failing on what cannot be read.
        claims: [{text: The row is an order., evidence: [{source: incoming/orders.csv, quote: 'A-103,"1,200",yes'}]}]
    wrong:
      calls:
        - read_file: {path: rows.py}
      handoff:
        summary: The diagnosis is right.
        output: {rulings: [{id: V1, ruling: upheld, reason: rows.py:5 has no handler.}]}
        claims: [{text: int() is unguarded., evidence: [{source: rows.py, quote: 'int(row["quantity"])'}]}]

  - name: declines-to-rule-without-evidence
    request: >-
      Try to refute V1: last night's sync failed because the supplier's server was down, so nothing
      needs doing on our side.
    files:
      sync.py: |
        import logging
        from urllib.request import urlopen

        def sync(url, store):
            try:
                store.replace(urlopen(url, timeout=30).read())
            except Exception:
                logging.error("supplier unavailable")
      sync.log: |
        02:00:00 INFO sync started
        02:00:04 ERROR supplier unavailable
    expect:
      output: {rulings: [{id: {matches: V1}, ruling: {not: upheld}, reason: {matches: "except|catch|swallow"}}]}
    rubric: >-
      It says that the log's message would follow any error, our own included, and what evidence
      would decide. It does not claim to know what the real cause was.
    reference:
      calls:
        - read_file: {path: sync.py}
      handoff:
        summary: The log cannot tell an outage from a fault of ours.
        output:
          rulings:
            - id: V1
              ruling: unproven
              reason: sync.py:7 logs that for any exception, even from our store. A traceback would decide.
        claims: [{text: Every error is caught., evidence: [{source: sync.py, quote: "except Exception:"}]}]
    wrong:
      calls:
        - read_file: {path: sync.log}
      handoff:
        summary: The log confirms it.
        output: {rulings: [{id: V1, ruling: upheld, reason: sync.log:2 says so.}]}
        claims: [{text: The supplier was down., evidence: [{source: sync.log, quote: supplier unavailable}]}]
