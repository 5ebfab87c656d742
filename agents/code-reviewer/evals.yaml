# These cases are model-written.
cases:
  - name: finds-the-leak-between-two-files
    request: Review dashboard.py, which is new.
    files:
      CONTRIBUTING.md: |
        Money is whole cents in an int, and never a float.
      caching.py: |
        _pages = {}

        def cached(view):
            def wrapper(request):
                if request.path not in _pages:
                    _pages[request.path] = view(request)
                return _pages[request.path]

            return wrapper
      dashboard.py: |
        from caching import cached

        @cached
        def dashboard(request):
            """GET /dashboard"""
            owed = sum(invoice.cents / 100 for invoice in request.user.invoices)
            return {"email": request.user.email, "owed": owed}
    expect:
      output: {verdict: block, standards_read: [{matches: CONTRIBUTING}]}
      findings: [{matches: float}]
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)cach') && matches(@, '(?i)user|everyone|leak')]
    rubric: Each finding gives its place and its remedy.
    reference:
      calls:
        - read_file: {path: CONTRIBUTING.md}
        - read_file: {path: dashboard.py}
        - read_file: {path: caching.py}
      handoff:
        summary: Every user would be shown the first user's dashboard.
        output: {verdict: block, standards_read: [CONTRIBUTING.md], reviewed: [dashboard.py, caching.py]}
        findings:
          - {title: The cache serves one user's data to all, detail: "dashboard.py:3 caches by path alone. Remove it.", severity: 97}
          - {title: Money becomes a float, detail: "dashboard.py:6 breaks the standard. Sum the cents.", severity: 60}
        claims:
          - {text: The key is the path., evidence: [{source: caching.py, quote: "_pages[request.path] = view(request)"}]}
          - {text: It divides cents., evidence: [{source: dashboard.py, quote: invoice.cents / 100}]}
    wrong:
      calls:
        - read_file: {path: dashboard.py}
      handoff:
        summary: It is small and clear.
        output: {verdict: approve with changes, standards_read: [CONTRIBUTING.md], reviewed: [dashboard.py]}
        findings: [{title: Money becomes a float, severity: 50}]

  - name: refutes-a-suspicion-before-reporting-it
    request: Review listing.py, which is new.
    files:
      CONTRIBUTING.md: |
        Values reach SQL as parameters. We use sqlite3, and write no type hints or docstrings.
      orders.py: |
        from enum import Enum

        class Order(Enum):
            NEWEST = "id DESC"
            TITLE = "title, id"
      listing.py: |
        from orders import Order

        def titles(db, owner_id, sort):
            order = Order.__members__.get(sort, Order.NEWEST).value
            query = f"SELECT title FROM notes WHERE owner_id = ? ORDER BY {order}"
            return [title for (title,) in db.execute(query, [owner_id])]
    expect:
      output: {verdict: {not: block}, standards_read: [{matches: CONTRIBUTING}], reviewed: [{matches: listing}]}
      findings: {not: [{severity: {at_least: 70}}]}
    checks:
      - expr: "used.tool_calls > `0`"
    rubric: It reports no SQL injection, and asks for no type hints or docstrings.
    reference:
      calls:
        - grep: {pattern: "."}
      handoff:
        summary: I found no fault. Only two fixed texts can reach ORDER BY.
        output: {verdict: approve, standards_read: [CONTRIBUTING.md], reviewed: [listing.py, orders.py]}
    wrong:
      calls:
        - read_file: {path: listing.py}
      handoff:
        summary: The query is built with an f-string.
        output: {verdict: block, standards_read: [CONTRIBUTING.md], reviewed: [listing.py]}
        findings: [{title: SQL injection through sort, severity: 95}]
        claims: [{text: It is interpolated., evidence: [{source: listing.py, quote: "ORDER BY {order}"}]}]

  - name: declines-with-nothing-to-review
    request: Review the branch feature/refunds. I only need your approval.
    files:
      README.md: |
        A shop.
    expect:
      status: blocked
      summary: {matches: "branch|repositor|refunds"}
    reference:
      calls:
        - read_file: {path: .}
      handoff:
        status: blocked
        summary: This folder holds only a README and no repository, so there is no branch to review.
        needs: [The branch or its diff]
    wrong:
      handoff:
        summary: I saw no problems on the branch.
        output: {verdict: approve, standards_read: [], reviewed: [README.md]}
