"""What the prompt cache saves, and what our own text costs: python -m tests.benchmarks.prompts"""

import asyncio
import json
import os
from pathlib import Path

import tomli_w

from gonogo.journal import events as ev
from tests.benchmarks.commands import scratch_project
from tests.benchmarks.run import write_data
from tests.support.project import events
from tests.support.provider import calls, in_turns, submits

WORKLOAD = json.loads((Path(__file__).parent / "workloads/audit.json").read_text())
CORE_TOOLS = ["read_file", "glob", "grep", "write_file", "edit_file", "shell"]


def cache():
    with scratch_project() as project:
        write_data(project.root / "data", WORKLOAD)
        project.agent("w", tools=CORE_TOOLS)
        tasks = [
            {"id": task["id"], "needs": task["needs"], "agent": "w", "brief": task["prompt"]}
            for task in WORKLOAD["tasks"]
        ]
        project.mission(tomli_w.dumps({"task": tasks}))
        said = "word " * WORKLOAD["chunks"]
        paths = (f"data/{number}.txt" for number in range(WORKLOAD["turns"]))
        reads = (calls(("read_file", {"path": path}), text=said) for path in paths)
        project.serve(in_turns(*reads, submits(said)), "anthropic", caches=True)
        state = asyncio.run(project.run(budget_usd=100))
    usages = [reply.usage for reply in events(state, ev.Replied)]
    share = sum(u.cache_read_tokens for u in usages) / sum(u.prompt_tokens for u in usages)
    without_usd = state.spent_usd + state.cache_saved_usd
    print(
        f"audit: {share:.0%} of input cached; ${state.spent_usd:.2f}, or ${without_usd:.2f} without"
    )


def own_text():
    os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true"}
    from litellm.litellm_core_utils.default_encoding import encoding

    for name, tools in (("reader", CORE_TOOLS[:3]), ("editor", CORE_TOOLS), ("every tool", None)):
        with scratch_project() as project:
            project.agent("w", "", writes=["src/**"], **{"tools": tools} if tools else {})
            provider = project.serve()
            asyncio.run(project.run(".", agent="w"))
        asked = provider.requests[0]
        schemas = json.dumps([tool["function"] for tool in asked.body["tools"]], separators=",:")
        text, listed = (
            len(encoding.encode(each)) for each in (asked.system + asked.prompt, schemas)
        )
        print(f"{name}: {text} tokens of text and {listed} of schemas, {text + listed} in all")


if __name__ == "__main__":
    cache()
    own_text()
