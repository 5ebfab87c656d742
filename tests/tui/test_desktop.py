import base64
import re

import pytest

from gonogo.journal import events as ev
from gonogo.tui.desktop import notification

OUTSIDE = "4;1 a\x07\x1b\\\x1b]52;c;aGk=\x9c\r\nb"
SHOWN = "4,1 a␇␛\\␛]52,c,aGk=<U+009C> b"


@pytest.mark.parametrize(
    ("terminal", "code"),
    [
        ("xterm-256color iTerm.app", f"\x1b]9;gonogo: {SHOWN}\x1b\\"),
        ("xterm-256color WezTerm", f"\x1b]777;notify;gonogo;{SHOWN}\x1b\\"),
        ("foot", f"\x1b]777;notify;gonogo;{SHOWN}\x1b\\"),
        ("linux", ""),
    ],
)
def test_each_terminal_gets_one_code_that_outside_text_cannot_leave(terminal, code):
    assert notification(terminal, "gonogo", OUTSIDE) == code


def test_kitty_gets_a_title_and_a_body_under_one_id():
    code = r"\x1b]99;i=(\w+):e=1:d=0;([\w+/=]+)\x1b\\\x1b]99;i=\1:e=1:d=1:p=body;([\w+/=]+)\x1b\\"
    _, *texts = re.fullmatch(code, notification("xterm-kitty", "gonogo", OUTSIDE)).groups()
    assert [base64.b64decode(each).decode() for each in texts] == ["gonogo", SHOWN]


@pytest.mark.parametrize("is_home", [False, True])
async def test_a_new_gate_and_the_end_are_each_told_once(staged, screen, monkeypatch, is_home):
    monkeypatch.setattr("gonogo.tui.home.screen.REFRESH_S", 0.05)
    run, told = staged(request="Cap it"), []
    run.gate("one", "An old question")
    await run.commit()
    async with screen(None if is_home else run) as user:
        await user.sees("An old question")
        user.app.tell_desktop = lambda *texts: told.append(texts)
        run.gate("two", "Ship it?")
        await user.until(lambda: told)
        run.emit(ev.StatusChanged("failed"))
        await user.until(lambda: len(told) > 1)
    assert told == [("gonogo: a gate waits", "Ship it? · Cap it"), ("gonogo: run failed", "Cap it")]
