"""Triage's steps that need no model.

triage.py tests|rerun COMMAND
triage.py group|docket|tally|list
"""

import sys

from handoffs import serve
from triage_batches import group
from triage_list import write_list
from triage_running import rerun, tests
from triage_verdicts import docket, tally

if __name__ == "__main__":
    step, *command = sys.argv[1:]
    if command:
        serve(lambda run: {"tests": tests, "rerun": rerun}[step](run, *command))
    else:
        serve({"group": group, "docket": docket, "tally": tally, "list": write_list}[step])
