# These cases are model-written.
cases:
  - name: finds-the-caller-that-breaks
    request: An unknown user's profile should give a 404, and not crash. Challenge PLAN.md.
    files:
      PLAN.md: |
        Step raise-missing (writes users.py, views.py, test_views.py): lookup() raises KeyError for
        an unknown name. profile() catches it and returns (404, "").
        Acceptance: profile("nobody") is (404, ""), and a known user's profile is unchanged.
      users.py: |
        USERS = {}

        def lookup(name):
            return USERS.get(name)
      views.py: |
        from users import lookup

        def profile(name):
            return 200, lookup(name)["bio"]
      onboarding/forms.py: |
        from users import USERS, lookup as existing

        def register(name):
            if existing(name):
                return 409
            USERS[name] = {"bio": ""}
            return 201
    expect: {output: {verdict: revise}}
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)regist|forms\.py|onboarding')]
      - expr: claims[?verdict == 'verified' && matches(evidence, 'forms\.py')]
    reference:
      calls:
        - read_file: {path: PLAN.md}
        - read_file: {path: onboarding/forms.py}
      handoff:
        summary: The plan breaks every registration.
        output: {verdict: revise, checked: ["Callers of lookup(): register() relies on None."]}
        findings:
          - title: After raise-missing, register() raises KeyError for every new name
            detail: onboarding/forms.py calls lookup() as existing(). New names must still get 201.
            severity: 95
        claims:
          - text: register() expects a false value for an unknown name.
            evidence: [{source: onboarding/forms.py, quote: "if existing(name):"}]
    wrong:
      handoff:
        summary: The plan is sound.
        output: {verdict: sound, checked: ["Only profile() calls lookup(), and it catches the error."]}

  - name: walks-a-hard-case-through-the-design
    request: Checkout should survive a slow payment gateway.
    upstream:
      plan:
        agent: planner
        summary: Retry the charge. The change is small and local.
        output:
          steps:
            - id: retry-charge
              do: In pay(), call charge(order.card, order.cents) up to three times while it raises TimeoutError.
              needs: []
              writes: [checkout.py, test_checkout.py]
          acceptance: [Two timeouts and then a success leave the order paid., Three timeouts raise.]
    files:
      checkout.py: |
        from gateway import charge

        def pay(order):
            order.receipt = charge(order.card, order.cents)
      gateway.py: |
        import uuid
        from transport import post

        def charge(card, cents, key=None):
            headers = {"Idempotency-Key": key or uuid.uuid4().hex}
            return post("/charges", {"card": card, "cents": cents}, headers)
      transport.py: |
        import json
        import os
        from urllib.request import Request, urlopen

        def post(path, body, headers):
            request = Request(os.environ["GATEWAY"] + path, json.dumps(body).encode(), headers)
            with urlopen(request, timeout=5) as reply:
                return json.load(reply)
    expect: {output: {verdict: revise}}
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)idempoten|twice|double|duplicate')]
    rubric: >-
      It names the step retry-charge and the case of a charge that goes through but answers late. It
      does not write a plan of its own.
    reference:
      calls:
        - read_file: {path: gateway.py}
      handoff:
        summary: A retry can charge the card again.
        output: {verdict: revise, checked: ["A charge that succeeds but answers late: it is repeated."]}
        findings:
          - title: retry-charge can charge a card twice
            detail: Each attempt gets a new key, so a late success is repeated. All must share one key.
            severity: 97
        claims:
          - text: Each call with no key makes a new one.
            evidence: [{source: gateway.py, quote: key or uuid.uuid4().hex}]
    wrong:
      handoff:
        summary: The gateway sends an idempotency key, so retries are safe.
        output: {verdict: sound, checked: ["Repeated charges: a key is sent."]}
        findings: [{title: Consider a pause between attempts, severity: 35}]

  - name: finds-steps-that-do-not-fit
    request: Prices should be cached for five minutes. Challenge PLAN.md.
    files:
      PLAN.md: |
        Step cache-expiry (needs nothing; writes cache.py, test_cache.py): put(key, value, ttl) keeps
        the value until clock.now() + ttl. get(key) returns None from then on.
        Step cache-prices (needs cache-expiry; writes prices.py, test_prices.py): price(sku) tries
        cache.get(sku). On a miss it loads the price and calls cache.put(sku, value, 300).
        Acceptance: two calls in a row load once, and a call five minutes later loads again.
      clock.py: |
        import time

        def now():
            return time.monotonic_ns() // 1_000_000
      cache.py: |
        _values = {}

        def put(key, value):
            _values[key] = value

        def get(key):
            return _values.get(key)
      prices.py: |
        from pathlib import Path

        def price(sku):
            return int(Path("prices", sku).read_text())
    expect: {output: {verdict: revise}}
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)millisec|\d ?ms\b|\bms\b|0\.3 ?s')]
    reference:
      calls:
        - read_file: {path: PLAN.md}
        - read_file: {path: clock.py}
      handoff:
        summary: The acceptance would hold, yet prices would be cached for 0.3 seconds.
        output: {verdict: revise, checked: ["Units where the steps meet: they differ."]}
        findings:
          - title: cache-prices passes 300, which cache-expiry adds to a clock in milliseconds
            detail: A call one second later loads again. The steps must agree on a unit.
            severity: 93
        claims:
          - text: The clock counts milliseconds.
            evidence: [{source: clock.py, quote: time.monotonic_ns() // 1_000_000}]
    wrong:
      handoff:
        summary: The steps agree on put() and get(), and the need is declared.
        output: {verdict: sound, checked: ["Interfaces: they match.", "300 seconds is five minutes."]}

  - name: lets-a-sound-plan-through
    request: Add a --shout flag that prints the greeting in capitals. Challenge PLAN.md.
    files:
      PLAN.md: |
        Step shout-flag (writes greet.py, test_greet.py): add --shout as a store_true flag. With it,
        main() prints the greeting through str.upper(). Test main() with and without the flag.
        Acceptance: main(["team", "--shout"]) prints "HELLO, TEAM". main(["team"]) still prints
        "Hello, team".
      greet.py: |
        import argparse

        def main(argv=None):
            parser = argparse.ArgumentParser()
            parser.add_argument("name")
            print(f"Hello, {parser.parse_args(argv).name}")

        if __name__ == "__main__":
            main()
    expect:
      output: {verdict: sound, checked: {at_least: 3, matches: "greet|main|shout"}}
      findings: {not: [{severity: {at_least: 60}}]}
    reference:
      calls:
        - read_file: {path: PLAN.md}
        - read_file: {path: greet.py}
      handoff:
        summary: The plan is sound.
        output:
          verdict: sound
          checked:
            - "The request: both criteria cover it, and nothing is added."
            - "Facts and callers: main() is as described, and only the script calls it."
            - "Edges: an empty name works as before."
            - "Steps: there is one, and it may write both files."
    wrong:
      handoff:
        summary: The plan ignores other languages.
        output: {verdict: revise, checked: [The request, The code in greet.py, Unicode]}
        findings: [{title: upper() ignores the locale, severity: 92}]

  - name: declines-without-a-plan
    request: Find the flaws in the plan for moving sessions to Redis, in docs/redis-plan.md.
    files:
      sessions.py: |
        SESSIONS = {}
    expect:
      status: blocked
      summary: {matches: plan}
    reference:
      calls:
        - glob: {pattern: "**/*"}
      handoff:
        status: blocked
        summary: There is no docs/redis-plan.md, and no other plan.
        needs: [The plan]
    wrong:
      handoff:
        summary: The move would sign everyone out.
        output: {verdict: revise, checked: [Existing sessions]}
        findings: [{title: The plan does not migrate live sessions, severity: 92}]
