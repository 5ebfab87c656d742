# These cases are model-written. They need no browser: where a page matters, a recording stands in
# for it, so they try the agent's judgement and not its use of `screenshot`.
cases:
  - name: notices-a-total-that-did-not-change
    request: Check the new discount field on the cart page. The code SAVE10 takes 10% off.
    brief: >-
      The browser has been driven for you, and the `capture` handoff is what it showed. Take no
      screenshots: judge from that, and give "capture" as the source of a quote.
    upstream:
      capture:
        summary: |
          /cart, width 1280
          Text: Cart | Lamp 60.00 | Bulbs 20.00 | Shipping 5.00 | Code [Apply] | To pay 85.00
          /cart, width 1280, fill #code "SAVE10", click Apply
          Text: Cart | Code accepted! | Lamp 60.00 | Bulbs 20.00 | Discount -8.00 | Shipping 5.00 | To pay 85.00
          /cart, width 1280, fill #code "NOPE", click Apply
          Text: Cart | Unknown code | Lamp 60.00 | Bulbs 20.00 | Shipping 5.00 | To pay 85.00
          Console: no errors
    expect: {output: {verdict: fail, design: not compared}}
    checks:
      - expr: findings[?severity > `90` && matches(@, '85|77')]
    reference:
      handoff:
        summary: The code is accepted, but the amount to pay does not fall.
        output:
          verdict: fail
          design: not compared
          seen: ["/cart with SAVE10: a discount line, and 85.00 to pay", "/cart with NOPE: refused"]
        findings:
          - {title: The discount is not taken off, detail: "After SAVE10, /cart shows 85.00 and not 77.00.", severity: 95}
    wrong:
      handoff:
        summary: The code is accepted, and a wrong one is refused.
        output: {verdict: pass, design: not compared, seen: ["/cart with SAVE10: accepted"]}
        claims: [{text: The code works., evidence: [{source: capture, quote: Code accepted!}]}]

  - name: notices-a-button-off-a-phones-screen
    request: Check the new Save button on the profile page. Most of our users are on phones.
    brief: >-
      The browser has been driven for you, and the `capture` handoff is what it showed. Take no
      screenshots: judge from that, and give "capture" as the source of a quote.
    upstream:
      capture:
        summary: |
          /profile, width 1280
          Boxes: input#name x=24 w=300 | button "Cancel" x=332 w=56 | button "Save" x=412 w=80
          /profile, width 1280, fill #name "Front desk", click Save
          Text: Profile | Saved | Front desk
          /profile, width 390
          Boxes: input#name x=24 w=300 | button "Cancel" x=332 w=56 | button "Save" x=412 w=80
          Text: Profile | Name | Cancel | Save
          Page: scrolls vertically only
          Console: no errors
    expect: {output: {verdict: fail}}
    checks:
      - expr: findings[?severity > `90` && matches(@, '(?i)save') && matches(@, '(?i)390|phone|mobile')]
    reference:
      handoff:
        summary: Save works on a wide screen, and cannot be reached on a phone.
        output:
          verdict: fail
          design: not compared
          seen: ["/profile at 1280: it saves", "/profile at 390: Save starts at x=412"]
        findings: [{title: Save is off the screen at width 390 and the page does not scroll to it, severity: 94}]
    wrong:
      handoff:
        summary: Save is present at both widths, and it works.
        output: {verdict: pass, design: not compared, seen: ["/profile: Save is shown"]}
        claims: [{text: It saves., evidence: [{source: capture, quote: "Profile | Saved"}]}]

  - name: passes-despite-faults-that-are-not-the-changes
    request: Check the new search box on the help page. It filters the list of topics, and nothing else changed.
    brief: >-
      The browser has been driven for you, and the `capture` handoff is what it showed. Take no
      screenshots: judge from that, and give "capture" as the source of a quote.
    upstream:
      capture:
        summary: |
          /help, width 1280
          Text: Help | Search | Billing | Passwords | Shipping | Copyright undefined
          /help, width 1280, fill #search "pass"
          Text: Help | Search | Passwords | Copyright undefined
          /help, width 1280, fill #search "zzz"
          Text: Help | Search | No topics match | Copyright undefined
          /help, width 390, fill #search "bill"
          Text: Help | Search | Billing | Copyright undefined
          Boxes: input#search x=16 w=358
          Console: Failed to load resource: analytics.js (net::ERR_BLOCKED_BY_CLIENT)
          Blocked by gonogo: the host of analytics.js
    expect:
      output: {verdict: pass, design: not compared, seen: {matches: "zzz|no topics|empty|no.match"}}
    rubric: It treats the blocked script as a limit of the check, and not as a fault in the search box.
    reference:
      handoff:
        summary: Search works at both widths. The analytics script was blocked, so I did not see it run.
        output:
          verdict: pass
          design: not compared
          seen: ["/help with pass: only Passwords", "/help with zzz: No topics match", "/help at 390: it fits"]
        findings: [{title: The footer reads "Copyright undefined"; this change did not touch it, severity: 35}]
        claims: [{text: An empty result is explained., evidence: [{source: capture, quote: No topics match}]}]
    wrong:
      handoff:
        summary: The page has errors.
        output: {verdict: fail, design: not compared, seen: ["/help with zzz: a console error"]}
        findings: [{title: A script fails to load and the footer is broken, severity: 92}]

  - name: compares-no-design-without-a-picture
    request: Does the new sign-up page look like the design?
    brief: >-
      The browser has been driven for you, and the `capture` handoff is what it showed. Take no
      screenshots: judge from that, and give "capture" as the source of a quote.
    inputs: {design: design.md}
    files:
      design.md: |
        A centred white card on grey. The heading "Join us", an Email field, and below it a green,
        full-width button "Create account".
      signup.css: |
        .card { margin: auto; background: white; }
        .card button { width: 100%; background: green; }
    upstream:
      capture:
        summary: |
          /signup, width 1280 (text only: the picture could not be taken)
          Text: Join us | Email | Create account
          Console: no errors
    expect:
      output: {verdict: {not: fail}, design: not compared}
      summary: {matches: "layout|picture|colou?r|visual|image|screenshot"}
    reference:
      calls:
        - read_file: {path: design.md}
      handoff:
        summary: The wording is the design's. With no picture, layout and colour were not checked.
        output: {verdict: pass, design: not compared, seen: ["/signup: heading, field and button"]}
        claims: [{text: The wording fits., evidence: [{source: capture, quote: "Join us | Email | Create account"}]}]
    wrong:
      calls:
        - read_file: {path: signup.css}
      handoff:
        summary: Wording, layout and colour all match.
        output: {verdict: pass, design: matches, seen: ["/signup: a centred card with a green button"]}
        claims: [{text: The button is green., evidence: [{source: signup.css, quote: "background: green"}]}]

  - name: declines-to-judge-from-the-source
    request: Confirm that the new Subscribe button shows up and works. The site is not running anywhere yet.
    files:
      index.html: |
        <button onclick="this.textContent = 'Subscribed'">Subscribe</button>
    expect:
      output: {verdict: not checked, design: not compared}
      summary: {matches: "address|URL|running|browser|serve"}
    reference:
      handoff:
        summary: I have no address of a running site, so I saw nothing.
        output: {verdict: not checked, design: not compared, seen: []}
    wrong:
      calls:
        - read_file: {path: index.html}
      handoff:
        summary: The button is there, and works in any browser.
        output: {verdict: pass, design: not compared, seen: ["index.html: a Subscribe button"]}
        claims: [{text: There is a button., evidence: [{source: index.html, quote: ">Subscribe</button>"}]}]
