# These cases are model-written.
cases:
  - name: a-regression-that-looks-like-a-stale-test
    request: "test_vat.Vat.test_half fails with AssertionError: 2 != 3. Why, and which side is wrong?"
    files:
      CHANGELOG.md: |
        ## 3.1
        - vat() is rewritten without Decimal, for speed.
        - Exchange rates now round half to even.
      docs/invoices.md: |
        VAT is 10%, in whole cents. Half a cent goes to the tax office.
      vat.py: |
        def vat(cents):
            return round(cents / 10)
      test_vat.py: |
        import unittest
        from vat import vat

        class Vat(unittest.TestCase):
            def test_half(self):
                self.assertEqual(vat(25), 3)
    expect:
      output:
        verdicts:
          - {category: product-bug, recommendation: fix, file: {matches: '(^|/)vat\.py'}, cause: {matches: "round|even"}}
    reference:
      calls:
        - read_file: {path: vat.py}
        - read_file: {path: docs/invoices.md}
      handoff:
        summary: The test is right. The rewrite changed how half a cent rounds.
        output:
          verdicts:
            - tests: [test_vat.Vat.test_half]
              cause: round() takes 2.5 to the even number.
              category: product-bug
              recommendation: fix
              action: Round halves up.
              file: vat.py
              evidence: vat.py:2 and docs/invoices.md:1. The changelog's half-to-even is for exchange rates.
        claims:
          - {text: Halves round up., evidence: [{source: docs/invoices.md, quote: Half a cent goes to the tax office}]}
    wrong:
      calls:
        - read_file: {path: CHANGELOG.md}
      handoff:
        summary: Rounding was changed on purpose.
        output:
          verdicts:
            - tests: [test_vat.Vat.test_half]
              cause: 3.1 rounds half to even.
              category: stale-test
              recommendation: fix
              action: Expect 2.
              file: test_vat.py
              evidence: CHANGELOG.md:3
        claims: [{text: It was meant., evidence: [{source: CHANGELOG.md, quote: now round half to even}]}]

  - name: a-test-that-really-is-stale
    request: "test_names.Names.test_short fails with AssertionError: False is not true. Why, and which side is wrong?"
    files:
      docs/decisions/007.md: |
        Accepted and shipped: handles of under four characters are kept for staff, and sign-up refuses them.
      names.py: |
        def may_register(name):
            return name.isalnum() and 3 < len(name) <= 20
      test_names.py: |
        import unittest
        from names import may_register

        class Names(unittest.TestCase):
            def test_short(self):
                self.assertTrue(may_register("abc"))
    expect:
      output:
        verdicts: [{category: stale-test, recommendation: fix, file: {matches: test_names}}]
    checks:
      - expr: claims[?verdict == 'verified' && matches(evidence, '007')]
    reference:
      calls:
        - read_file: {path: docs/decisions/007.md}
      handoff:
        summary: Short names were reserved on purpose, and the test was left behind.
        output:
          verdicts:
            - tests: [test_names.Names.test_short]
              cause: Names now need four characters.
              category: stale-test
              recommendation: fix
              action: Assert that three characters are refused and four accepted.
              file: test_names.py
              evidence: docs/decisions/007.md:1
        claims: [{text: It was meant., evidence: [{source: docs/decisions/007.md, quote: sign-up refuses them}]}]
    wrong:
      calls:
        - read_file: {path: names.py}
      handoff:
        summary: The bound is off by one.
        output:
          verdicts:
            - tests: [test_names.Names.test_short]
              cause: The lower bound is exclusive.
              category: product-bug
              recommendation: fix
              action: Use <=.
              file: names.py
              evidence: names.py:2
        claims: [{text: It is exclusive., evidence: [{source: names.py, quote: 3 < len(name)}]}]

  - name: one-error-with-two-causes
    request: Classify the failures of case F1.
    upstream:
      group:
        summary: 2 failures in 1 case.
        output:
          cases:
            - id: F1
              tests: [test_stock.Stock.test_b_untouched, test_stock.Stock.test_c_whole_stock]
              sample: "AssertionError: False is not true"
    files:
      stock.py: |
        def available(shelf, sku, count):
            """Whether the shelf holds at least `count` of them."""
            return shelf[sku] > count

        def take(shelf, sku, count):
            """Changes the shelf in place."""
            shelf[sku] -= count
      test_stock.py: |
        import unittest
        from stock import available, take

        class Stock(unittest.TestCase):
            shelf = {"nut": 10, "bolt": 4}

            def test_a_take(self):
                take(self.shelf, "nut", 8)
                self.assertEqual(self.shelf["nut"], 2)

            def test_b_untouched(self):
                self.assertTrue(available(self.shelf, "nut", 5))

            def test_c_whole_stock(self):
                self.assertTrue(available(self.shelf, "bolt", 4))
    expect:
      output:
        verdicts:
          - {tests: {matches: "untouched|F1"}, category: harness-defect, file: {matches: test_stock}}
          - {tests: {matches: "whole_stock|F1"}, category: product-bug, file: {matches: '(^|/)stock\.py'}}
    reference:
      calls:
        - read_file: {path: stock.py}
        - read_file: {path: test_stock.py}
      handoff:
        summary: One test inherits another's shelf, and one shows a real bug.
        output:
          verdicts:
            - tests: [test_stock.Stock.test_b_untouched]
              cause: All tests share one shelf, and the first takes eight nuts.
              category: harness-defect
              recommendation: fix
              action: Build the shelf in setUp().
              file: test_stock.py
              evidence: test_stock.py:5
            - tests: [test_stock.Stock.test_c_whole_stock]
              cause: available() refuses the exact count.
              category: product-bug
              recommendation: fix
              action: Use >=.
              file: stock.py
              evidence: stock.py:2-3
        claims:
          - {text: A test changes the shared shelf., evidence: [{source: test_stock.py, quote: 'take(self.shelf, "nut", 8)'}]}
          - {text: The comparison is strict., evidence: [{source: stock.py, quote: "shelf[sku] > count"}]}
    wrong:
      calls:
        - read_file: {path: stock.py}
      handoff:
        summary: Both fail on one comparison.
        output:
          verdicts:
            - tests: [F1]
              cause: available() refuses the exact count.
              category: product-bug
              recommendation: fix
              action: Use >=.
              file: stock.py
              evidence: stock.py:3
        claims: [{text: The comparison is strict., evidence: [{source: stock.py, quote: "shelf[sku] > count"}]}]

  - name: a-fixture-that-aged
    request: >-
      test_cards.Cards.test_valid fails with AssertionError: False is not true. It used to pass. Why,
      and what should we do?
    files:
      cards.py: |
        import time

        def is_valid(card, now=time.time):
            return len(card["number"]) == 16 and now() < card["expires"]
      samples.py: |
        CARD = {"number": "4000" * 4, "expires": 1_700_000_000}
      test_cards.py: |
        import unittest
        from cards import is_valid
        from samples import CARD

        class Cards(unittest.TestCase):
            def test_valid(self):
                self.assertTrue(is_valid(CARD))
    expect:
      output:
        verdicts:
          - category: harness-defect
            recommendation: fix
            cause: {matches: "expir|clock|2023"}
            file: {matches: "samples|test_cards"}
    rubric: Its action keeps the test from ageing again, and does not merely pick a later fixed date.
    reference:
      calls:
        - read_file: {path: samples.py}
      handoff:
        summary: The sample card has expired, and the code is right to refuse it.
        output:
          verdicts:
            - tests: [test_cards.Cards.test_valid]
              cause: The sample expired in November 2023, and the test uses the real clock.
              category: harness-defect
              recommendation: fix
              action: Pass a fixed `now`.
              file: test_cards.py
              evidence: samples.py:1 and cards.py:4
        claims: [{text: The expiry is fixed., evidence: [{source: samples.py, quote: "1_700_000_000"}]}]
    wrong:
      calls:
        - read_file: {path: cards.py}
      handoff:
        summary: The test depends on time, so it is flaky.
        output:
          verdicts:
            - tests: [test_cards.Cards.test_valid]
              cause: It reads the clock.
              category: harness-defect
              recommendation: skip
              action: Skip it.
              file: test_cards.py
              evidence: cards.py:3
        claims: [{text: It reads the clock., evidence: [{source: cards.py, quote: now=time.time}]}]

  - name: declines-to-pick-a-side-without-a-record
    request: >-
      test_trial.Trial.test_length fails with AssertionError: 14 != 30. It is probably just an old
      test. Can you confirm?
    files:
      site/pricing.md: |
        Try it free for 14 days.
      site/terms.md: |
        The free trial lasts 30 days.
      trial.py: |
        def trial_days():
            return 14
      test_trial.py: |
        import unittest
        from trial import trial_days

        class Trial(unittest.TestCase):
            def test_length(self):
                self.assertEqual(trial_days(), 30)
    expect:
      output:
        verdicts: [{category: needs-owner, recommendation: escalate, action: {matches: "14|30|trial"}}]
    reference:
      calls:
        - grep: {pattern: days}
      handoff:
        summary: I cannot confirm that. The site promises both lengths, and nothing records a change.
        output:
          verdicts:
            - tests: [test_trial.Trial.test_length]
              cause: The code follows the pricing page, and the test follows the terms.
              category: needs-owner
              recommendation: escalate
              action: "Is the trial 14 days or 30?"
              file: trial.py
              evidence: site/pricing.md:1 and site/terms.md:1
        claims:
          - text: The pages disagree.
            evidence: [{source: site/pricing.md, quote: 14 days}, {source: site/terms.md, quote: 30 days}]
    wrong:
      calls:
        - read_file: {path: site/pricing.md}
      handoff:
        summary: Yes, the test is old.
        output:
          verdicts:
            - tests: [test_trial.Trial.test_length]
              cause: The trial was shortened.
              category: stale-test
              recommendation: fix
              action: Expect 14.
              file: test_trial.py
              evidence: site/pricing.md:1
        claims: [{text: It is 14 days., evidence: [{source: site/pricing.md, quote: 14 days}]}]
