"""The audit's steps that need no model: `audit.py survey | matrix | bind`."""

import sys

from audit_report import bind, matrix
from audit_survey import survey
from handoffs import serve

if __name__ == "__main__":
    serve({"survey": survey, "matrix": matrix, "bind": bind}[sys.argv[1]])
