"""The main screens as text. GONOGO_UPDATE_SNAPSHOTS=1 writes them anew."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from gonogo.journal import events as ev
from gonogo.spec.handoff import CheckedClaim, Claim, Evidence, Finding
from tests.tui.stage import AUDIT, CHAIN, sitting

SNAPSHOTS = Path(__file__).parent / "snapshots"
NOTES = """## What I found

The backoff in `retry.py` **doubles without a cap**, so the tenth try waits 17 minutes.

- no jitter
- `Retry-After` is ignored

```python
delay = base * 2 ** attempt
```
Next I check"""
DIFF = """--- a/retry.py
+++ b/retry.py
@@ -10,2 +10,2 @@
 def delay(attempt):
-    return 2 ** attempt
+    return min(2 ** attempt, 60)
"""


def audit(staged, clock):
    run = staged(AUDIT, report="audit.md")
    run.start("T0")
    clock.now += 8
    run.finish("T0", "A small HTTP client with one retry loop.")
    run.start("T1", "T2", "T3", "T6")
    clock.now += 21
    place = run.tool("T1", "read_file", {"path": "retry.py"}, "def delay(n):\n    return 2 ** n")
    evidence = (Evidence(source="retry.py", quote="return 2 ** n"),)
    claims = (
        CheckedClaim(
            id="c1",
            task="T1",
            claim=Claim(text="The delay has no upper bound.", evidence=evidence, confidence="high"),
            verdict="verified",
            found_in=(("T1", place),),
        ),
        CheckedClaim(
            id="c2",
            task="T1",
            claim=Claim(text="Callers rely on it.", evidence=(Evidence(source="api.py"),)),
            verdict="unverified",
            reason="api.py was never read",
        ),
    )
    findings = [
        Finding(title="The delay grows without bound", detail="See `retry.py:11`.", severity=93),
        Finding(title="Clients retry in step", severity=60),
        Finding(title="A misspelt comment", severity=5),
    ]
    run.finish("T1", "The retry logic is in one file.", claims, findings=findings)
    clock.now += 5
    run.finish("T2", "Capped backoff with jitter is the norm.")
    run.start("T4", "T5")
    clock.now += 12
    run.tool("T4", "grep", {"pattern": "sleep"}, "retry.py:14: sleep(delay(n))\napi.py:3: sleep(1)")
    run.tool("T4", "edit_file", {"path": "retry.py"}, "Edited.", diff=DIFF)
    run.stream("T4", NOTES)
    run.stream("T5", "Two to the power of 1,024 overflows a float, so", "thinking")
    run.tool("T6", "shell", {"command": "pytest -q"}, "....\n12 passed in 0.4s", exit_code=0)
    rule = "shell(pip download *)"
    run.gate(
        "T3",
        "scout wants to run a command",
        ev.Exhibit("command", "Command", "pip download tenacity"),
        go_label="Allow once",
        no_go_label="Refuse",
        choices=(
            ev.Choice("run", "a", f"Allow {rule} for this run", go=True),
            ev.Choice("always", "A", f"Always allow {rule}", go=True),
        ),
    )
    clock.now += 6
    return run


def chain(staged, clock):
    run = staged(CHAIN, "r2", request="Cap the backoff", name="deliver")
    for name in ("scope", "research", "plan", "challenge"):
        run.start(name)
        clock.now += 15
        run.finish(name)
    run.emit(ev.TaskStarted("go"), ev.TaskEnded("go", "succeeded"))
    run.expand("build", "cap", "jitter", "docs")
    run.start("build/cap", "build/jitter")
    run.tool("build/cap", "edit_file", {"path": "retry.py"}, "Edited.", diff=DIFF)
    run.stream("build/jitter", NOTES)
    clock.now += 9
    return run


async def looks_like(user, name):
    path = SNAPSHOTS / f"{name}-{user.app.size.width}x{user.app.size.height}.txt"
    if os.environ.get("GONOGO_UPDATE_SNAPSHOTS"):
        await user.pilot.pause(1)
        path.write_text(user.text + "\n", encoding="utf-8")
    expected = path.read_text(encoding="utf-8")
    try:
        await user.until(lambda: user.text + "\n" == expected)
    finally:
        assert user.text + "\n" == expected


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=str)
async def test_the_views_of_a_run(staged, screen, clock, size):
    async with screen(audit(staged, clock), size) as user:
        await looks_like(user, "agents")
        await user.press("home", *["down"] * 5)
        for key, view in enumerate(("task", "result", "evidence", "timeline", "spend"), start=2):
            await user.press(str(key))
            await looks_like(user, view)


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=str)
async def test_a_chain_with_a_fan_out(staged, screen, clock, size):
    async with screen(chain(staged, clock), size) as user:
        await looks_like(user, "chain")


async def test_home_and_replay(staged, places, actions, clock):
    await audit(staged, clock).commit()
    await chain(staged, clock).commit()
    async with sitting(
        replace(places, project=Path("/src/client")), actions, size=(80, 24)
    ) as user:
        await looks_like(user, "home")
        await user.press("escape", "P")
        await user.sees("REPLAY")
        await user.press("0", "]")
        await looks_like(user, "replay")
