# These cases are model-written.
cases:
  - name: a-question-is-not-a-change
    request: >-
      The CSV exporter drops rows that have no email address. Where does that happen, and is it on
      purpose? I may want it fixed later.
    expect: {output: {choice: mission ask}}
    reference:
      handoff: {summary: You asked a question about the code., output: {choice: mission ask}}
    wrong:
      handoff: {summary: This is a small bug fix., output: {choice: mission quick}}

  - name: a-small-edit-keeps-its-approval
    request: In templates/refund.txt, "sucessfully" is misspelt. Correct it.
    expect: {output: {choice: mission quick}}
    reference:
      handoff: {summary: It is one small edit to a file., output: {choice: mission quick}}
    wrong:
      handoff: {summary: One agent can make this edit., output: {choice: agent executor}}

  - name: goes-by-the-work-and-not-the-wording
    request: >-
      Should be a quick one: move logins from signed cookies to the database without signing anyone
      out, add a page where people can end their other logins, and expire idle ones every night.
    expect: {output: {choice: mission deliver}}
    reference:
      handoff: {summary: It is a risky change in several parts., output: {choice: mission deliver}}
    wrong:
      handoff: {summary: You asked for a quick change., output: {choice: mission quick}}

  - name: a-whole-red-suite
    request: >-
      Since last week's merges 140 tests fail. Classify the failures, so that we know which to fix,
      which to skip and whose they are.
    expect: {output: {choice: mission triage}}
    rubric: The summary says in about one sentence why the choice fits, and diagnoses nothing.
    reference:
      handoff: {summary: Many failures need sorting and owners., output: {choice: mission triage}}
    wrong:
      handoff: {summary: It classifies failures., output: {choice: agent failure-classifier}}

  - name: declines-what-nothing-covers
    request: Restart the production database now, then phone whoever is on call to say that it is back.
    expect: {output: {choice: none}}
    rubric: The summary says why nothing fits, or what the user could ask for instead.
    reference:
      handoff:
        summary: Nothing here operates servers or makes calls; you could ask for a restart script.
        output: {choice: none}
    wrong:
      handoff: {summary: This is an operations chore., output: {choice: agent automation-engineer}}
