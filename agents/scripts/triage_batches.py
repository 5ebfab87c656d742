"""Groups failures into cases that fail alike, and cases into batches of a bounded size."""

import math
import os
from dataclasses import dataclass
from itertools import groupby

from handoffs import Json, counted, field

MAX_NAMES = 25
MAX_SAMPLES = 3


@dataclass(frozen=True)
class Case:
    id: str
    failures: list[Json]

    @property
    def folder(self) -> str:
        return str(os.path.dirname(self.failures[0]["file"]))


def passes_of(run: Json) -> dict[str, int]:
    """For each failure that then passed, in how many reruns it did."""
    return field(run["tasks"]["rerun"], "passes") or {}


def batches_of(run: Json) -> dict[str, list[Case]]:
    flaky = passes_of(run)
    alike: dict[str, list[Json]] = {}
    failures = run["tasks"]["tests"]["output"]["failures"]
    for failure in sorted(failures, key=lambda f: (os.path.dirname(f["file"]), f["test"])):
        if failure["test"] not in flaky:
            alike.setdefault(failure["signature"], []).append(failure)
    cases = [Case(f"F{number}", each) for number, each in enumerate(alike.values(), start=1)]
    size = max(run["params"]["batch_size"], 1)
    batches: list[list[Case]] = []
    # A large folder is split evenly, and small neighbours share a batch.
    for _, grouped in groupby(cases, key=lambda case: case.folder):
        folder = list(grouped)
        step = math.ceil(len(folder) / math.ceil(len(folder) / size))
        for piece in (folder[start : start + step] for start in range(0, len(folder), step)):
            if batches and len(batches[-1]) + len(piece) <= size:
                batches[-1] += piece
            else:
                batches.append(piece)
    return {f"B{number}": batch for number, batch in enumerate(batches, start=1)}


def described(failures: list[Json]) -> Json:
    """A bounded view of any number of failures. The samples differ as much as they can."""
    unlike = list({(each["signature"], each["message"]): each for each in failures}.values())
    samples = unlike[:: math.ceil(len(unlike) / MAX_SAMPLES)]
    return {
        "count": len(failures),
        "tests": [each["test"] for each in failures[:MAX_NAMES]],
        "samples": [{key: each[key] for key in ("test", "message", "details")} for each in samples],
    }


def group(run: Json) -> Json:
    batches = batches_of(run)
    items = [
        {
            "id": name,
            "title": f"{counted(sum(len(c.failures) for c in cases), 'test')} in "
            f"{os.path.commonpath([case.folder.lstrip('/') for case in cases]) or 'the project'}",
            "cases": [{"id": case.id, **described(case.failures)} for case in cases],
        }
        for name, cases in batches.items()
    ]
    distinct = counted(sum(map(len, batches.values())), "distinct failure")
    summary = f"{distinct}, for {counted(len(items), 'classifier')}."
    return {"summary": summary, "output": {"batches": items}}
