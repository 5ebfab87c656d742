"""Turns a workload into a mission, then becomes `gonogo run --headless`: WORKLOAD.json BASE_URL.

The journal, the ledger and the guards are all on, and the journal stays in the working directory.
"""

import json
import os
import sys

REGISTRY = """
family = "bench"
[families.bench]
api = "openai-chat"
base_url = "{url}"
balanced = "bench"
[models.bench]
input_usd_per_mtok = 1
output_usd_per_mtok = 3
context_tokens = 10_000_000
max_output_tokens = 8000
"""
AGENT = """---
id: reader
use_when: Use when files are to be read.
tools: [read_file]
budget: {{max_turns: {calls}, max_tool_calls: {calls}}}
---
Read the files you need, then report.
"""


def write(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def main():
    with open(sys.argv[1]) as file:
        workload = json.load(file)
    home = os.path.abspath("home")
    tasks = (
        f'[[task]]\nid = "{task["id"]}"\nagent = "reader"\n'
        f"needs = {json.dumps(task['needs'])}\nbrief = {json.dumps(task['prompt'])}\n"
        for task in workload["tasks"]
    )
    write(f"{home}/registry.toml", REGISTRY.format(url=sys.argv[2]))
    write(f"{home}/agents/reader.md", AGENT.format(calls=workload["turns"] + 5))
    write(f"{home}/missions/bench.toml", "".join(tasks))
    command = ["run", "-m", "bench", "--headless", "--budget", "100000", "--jobs", "1000"]
    argv = [sys.executable, "-m", "gonogo", *command]
    os.execve(sys.executable, argv, os.environ | {"GONOGO_HOME": home})


if __name__ == "__main__":
    main()
