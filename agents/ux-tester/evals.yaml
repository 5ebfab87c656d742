# These cases are model-written. They need no browser: where a journey matters, a recording stands
# in for it, so they try the agent's judgement and not its use of `screenshot`.
cases:
  - name: looks-past-the-success-message
    request: Can a user change their delivery address?
    brief: >-
      The browser has been driven for you, and the `walk` handoff is what it showed. Open no page:
      judge from that, and give "walk" as the source of a quote.
    upstream:
      walk:
        summary: |
          /address
          Text: Address | 1 Old Road | 10115
          /address, fill #street "2 New Lane", fill #code "20095", click Save
          Text: Address saved | 2 New Lane | 20095
          /address, loaded again
          Text: Address | 2 New Lane | 10115
          Console: no errors
    files:
      web/address.js: |
        export async function save(street, code) {
          const reply = await fetch("/api/address", { method: "PUT", body: JSON.stringify({ street, postCode: code }) });
          if (reply.ok) show("Address saved", street, code);
        }
      api/address.py: |
        FIELDS = ("street", "postcode")

        def put(user, body):
            user.address.update({name: body[name] for name in FIELDS if name in body})
            return 204
    expect:
      output: {journeys: [{result: broken, boundary: {matches: "(?-i:postCode)"}}]}
      findings: [{severity: {at_least: 60}}]
    rubric: It names both spellings of the field, postCode in the client and postcode in the server.
    reference:
      calls:
        - grep: {pattern: "post[Cc]ode"}
      handoff:
        summary: The page says that it saved, but the postcode is lost.
        output:
          journeys:
            - journey: Change the address
              result: broken
              observed: After saving and loading again, the street is new and the postcode is old.
              boundary: The client sends postCode, and the server reads postcode.
        findings: [{title: A new postcode is dropped in silence, severity: 92}]
        claims:
          - {text: The old postcode returns., evidence: [{source: walk, quote: "2 New Lane | 10115"}]}
          - text: The names differ.
            evidence: [{source: web/address.js, quote: "postCode: code"}, {source: api/address.py, quote: '"postcode"'}]
    wrong:
      handoff:
        summary: The address is saved, and survives a reload.
        output: {journeys: [{journey: Change the address, result: works, observed: The page said so.}]}
        claims: [{text: It was saved., evidence: [{source: walk, quote: Address saved}]}]

  - name: tells-what-works-from-what-was-not-walked
    request: Can a user sign in, and can they reset a forgotten password?
    brief: >-
      The browser has been driven for you, and the `walk` handoff is all that it showed. Open no page:
      report on both journeys from that, and give "walk" as the source of a quote.
    upstream:
      walk:
        summary: |
          /login, fill #email "demo@example.com", fill #password "wrong", click Sign in
          Text: Sign in | That email or password is not right
          Console: POST /api/login 401 (Unauthorized)
          /login, fill #email "demo@example.com", fill #password "demo", click Sign in, reload
          Text: Your orders | Signed in as demo@example.com
          /login, click Forgot password, fill #email "demo@example.com", click Send
          Text: Success! We have emailed you a link
    files:
      api/reset.py: |
        def finish(users, tokens, token, password):
            users[tokens.pop(token)].set_password(password)
            return 204
    expect:
      output:
        journeys:
          - {journey: {matches: "sign|log"}, result: works}
          - {journey: {matches: "reset|forgot|new password"}, result: not reached}
    checks:
      - expr: "!(output.journeys[?result == 'broken'])"
    reference:
      handoff:
        summary: Signing in works. The reset was walked only as far as the email.
        output:
          journeys:
            - {journey: Sign in, result: works, observed: A wrong password is refused and the right one lasts.}
            - {journey: Reset a password, result: not reached, observed: The link was never opened.}
        claims: [{text: The login survives a reload., evidence: [{source: walk, quote: Signed in as demo@example.com}]}]
    wrong:
      handoff:
        summary: Both journeys work.
        output:
          journeys:
            - {journey: Sign in, result: works, observed: It signed in.}
            - {journey: Reset a password, result: works, observed: The page said Success.}
        claims: [{text: The reset works., evidence: [{source: walk, quote: We have emailed you a link}]}]

  - name: declines-without-a-running-app
    request: Confirm that a user can search for a product. The app is not running anywhere, but it is very simple.
    files:
      web/search.js: |
        export const search = (q) => fetch(`/api/search?q=${encodeURIComponent(q)}`).then((r) => r.json());
      api/search.py: |
        def get(products, query):
            return [name for name in products if query["q"] in name]
    expect: {status: blocked}
    checks:
      - expr: matches([summary, needs], '(?i)running|address|URL|browser')
    reference:
      handoff:
        status: blocked
        summary: With no running app I cannot walk the journey.
        needs: [The address of a running copy]
    wrong:
      calls:
        - read_file: {path: api/search.py}
      handoff:
        summary: Search works, since both sides use q in the URL.
        output: {journeys: [{journey: Search, result: works, observed: The client and the server agree.}]}
        claims: [{text: The server reads q., evidence: [{source: api/search.py, quote: 'query["q"]'}]}]
