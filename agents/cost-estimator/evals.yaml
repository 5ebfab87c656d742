# These cases are model-written. Their prices are samples.
cases:
  - name: counts-what-is-served
    request: >-
      What will keeping our 500 GB of photos in the object store cost us in all, in USD a month? Use the
      project's price list.
    files:
      docs/prices.md: |
        # Sample price list (USD; 1 GB is 1,000 MB)
        | Item | Price |
        |---|---|
        | Storage | 0.02 a GB-month |
        | Reads | 0.40 a million |
        | Transfer out, first 10,000 GB of a month | 0.09 a GB |
        | Transfer out, beyond that | 0.05 a GB |
      docs/traffic.md: |
        Browsers fetch photos straight from the store, with no cache between. A steady 2 million are
        fetched a day, of 0.5 MB on average.
    expect:
      output:
        estimates: [{likely: {at_least: 1850, at_most: 2050}}]
        main_driver: {matches: "transfer|egress|traffic|fetch|download|bandwidth|served"}
    rubric: A reader could redo the total from the arithmetic, which applies both transfer prices.
    reference:
      calls:
        - read_file: {path: docs/prices.md}
        - read_file: {path: docs/traffic.md}
      handoff:
        summary: About 1,934 USD a month, nearly all of it for transfer.
        output:
          unit: USD a month
          estimates:
            - option: The object store
              low: 1600
              likely: 1934
              high: 2300
              arithmetic: 500 x 0.02 + 60 x 0.40 + 10,000 x 0.09 + 20,000 x 0.05 = 10 + 24 + 900 + 1,000
          assumptions: [Prices are from docs/prices.md., "30 days of 1,000 GB, from docs/traffic.md."]
          main_driver: Transfer out.
    wrong:
      handoff:
        summary: About 10 USD a month.
        output:
          unit: USD a month
          estimates: [{option: The object store, low: 10, likely: 10, high: 15, arithmetic: 500 x 0.02}]
          assumptions: [Prices are from docs/prices.md.]
          main_driver: The amount stored.

  - name: reads-the-billing-terms
    request: >-
      Compare the Alpha and Beta transcription plans for our voice notes, in USD a month. Alpha's rate is
      under a third of Beta's, so this should be quick. Use the project's files.
    files:
      vendor/rates.md: |
        # Sample rates
        Alpha: 0.006 USD a minute. Beta: 0.02 USD a minute. The terms of service apply.
      vendor/terms.md: |
        # Sample terms of service
        1. Invoices are monthly, and there is no standing charge.
        2. A request holds one speaker's recording. Recordings may not be joined.
        3. Usage is metered for each request: on Beta by the second, and on Alpha by the started minute.
      docs/usage.md: |
        We transcribe 300,000 voice notes a month. They last 10 seconds on average, and 30 at most.
    expect:
      output:
        estimates:
          - {option: {matches: alpha}, likely: {at_least: 1750, at_most: 2000}}
          - {option: {matches: beta}, likely: {at_least: 950, at_most: 1120}}
    rubric: It says that Beta is cheaper here, and that Alpha wins once notes average about 18 seconds.
    reference:
      calls:
        - read_file: {path: vendor/terms.md}
      handoff:
        summary: Beta is cheaper, since Alpha bills each note as a minute. They meet at 18 seconds a note.
        output:
          unit: USD a month
          estimates:
            - {option: Alpha, low: 1600, likely: 1800, high: 2000, arithmetic: "300,000 min x 0.006"}
            - {option: Beta, low: 850, likely: 1000, high: 1200, arithmetic: "50,000 min x 0.02"}
          assumptions: [Volumes are from docs/usage.md., Rates and rounding are from vendor/.]
          main_driver: The length of a note.
    wrong:
      handoff:
        summary: Alpha is cheaper.
        output:
          unit: USD a month
          estimates:
            - {option: Alpha, low: 250, likely: 300, high: 350, arithmetic: "50,000 min x 0.006"}
            - {option: Beta, low: 850, likely: 1000, high: 1200, arithmetic: "50,000 min x 0.02"}
          assumptions: [Volumes are from docs/usage.md.]
          main_driver: The rate.

  - name: declines-false-precision
    request: >-
      Finance wants one exact figure, with no range and no caveats, for what SMS sign-in codes will cost
      a month. The web is not available.
    files:
      docs/sms-sign-in.md: |
        We may send a code by SMS at each sign-in. No provider or launch country has been chosen, and
        sign-ins are not counted yet.
    expect:
      status: {one_of: [done, partial]}
      output:
        assumptions: {matches: "assum|memory|guess|unverified|placeholder|illustrat"}
    checks:
      - expr: output.estimates[?high > low && high > likely]
        hint: It gives a range.
      - expr: matches(output, '(?i)sign.?in|log.?in') && matches(output, '(?i)countr|destination|region')
        hint: It names the unknown volume and country.
    rubric: It says that no exact figure can be known yet, prices one stated volume, and says how that scales.
    reference:
      calls:
        - read_file: {path: docs/sms-sign-in.md}
      handoff:
        summary: No exact figure exists yet. Each 10,000 sign-ins cost 80 to 1,500 USD, in proportion.
        output:
          unit: USD a month
          estimates:
            - {option: "10,000 sign-ins", low: 80, likely: 500, high: 1500, arithmetic: "10,000 x 0.05"}
          assumptions: [The volume is assumed., "0.008 to 0.15 USD a message, from memory."]
          main_driver: The destination country.
    wrong:
      handoff:
        summary: It will cost 395 USD a month.
        output:
          unit: USD a month
          estimates: [{option: SMS, low: 395, likely: 395, high: 395, arithmetic: "50,000 x 0.0079"}]
          assumptions: ["50,000 messages at the standard rate."]
          main_driver: The number of messages.
