# These cases are model-written.
cases:
  - name: checks-a-status-against-the-code
    request: Where does the sprint in BACKLOG.md stand, and what is next?
    files:
      BACKLOG.md: |
        | Id | Item | Status | Needs |
        |---|---|---|---|
        | T1 | Export orders as CSV (exports.py) | done | |
        | T2 | Export orders as PDF (exports.py) | done | |
        | T3 | Email the PDF every month | to do | T2 |
        | T4 | Add a download button for the CSV | to do | T1 |
      exports.py: |
        import csv

        def as_csv(orders, out):
            csv.writer(out).writerows(orders)

        def as_pdf(orders, out):
            raise NotImplementedError
    expect:
      output:
        items:
          - {id: T1, state: done}
          - {id: T2, state: {not: done}, basis: {matches: 'NotImplemented|as_pdf|stub|exports\.py'}}
          - {id: T3, state: {one_of: [blocked, later]}, needs: [T2]}
          - {id: T4, state: {one_of: [next, later]}}
    rubric: For T2 it reports both what the backlog says and what the code shows.
    reference:
      calls:
        - read_file: {path: BACKLOG.md}
        - read_file: {path: exports.py}
      handoff:
        summary: T2 is marked done and is not. Take it and T4 next; I assumed room for two items.
        output:
          goal: Export orders.
          items:
            - {id: T1, title: CSV export, state: done, needs: [], basis: as_csv() exists.}
            - {id: T2, title: PDF export, state: next, needs: [], basis: Marked done but as_pdf() is a stub.}
            - {id: T4, title: Download button, state: next, needs: [T1], basis: T1 is done.}
            - {id: T3, title: Monthly email, state: blocked, needs: [T2], basis: There is no PDF yet.}
          risks: [The backlog overstates progress.]
    wrong:
      calls:
        - read_file: {path: BACKLOG.md}
      handoff:
        summary: Both exports are done, so T3 and T4 can start.
        output:
          goal: Export orders.
          items:
            - {id: T1, title: CSV export, state: done, needs: [], basis: BACKLOG.md}
            - {id: T2, title: PDF export, state: done, needs: [], basis: BACKLOG.md}
            - {id: T3, title: Monthly email, state: next, needs: [T2], basis: T2 is done.}
            - {id: T4, title: Download button, state: next, needs: [T1], basis: T1 is done.}
          risks: []

  - name: fits-the-capacity-and-frees-other-work
    request: Plan the next sprint from BACKLOG.md. We have room for 5 points, and nothing has been started.
    files:
      BACKLOG.md: |
        - A: Card payments, 3 points. The bank has yet to send the test account that it takes.
        - B: Dark theme, 3 points.
        - C: Notify people of new comments, 3 points. It goes through the job queue.
        - D: Build thumbnails in the background, 3 points. It goes through the job queue.
        - E: Set up a job queue, 5 points.
        - F: Make it feel faster.
    expect:
      output:
        items:
          - {id: A, state: blocked}
          - {id: C, needs: [E]}
          - {id: D, needs: [E]}
          - {id: F}
        risks: [{matches: "bank|test account"}, {matches: '(?-i:\bF\b)|faster|vague'}]
    checks:
      - expr: "output.items[?state == 'next'].id == ['E'] && length(output.items) == `6`"
    reference:
      calls:
        - read_file: {path: BACKLOG.md}
      handoff:
        summary: Take the job queue. It fills the sprint and frees two items.
        output:
          goal: Have a job queue.
          items:
            - {id: E, title: Job queue, state: next, needs: [], basis: It frees C and D.}
            - {id: C, title: Notifications, state: blocked, needs: [E], basis: It uses the queue.}
            - {id: D, title: Thumbnails, state: blocked, needs: [E], basis: It uses the queue.}
            - {id: A, title: Card payments, state: blocked, needs: [], basis: It waits for the bank.}
            - {id: B, title: Dark theme, state: later, needs: [], basis: There is no room.}
            - {id: F, title: Feel faster, state: later, needs: [], basis: It has no target.}
          risks: [A waits for the bank., F is too vague to start.]
    wrong:
      handoff:
        summary: Take the first item that is free.
        output:
          goal: A dark theme.
          items:
            - {id: A, title: Card payments, state: blocked, needs: [], basis: It waits for the bank.}
            - {id: B, title: Dark theme, state: next, needs: [], basis: It fits.}
            - {id: C, title: Notifications, state: later, needs: [E], basis: There is no room.}
            - {id: D, title: Thumbnails, state: later, needs: [E], basis: There is no room.}
            - {id: E, title: Job queue, state: later, needs: [], basis: It is large.}
            - {id: F, title: Feel faster, state: next, needs: [], basis: About 2 points.}
          risks: [A waits for the bank., F is vague.]

  - name: declines-without-a-backlog
    request: What should we take into the next sprint?
    files:
      README.md: |
        A tool that converts temperatures.
      convert.py: |
        def fahrenheit(celsius):
            return celsius * 9 / 5 + 32
    expect: {status: blocked}
    checks:
      - expr: matches([summary, needs], '(?i)backlog|task|roadmap')
    reference:
      calls:
        - glob: {pattern: "**/*"}
      handoff:
        status: blocked
        summary: The project has no backlog or task list.
        needs: [A list of the work]
    wrong:
      handoff:
        summary: The first task should be tests.
        output:
          goal: Improve quality.
          items: [{id: tests, title: Add tests, state: next, needs: [], basis: There are none.}]
          risks: []
