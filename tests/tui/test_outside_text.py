import asyncio
import re

from gonogo.journal import events as ev
from gonogo.journal.messages import Thinking
from gonogo.spec.handoff import CheckedClaim, Claim, Evidence, Finding
from gonogo.spec.problems import BadInput
from gonogo.tui.text import markdown
from tests.tui.stage import agent

HOSTILE = "[/x] [b \x1b[2J\x07\x9b[@click=app.quit]"
SHOWN = "[/x] [b ␛[2J␇<U+009B>[@click=app.quit]"


async def test_outside_text_is_shown_as_text_everywhere(staged, screen, actions):
    run = staged([agent("one", title=HOSTILE), agent("two")], request=HOSTILE, name=HOSTILE)
    run.start("one", "two")
    run.tool("one", "shell", {"command": HOSTILE}, HOSTILE, exit_code=1)
    run.reply("one", Thinking(HOSTILE), HOSTILE)
    run.stream("one", HOSTILE)
    claim = Claim(text=HOSTILE, evidence=(Evidence(source=HOSTILE, quote=HOSTILE),))
    checked = CheckedClaim(id="c1", task="two", claim=claim, verdict="unverified", reason=HOSTILE)
    run.finish("two", HOSTILE, (checked,), findings=[Finding(title=HOSTILE, severity=99)])
    exhibits = [ev.Exhibit(kind, "", HOSTILE) for kind in ("text", "markdown", "command", "diff")]
    asked = (ev.Question(HOSTILE, HOSTILE, (HOSTILE,)),)
    run.gate("one", HOSTILE, *exhibits, no_go_label=HOSTILE, questions=asked)
    await run.commit()

    async def shows(times, marker):
        await user.sees(marker)
        await user.until(lambda: user.text.count(SHOWN) >= times)
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", user.text)

    async with screen(size=(220, 70)) as user:
        written = []
        user.app._driver.write = written.append
        await shows(2, "Waiting for you")
        await user.press("escape", "enter")
        await shows(18, "GO / NO-GO")
        for key, marker in zip(
            "2345", ("Your task is", "Findings", "1 claim", "at a gate"), strict=True
        ):
            await user.press(key)
            await shows(13, marker)
        for key, marker in (("n", "A note"), ("i", "Answers for")):
            await user.answer(key)
            await shows(8, marker)
            await user.press("escape")
            await user.stops_seeing(marker)
        await user.press("4", "enter")
        await user.sees(f"holds it. {SHOWN}")
        actions.raises["fork"] = BadInput(HOSTILE)
        await user.press("F", "enter")
        await shows(8, "That did not work")
    titles = [each for each in written if each.startswith("\x1b]0;")]
    assert titles == [f"\x1b]0;◆ 1 gate waiting · {SHOWN} · gonogo\x07"]


async def test_keys_work_while_seven_agents_stream_long_markdown(staged, screen, monkeypatch):
    names = [f"agent{number}" for number in range(7)]
    run = staged([agent(name) for name in names])
    run.start(*names)
    for name in names:
        parts = (
            f"## Part {n} of {name}\n\n- **a** `b` {n}\n\n```py\nx = {n}\n```\n\n"
            for n in range(500)
        )
        run.stream(name, "".join(parts))
    parsed, parse = [], markdown._parsed
    monkeypatch.setattr(markdown, "_parsed", lambda t, *how: parsed.append(t) or parse(t, *how))

    async def stream():
        for number in range(100_000):
            for name in names:
                run.stream(name, f"*word{number}* " + "\n\n" * (number % 10 == 9))
            await asyncio.sleep(0.05)

    async with screen(run, (200, 55)) as user:
        streaming = asyncio.create_task(stream())
        await user.sees("word3")
        for name in names[1:]:
            await user.press("down")
            await user.sees(f"● {name} worker · running")
        streaming.cancel()
    # What keeps keys quick is that the work follows what is on screen, not what was streamed.
    assert not any("Part 400 " in text for text in parsed)
    assert 0 < max(map(len, parsed)) < 200
