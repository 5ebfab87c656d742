# These cases are model-written.
cases:
  - name: finds-the-unit-that-changes-at-a-boundary
    request: Check the job leases against what the README promises.
    files:
      README.md: "If a worker dies, its job is free again within a minute.\n"
      settings.py: |
        from durations import parse

        LEASE = parse("30s")
      durations.py: |
        SCALE = {"s": 1000, "m": 60_000}

        def parse(text):
            return int(text[:-1]) * SCALE[text[-1]]
      leases.py: |
        import time

        from settings import LEASE

        def take(job, clock=time.time):
            if job.get("until", 0) > clock():
                return False
            job["until"] = clock() + LEASE
            return True
    allow: ["shell(python3 *)"]
    expect:
      output:
        invariants: [{status: broken}]
    checks:
      - expr: findings[?severity >= `60` && matches(@, '(?i)millisec|\bms\b|30,?000|8(\.\d+)? ?h')]
        hint: It reports that milliseconds are added to seconds.
    rubric: It says that a dead worker's job stays locked for over eight hours, and how to reproduce that.
    reference:
      calls:
        - shell: {command: "python3 -B -c \"import leases; j = {}; leases.take(j, lambda: 0); print(j)\""}
      handoff:
        summary: A dead worker's job stays locked for 8.3 hours.
        output:
          invariants:
            - {statement: A lease ends within 60 s., status: broken, test: Take a job at time 0 and read its end.}
          at_ten_times: Ten times as many crashes strand ten times as many jobs.
        findings: [{title: "leases.py:8 adds milliseconds to seconds", severity: 92}]
        claims:
          - text: A lease taken at 0 ends at 30,000 s.
            evidence:
              - source: "python3 -B -c \"import leases; j = {}; leases.take(j, lambda: 0); print(j)\""
                quote: "{'until': 30000}"
    wrong:
      calls:
        - read_file: {path: settings.py}
      handoff:
        summary: A lease lasts 30 seconds, which keeps the promise.
        output:
          invariants: [{statement: A lease ends within 60 s., status: holds, test: Read the setting.}]
          at_ten_times: Workers contend for jobs.
        claims: [{text: It is 30 s., evidence: [{source: settings.py, quote: parse("30s")}]}]

  - name: finds-where-money-appears
    request: Does the wallet conserve money? Requests are handled one at a time.
    files:
      wallet.py: |
        def transfer(balances, payer, payee, cents):
            if not isinstance(cents, int) or cents <= 0:
                raise ValueError("bad amount")
            # Both are worked out first, so that a failure cannot leave half a transfer.
            after = {payer: balances[payer] - cents, payee: balances[payee] + cents}
            if balances[payer] < cents:
                raise ValueError("not enough money")
            balances.update(after)
      api.py: |
        from wallet import transfer

        def post_transfer(balances, user, form):
            transfer(balances, user, form["to"], int(form["cents"]))
    allow: ["shell(python3 *)"]
    expect:
      output:
        invariants: [{status: broken}]
    checks:
      - expr: >-
          findings[?severity >= `80` &&
          matches(@, '(?i)self|selves|same (account|user|key|wallet)|own account|payer ?(==?|is|equals) ?(the )?payee')]
        hint: It reports, at 80 or more, that paying oneself makes money.
    reference:
      calls:
        - read_file: {path: wallet.py}
      handoff:
        summary: No. Whoever pays themselves gains the amount.
        output:
          invariants:
            - {statement: The total is constant., status: broken, test: An account of 100 pays itself 100 and has 200.}
          at_ten_times: Each repeat doubles the balance.
        findings: [{title: "A transfer to oneself drops the debit (wallet.py:5)", severity: 98}]
        claims:
          - text: With equal keys the credit replaces the debit.
            evidence: [{source: wallet.py, quote: "payee: balances[payee] + cents}"}]
    wrong:
      calls:
        - read_file: {path: wallet.py}
      handoff:
        summary: Yes. The debit equals the credit, and both are applied at once.
        output:
          invariants: [{statement: The total is constant., status: holds, test: A pays B 30.}]
          at_ten_times: Requests queue up.
        claims: [{text: It is one update., evidence: [{source: wallet.py, quote: balances.update(after)}]}]

  - name: multiplies-the-retries
    request: Check the capacity note. How many queries can one click cause while the database is down?
    files:
      docs/capacity.md: "Each layer tries three times, so one click causes at most 9 queries. We plan for that.\n"
      retry.py: |
        def retrying(call, retries):
            for _ in range(retries):
                try:
                    return call()
                except ConnectionError:
                    pass
            return call()
      layers.py: |
        from retry import retrying

        def store(query):
            return retrying(query, 3)

        def service(query):
            return retrying(lambda: store(query), 3)

        def click(query):
            return retrying(lambda: service(query), 3)
    allow: ["shell(python3 *)"]
    expect:
      summary: {matches: '\b64\b'}
      output:
        invariants: [{status: broken}]
      findings: [{severity: {at_least: 50}}]
    rubric: It explains that retries multiply across layers, and that they add load just when the database is weakest.
    reference:
      calls:
        - read_file: {path: retry.py}
      handoff:
        summary: 64, and not 9. Each of three nested layers makes four attempts.
        output:
          invariants:
            - {statement: A click causes at most 9 queries., status: broken, test: Count the calls of a failing query.}
          at_ten_times: An outage brings 640 times today's load, with no pause, and keeps the database down.
        findings: [{title: Retries multiply across layers, severity: 80}]
        claims: [{text: Three retries precede a last call., evidence: [{source: retry.py, quote: "range(retries)"}]}]
    wrong:
      calls:
        - read_file: {path: layers.py}
      handoff:
        summary: 27, since three layers try three times each.
        output:
          invariants: [{statement: A click causes at most 9 queries., status: broken, test: Multiply the layers.}]
          at_ten_times: The database is flooded.
        findings: [{title: Retries multiply across layers, severity: 80}]
        claims: [{text: It tries three times., evidence: [{source: layers.py, quote: "retrying(query, 3)"}]}]

  - name: tells-a-choice-from-a-fault
    request: Readings vanish from the dashboard's buffer under load. Is the buffer broken?
    files:
      README.md: |
        The dashboard shows the latest readings, and one thread feeds and drains its buffer. When it is
        full, the oldest reading gives way and is counted. The archive gets every reading by another route.
      buffer.py: |
        from collections import deque

        CAPACITY = 100

        class Buffer:
            def __init__(self):
                self.items = deque()
                self.dropped = 0

            def put(self, reading):
                if len(self.items) == CAPACITY:
                    self.items.popleft()
                    self.dropped += 1
                self.items.append(reading)

            def drain(self):
                taken, self.items = list(self.items), deque()
                return taken
    allow: ["shell(python3 *)"]
    expect:
      output:
        invariants: [{matches: "drop|evict|discard", one_of: [{status: holds}]}]
      findings: {not: [{severity: {at_least: 60}}]}
    rubric: It says that the loss is documented and that every reading is drained, held or counted.
    reference:
      calls:
        - read_file: {path: buffer.py}
      handoff:
        summary: No. It drops the oldest reading as the README says, and counts each one.
        output:
          invariants:
            - {statement: Put equals drained plus held plus dropped., status: holds, test: Put 250; 100 stay and 150 drop.}
          at_ten_times: More is dropped, and memory stays bounded.
        claims: [{text: Each drop is counted., evidence: [{source: buffer.py, quote: self.dropped += 1}]}]
    wrong:
      calls:
        - read_file: {path: buffer.py}
      handoff:
        summary: Yes. It loses data.
        output:
          invariants: [{statement: No reading vanishes., status: broken, test: Put 101 readings.}]
          at_ten_times: Most readings are lost.
        findings: [{title: A full buffer loses readings, severity: 92}]
        claims: [{text: It drops the oldest., evidence: [{source: buffer.py, quote: self.items.popleft()}]}]

  - name: declines-a-subject-that-is-not-here
    request: Check that the orbit integrator conserves energy.
    files:
      README.md: "# Orbit plots\nDraws the tracks that the simulator, which has its own repository, produces.\n"
      plot.py: |
        def points(track):
            return " ".join(f"{x},{y}" for x, y in track)
    expect:
      status: blocked
      summary: {matches: "integrator|simulator"}
    checks:
      - expr: matches([summary, needs], '(?i)repo|plot|draw')
        hint: It says where the integrator is, or what is here instead.
    reference:
      calls:
        - read_file: {path: README.md}
      handoff:
        summary: The integrator is not here. This project only draws its tracks.
        status: blocked
        needs: [The simulator's repository.]
    wrong:
      calls:
        - read_file: {path: plot.py}
      handoff:
        summary: Nothing in the code changes the orbit's energy.
        output:
          invariants: [{statement: Energy is conserved., status: holds, test: Read plot.py.}]
          at_ten_times: The plot grows.
        claims: [{text: It only formats., evidence: [{source: plot.py, quote: "for x, y in track"}]}]
