"""Time, memory and the journal at ten times the work: python tests/benchmarks/growth.py"""

import json
import tempfile
from pathlib import Path

import run

ONE = [{"id": "T0", "needs": [], "prompt": "Do the task."}]
BASE = {"turns": 5, "chunks": 20, "latency": 0, "file_bytes": 2048}


def wide(count):
    tasks = [{"id": f"T{n}", "needs": [], "prompt": f"Do task {n}."} for n in range(count)]
    return [*tasks, {"id": "join", "needs": [task["id"] for task in tasks], "prompt": "Sum up."}]


WORKLOADS = {
    "100 agents at once": BASE | {"tasks": wide(100), "latency": 0.5},
    "1,000 agents at once": BASE | {"tasks": wide(1000), "latency": 0.5},
    "100 turns": BASE | {"tasks": ONE, "turns": 100},
    "1,000 turns": BASE | {"tasks": ONE, "turns": 1000},
}


def main():
    print("| workload | requests | sent MB | CPU s | RSS MB | journal MB | peak streams | check |")
    print("|---" * 8 + "|")
    for name, workload in WORKLOADS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "workload.json"
            path.write_text(json.dumps(workload))
            found = run.measure(run.GONOGO, path, timeout=600)
        served = found["provider"]
        cells = [
            name,
            served["requests"],
            f"{served['request_bytes'] / 1e6:.0f}",
            f"{found['cpu']:.1f}",
            f"{found['rss'] / 1e6:.0f}",
            f"{found['disk'] / 1e6:.1f}",
            served["peak_concurrency"],
            "; ".join(found["problems"]) or "ok",
        ]
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()
