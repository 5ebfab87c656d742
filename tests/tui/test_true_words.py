"""What the screen says of a plan and of a finished run is exact, and of use."""

import pytest

from gonogo.insight.prose import parser
from gonogo.journal import events as ev
from gonogo.spec.handoff import Finding
from gonogo.spec.mission.tasks import Task
from gonogo.tui.text.markdown import markdown
from tests.tui.stage import AUDIT, agent

EXACT = [
    "Edit pkg/__init__.py, __all__ and _private_",
    "Match src/**/*.py and tests/**/*.py, or *_test* and docs/**",
    "It is 2**3 + 4**5 and a*b*c, with f(*args, **kwargs)",
    r"Use \d+\.\d+ on C:\tmp\_x and \\server\*",
    "Call handlers[name](event) and write &amp; &#35; or ~~x~~",
    "Keep <https://example.org> and\\",
    "+ added",
    "1) first",
    ">= 3.11",
]


@pytest.mark.parametrize("text", EXACT)
def test_prose_loses_no_character(text):
    assert [each.plain for each in markdown(text, 100)] == [text]


def test_bold_is_still_bold_around_a_name_and_in_the_exported_page():
    text = "**pkg/__init__.py** has **scope:** `a`"
    assert markdown(text, 100)[0].plain == "pkg/__init__.py has scope: a"
    assert parser(has_links=False).render(text).startswith("<p><strong>pkg/__init__.py</strong>")


async def test_a_command_is_named_without_placeholders_before_and_while_it_runs(staged, screen):
    command = "{{ gonogo.python }} {{ gonogo.scripts }}/run_tests.py compare {{ plan.output.x }}"
    run = staged((Task(id="test", command=command),))
    async with screen(run) as user:
        await user.press("enter")
        await user.sees("run_tests.py compare …")
        assert "{{" not in user.text
        run.emit(ev.TaskStarted("test"), ev.ToolStarted("test", "command"))
        await user.sees("$ run_tests.py compare …")
        assert "{{" not in user.text


async def test_the_result_lists_deletions_and_no_withdrawn_finding(staged, screen):
    tasks = (agent("challenge"), agent("review", "challenge", send_back="challenge"))
    run = staged(tasks, withdrawn="review.output && challenge.findings[].title")
    doubts = [Finding(title=title, severity=60) for title in ("No rounding", "No cap")]
    run.finish("challenge", findings=doubts)
    run.start("review")
    for path, before, after in [("old.py", "a", None), ("tmp", None, "b"), ("tmp", "b", None)]:
        run.emit(ev.FileWritten("review", path, before, after))
    async with screen(run) as user:
        await user.press("3")
        await user.sees("No rounding", "can send work back to challenge (0/3)")
        run.finish("review", output={"verdict": "fine"}, findings=doubts[1:])
        await user.stops_seeing("No rounding")
        await user.sees("No cap  review", "old.py  deleted")
        assert not any(each in user.text for each in ("No cap  challenge", "tmp  ", "back to"))


async def test_a_chain_takes_a_quarter_of_the_screen_and_a_wide_graph_more(staged, screen):
    chain = (agent("plan"), agent("build", "plan", for_each="plan.output"), agent("test", "build"))
    run = staged(chain)
    async with screen(run, size=(160, 48)) as user:
        graph = user.app.screen.graph
        await user.until(lambda: graph.region.width == 42)
        run.expand("build", "a", "b", "c")
        await user.until(lambda: graph.region.width == 64)
    async with screen(staged(AUDIT, "r2"), size=(160, 48)) as user:
        await user.until(lambda: user.app.screen.graph.region.width > 64)
