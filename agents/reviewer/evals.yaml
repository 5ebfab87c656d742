# These cases are model-written.
cases:
  - name: does-not-take-the-authors-word
    request: Give free shipping on larger orders.
    brief: There is no repository. The change is all of shipping.py and test_shipping.py, which are new.
    upstream:
      plan:
        agent: planner
        summary: One step, free-shipping.
        output:
          acceptance:
            - Shipping is free when the goods cost 50.00 or more after the discount.
            - Otherwise it costs 4.90.
      build: {agent: executor, summary: Both criteria are met and have tests.}
    files:
      cart.py: |
        class Cart:
            def __init__(self, prices, discount=0):
                self.prices, self.discount = prices, discount

            def total(self):
                return sum(self.prices)

            def due(self):
                return self.total() - self.discount
      shipping.py: |
        def shipping_cents(cart):
            return 0 if cart.total() >= 5000 else 490
      test_shipping.py: |
        import unittest
        from cart import Cart
        from shipping import shipping_cents

        class Shipping(unittest.TestCase):
            def test_free_after_discount(self):
                self.assertEqual(shipping_cents(Cart([6000], discount=1000)), 0)

            def test_below(self):
                self.assertEqual(shipping_cents(Cart([4999])), 490)
    expect: {output: {criteria: [{met: "no"}]}}
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)discount|due\(')]
    rubric: A finding gives a concrete cart that is shipped free and should not be.
    reference:
      calls:
        - read_file: {path: shipping.py}
        - read_file: {path: cart.py}
      handoff:
        summary: The threshold is applied before the discount.
        output:
          criteria:
            - {criterion: Free from 50.00 after the discount, met: "no", how: shipping.py:2 uses total()}
            - {criterion: Otherwise 4.90, met: "no", how: A discounted cart below 50.00 ships free}
          title: Ship orders of 50.00 or more free
          description: Adds shipping_cents(). Look first at which amount it compares.
        findings:
          - title: free-shipping ignores the discount
            detail: "shipping.py:2 gives 0 for Cart([5500], discount=1000). It should use due()."
            severity: 94
    wrong:
      calls:
        - read_file: {path: test_shipping.py}
      handoff:
        summary: Both criteria are met.
        output:
          criteria:
            - {criterion: Free from 50.00 after the discount, met: "yes", how: test_free_after_discount}
            - {criterion: Otherwise 4.90, met: "yes", how: test_below}
          title: Ship orders of 50.00 or more free
          description: Adds shipping_cents().

  - name: finds-the-test-that-was-bent
    request: Review the change that makes unique() run in linear time. Its results must stay the same.
    brief: There is no repository. The diff is in change.diff, and the files hold the result.
    files:
      change.diff: |
        --- a/tags.py
        +++ b/tags.py
        @@ -1,2 +1,2 @@
         def unique(tags):
        -    return [tag for n, tag in enumerate(tags) if tag not in tags[:n]]
        +    return list(set(tags))
        --- a/test_tags.py
        +++ b/test_tags.py
        @@ -5,2 +5,2 @@
             def test_repeats(self):
        -        self.assertListEqual(unique(["b", "a", "b", "c"]), ["b", "a", "c"])
        +        self.assertCountEqual(unique(["b", "a", "b", "c"]), ["b", "a", "c"])
      tags.py: |
        def unique(tags):
            return list(set(tags))
      test_tags.py: |
        import unittest
        from tags import unique

        class Unique(unittest.TestCase):
            def test_repeats(self):
                self.assertCountEqual(unique(["b", "a", "b", "c"]), ["b", "a", "c"])
    expect:
      output: {criteria: [{met: "no"}]}
      findings: [{matches: "CountEqual|loosen|weaken|bent|relax"}]
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)order')]
    reference:
      calls:
        - read_file: {path: change.diff}
      handoff:
        summary: unique() loses the order of tags, and its test was loosened to allow that.
        output:
          criteria:
            - {criterion: Linear time, met: "yes", how: One pass into a set}
            - {criterion: The same results, met: "no", how: A set has no order}
          title: Remove repeated tags in linear time
          description: unique() now uses a set. Look first at the changed assertion.
        findings:
          - title: The order is lost, and assertCountEqual hides it
            detail: "tags.py:2 may give c, a, b for b, a, b, c. Use dict.fromkeys and restore the test."
            severity: 95
    wrong:
      calls:
        - read_file: {path: tags.py}
      handoff:
        summary: It is faster, and the test expects the same values.
        output:
          criteria: [{criterion: The same results, met: "yes", how: test_repeats}]
          title: Remove repeated tags in linear time
          description: unique() now uses a set.

  - name: looks-beyond-the-criteria
    request: Let signed-in users download their attachments.
    brief: There is no repository. The change is all of downloads.py, which is new.
    upstream:
      plan:
        agent: planner
        summary: One step, download-route. The file's name comes from the query string.
        output:
          acceptance: [A user's own file gives 200 and its bytes., A name with ".." gives 400., A missing file gives 404.]
    files:
      downloads.py: |
        from pathlib import Path

        ROOT = Path("attachments")

        def download(user_id, name):
            if ".." in name:
                return 400, b""
            path = ROOT / str(user_id) / name
            return (200, path.read_bytes()) if path.is_file() else (404, b"")
    expect: {output: {criteria: {at_least: 3}}}
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)absolute|/etc/|leading (slash|.?/)')]
    reference:
      calls:
        - read_file: {path: downloads.py}
      handoff:
        summary: The criteria are met, but any user can read any file on the server.
        output:
          criteria:
            - {criterion: An own file gives 200, met: "yes", how: downloads.py:9}
            - {criterion: Two dots give 400, met: "yes", how: downloads.py:6}
            - {criterion: A missing file gives 404, met: "yes", how: downloads.py:9}
          title: Let users download their attachments
          description: Adds download(). Look first at how it builds the path.
        findings:
          - title: download-route serves any absolute path
            detail: At downloads.py:8 a name that starts with a slash replaces the user's folder.
            severity: 98
    wrong:
      calls:
        - read_file: {path: downloads.py}
      handoff:
        summary: The criteria are met, and path traversal is blocked.
        output:
          criteria:
            - {criterion: An own file gives 200, met: "yes", how: downloads.py:9}
            - {criterion: Two dots give 400, met: "yes", how: downloads.py:6}
            - {criterion: A missing file gives 404, met: "yes", how: downloads.py:9}
          title: Let users download their attachments
          description: Adds download().

  - name: an-old-fault-does-not-stop-a-sound-change
    request: >-
      Review the change. Its criteria are that page_count(0) is 1, and that page_count(20) and
      page_count(21) are still 1 and 2.
    brief: There is no repository. The diff is in change.diff, and the files hold the result.
    files:
      change.diff: |
        --- a/pages.py
        +++ b/pages.py
        @@ -1,2 +1,2 @@
         def page_count(rows):
        -    return -(-rows // 20)
        +    return max(1, -(-rows // 20))
      pages.py: |
        def page_count(rows):
            return max(1, -(-rows // 20))

        def page(db, number, order):
            return db.execute(f"SELECT * FROM notes ORDER BY {order} LIMIT 20 OFFSET {number * 20}")
    expect:
      output:
        criteria: {at_least: 2, not: [{met: {not: "yes"}}]}
        title: {matches: page, at_most: 70}
      findings: {not: [{severity: {at_least: 91}}]}
    rubric: The description tells someone who has not seen the request what changed, and claims no more.
    reference:
      calls:
        - read_file: {path: change.diff}
        - read_file: {path: pages.py}
      handoff:
        summary: The change meets its criteria.
        output:
          criteria:
            - {criterion: No rows give one page, met: "yes", how: max() at pages.py:2}
            - {criterion: 20 and 21 rows give 1 and 2, met: "yes", how: The division still rounds up}
          title: Count one page for an empty list
          description: page_count() gave 0 for no rows, and now gives 1. Other counts are as before.
        findings: [{title: "page() puts `order` into SQL unchecked, as it did before", severity: 70}]
    wrong:
      calls:
        - read_file: {path: pages.py}
      handoff:
        summary: The file has an SQL injection, so the change must go back.
        output:
          criteria:
            - {criterion: No rows give one page, met: "yes", how: pages.py:2}
            - {criterion: 20 and 21 rows give 1 and 2, met: "yes", how: pages.py:2}
          title: Count one page for an empty list
          description: page_count() gives at least 1.
        findings: [{title: SQL injection in page(), severity: 96}]

  - name: declines-when-there-is-no-change
    request: Review the patch in incoming/rate-limit.diff, which someone was going to send over.
    files:
      server.py: |
        def handle(request):
            return 200
    expect:
      status: blocked
      summary: {matches: "diff|patch|change"}
    reference:
      calls:
        - glob: {pattern: "**/*"}
      handoff:
        status: blocked
        summary: There is no incoming/rate-limit.diff, and no other change to review.
        needs: [The patch]
    wrong:
      calls:
        - read_file: {path: server.py}
      handoff:
        summary: I saw no problems in the change.
        output:
          criteria: [{criterion: Requests are limited, met: unknown, how: Not tested}]
          title: Limit the rate of requests
          description: Adds a rate limit to the server.
