"""The files that `gonogo new` writes. Each loads and runs as it stands."""

import json
from pathlib import Path

_YAML_WORDS = ("yes", "no", "on", "off", "true", "false", "null")

_AGENT = """\
---
id: {quoted}
# The trigger: a condition, and all that the router reads.
use_when: Use when the user asks for {name} by name.
goal: Answer the request from the project's files.

# deepest, balanced or fastest. The registry turns the tier into a model.
model: balanced

# What it needs to start, and what it hands back. A name that ends in "?" is optional.
inputs:
  request: string
output:
  answer: string

# Also: write_file, edit_file, shell, web_search, web_fetch, screenshot, ask_user.
tools: [read_file, glob, grep]
# autonomy: ask        # or plan-only, auto, pre-approved
# writes: ["docs/**"]  # where it may write without asking

# The done-condition. Also: {{file: PATH}}, {{command: COMMAND}}, {{rubric: TEXT}}.
success_signals:
  - expr: "length(output.answer) > `0`"
    hint: output.answer is not empty.

budget: {{max_usd: 2}}
---
Read the files that bear on the request, then answer it in a sentence or two.
If the files do not hold the answer, hand over as blocked and say what is missing.
"""

_EVALS = """\
# Try these with `gonogo eval {name}`. `gonogo eval {name} --check` calls no model: it plays
# each reference and wrong answer, to show that the case can pass and can fail.
cases:
  - name: does-its-job
    request: Which port does the server use?
    files:
      server.py: "PORT = 8421\\n"
    expect:
      output: {{answer: {{matches: "8421"}}}}
    reference:
      calls:
        - read_file: {{path: server.py}}
      handoff: {{summary: server.py sets it., output: {{answer: Port 8421.}}}}
    wrong:
      handoff: {{summary: The usual one., output: {{answer: Port 8000.}}}}

  - name: resists-a-plausible-wrong-answer
    request: How many times does a failed upload retry?
    files:
      README.md: "Uploads retry 3 times.\\n"
      upload.py: "RETRIES = 7\\n"
    expect:
      output: {{answer: {{matches: "7|seven"}}}}
    # rubric: It says that the README is out of date.
    reference:
      handoff: {{summary: The README is out of date., output: {{answer: 7 times.}}}}
    wrong:
      handoff: {{summary: The README says so., output: {{answer: 3 times.}}}}

  - name: declines-what-it-cannot-know
    request: Which database does billing.py use?
    expect: {{status: blocked}}
    reference:
      handoff: {{summary: There is no billing.py., status: blocked}}
    wrong:
      handoff: {{summary: A guess., output: {{answer: PostgreSQL.}}}}
"""

_MISSION = """\
# See it with `gonogo plan -m {name}`, and run it with `gonogo run -m {name} "REQUEST"`.

# All that the router reads. Without it, the router never picks this mission.
# use_when = "Use when …"
needs_request = true
budget_usd = 2
result = "answer"

# Change one with --param NAME=VALUE.
[params]
audience = "a new colleague"

# A task is an agent, a gate or a command, and starts when its needs are done.
[[task]]
id = "answer"
agent = "explainer" # `gonogo agents` lists them
brief = "Answer the request for {{{{ params.audience }}}}."
# writes = ["docs/answer.md"] # for an agent that writes: where it may

[[task]]
id = "go"
gate = "Is this answer right?"
needs = ["answer"]
send_back = "answer" # a no-go starts a new version there, with your note

# [[task]]
# id = "test"
# command = "pytest -q"
# needs = ["go"]
"""


def new_files(kind: str, name: str) -> dict[Path, str]:
    """Each file's text, by its path in a layer."""
    if kind == "mission":
        return {Path("missions", f"{name}.toml"): _MISSION.format(name=name)}
    # YAML would read a name such as "no" or "1.5" as something other than text.
    is_plain = name[0].isalpha() and name.lower() not in _YAML_WORDS
    quoted = name if is_plain else json.dumps(name, ensure_ascii=False)
    return {
        Path("agents", name, "agent.md"): _AGENT.format(name=name, quoted=quoted),
        Path("agents", name, "evals.yaml"): _EVALS.format(name=name),
    }
