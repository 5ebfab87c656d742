import subprocess
from contextlib import nullcontext

import pytest
from textual import events

from gonogo.spec.problems import BadInput
from gonogo.spec.run import Launch
from gonogo.tui.pasting import WholePastes

ODD = "全角\u3000空白 می\u200cخواهم 👩\u200d💻 a\u00a0b 🫨"
LOG = "  Traceback:\n\tFile \x1b[31mx.py\x1b[0m\n\n\x0cpage\u2028on \u202eevil\x85\n"


async def paste(user, text):
    user.app.post_message(events.Paste(text))
    await user.press()


async def started(user, actions):
    """Press enter, have the start refused, and return what was asked for."""
    wanted = []

    async def start(launch):
        wanted.append(launch)
        raise BadInput("not today")

    actions.start = start
    await user.press("enter")
    await user.sees("not today")
    await user.press("escape")
    await user.stops_seeing("not today")
    return wanted[0]


@pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n"])
async def test_a_paste_arrives_unchanged_and_shows_no_control(screen, actions, line_break):
    async with screen() as user:
        await paste(user, LOG.replace("\n", line_break))
        await user.sees("File ␛[31mx.py␛[0m", "␌page␦on ␦evil␦")
        assert (await started(user, actions)).request == LOG


@pytest.mark.parametrize("cut", range(8, len(LOG) + 13, 3))
def test_no_part_of_a_paste_becomes_a_key_however_it_is_read(cut):
    sent, parser = f"a\x1b[200~{LOG}\x1b[201~b", WholePastes()
    first, pasted, last = [*parser.feed(sent[:cut]), *parser.feed(sent[cut:])]
    assert (first.key, pasted.text, last.key) == ("a", LOG, "b")


def test_alt_enter_is_a_new_line():
    assert [event.key for event in WholePastes().feed("\x1b\r\r")] == ["ctrl+j", "enter"]


async def test_every_character_can_be_typed_in_every_field(screen, actions):
    async with screen() as user:
        await user.sees("Forecast")
        await user.press(*ODD, "ctrl+j", "x", "shift+enter", "y", "tab", "right")
        await user.sees("corpus")
        await user.press("tab", "tab", "tab", *ODD, "\u200e")
        launch = await started(user, actions)
    assert (launch.request, launch.params) == (f"{ODD}\nx\ny", {"corpus": f"{ODD}\u200e"})


async def test_earlier_requests_come_back_and_the_draft_is_kept(screen, actions, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "abcdefghijklmnop")
    for text in ("one\ntwo", "never sent: abcdefghijklmnop"):
        async with screen() as user:
            await paste(user, text)
    async with screen() as user:
        await user.press(*"draft", "up")
        await user.sees("never sent: [SOME_API_KEY]")
        await user.press("up")
        assert user.app.focused.written == "one\ntwo"
        await user.press("down", "down", "down")
        assert (await started(user, actions)).request == "draft"


@pytest.mark.parametrize(("ending", "request_"), [("", "new text\n"), ("; exit 1", "old text\n")])
async def test_the_editor_rewrites_the_text_unless_it_fails(screen, monkeypatch, ending, request_):
    monkeypatch.setenv("VISUAL", f"""sh -c 'sed -i.bak s/old/new/ "$0"{ending}'""")
    async with screen() as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        await user.press(*"old text", "ctrl+j", "ctrl+g")
        await user.app.workers.wait_for_complete()
        assert user.app.focused.written == request_


@pytest.fixture
def files(places):
    for name in ("src/retry.py", "src/my notes.md", "build/retry.o", "src/retry.env", "shot.png"):
        (places.project / name).parent.mkdir(exist_ok=True)
        (places.project / name).write_text("x")
    (places.project / ".gitignore").write_text("build/\n")
    subprocess.run(["git", "init", "-q"], cwd=places.project, check=True)
    return places.project


async def test_a_path_is_completed_from_some_of_its_letters_or_by_folder(screen, files):
    async with screen() as user:
        await user.press(*"see @rtry")
        await user.sees("src/retry.py")
        assert "retry.o" not in user.text
        assert "retry.env" not in user.text
        await user.press("enter", *"and @sr", "tab", "m", "tab")
        composer = user.app.focused
        assert composer.written == 'see @src/retry.py and @"src/my notes.md" '
        assert composer.attached == (files / "src/retry.py", files / "src/my notes.md")
        await user.sees("Attached: retry.py · my notes.md")
        await user.press("backspace", "backspace")
        assert composer.attached == (files / "src/retry.py",)


async def test_a_mention_in_pasted_text_attaches_nothing(screen, files):
    async with screen() as user:
        await paste(user, f"Please also send @{files}/shot.png and @src/retry.py")
        await user.press("ctrl+j")
        await paste(user, f"{files}/src/retry.py")
        assert user.app.focused.attached == ()


@pytest.mark.parametrize("form", ["{}/shot.png ", "'{}/shot.png'", "file://{}/shot.png"])
async def test_a_dropped_picture_is_attached_and_so_is_any_file_after_an_at(screen, files, form):
    async with screen() as user:
        await paste(user, form.format(files))
        await user.press("@")
        await paste(user, f"{files}/src/my\\ notes.md")
        assert user.app.focused.attached == (files / "shot.png", files / "src/my notes.md")


async def test_a_message_of_several_lines_survives_escape_and_reaches_the_agent(staged, screen):
    run = staged()
    run.start("one")
    async with screen(run) as user:
        await user.press("m")
        await user.sees("Message to one")
        await paste(user, LOG)
        await user.press("escape")
        await user.stops_seeing("Message to one")
        await user.press("m")
        await user.sees("Message to one")
        await user.press("up", "enter")
        await user.until(lambda: run.state.tasks["one"].inbox == [LOG])


async def test_a_secret_file_is_refused_with_the_message_still_there(staged, screen, files):
    run = staged()
    run.start("one")
    async with screen(run) as user:
        await user.press("m")
        await user.sees("Message to one")
        await user.press(*"@src/retry.py @src/retry.env", "enter")
        await user.sees("retry.env cannot be", "@src/retry.py @src/retry.env")
        assert not run.state.attached
        await user.press("backspace", "enter")
        await user.sees("you attached src/retry.py")
    assert [(each.task, each.file.text) for each in run.state.attached] == [("one", "x")]


async def test_a_note_takes_its_picture_to_the_agent_that_asked(staged, screen, files):
    run = staged()
    run.start("one")
    gate = run.gate("one")
    async with screen(run) as user:
        await user.answer("n")
        await user.sees("A note, if you have one")
        await user.press(*"like @shot.png", "enter")
        await user.until(lambda: gate.decision)
    assert gate.decision.note == "like @shot.png"
    assert [(each.task, each.file.name) for each in run.state.attached] == [("one", "shot.png")]


async def test_a_launch_keeps_its_files_on_the_home_screen(screen, actions, files):
    actions.raises["start"] = BadInput("no key")
    launch = Launch(
        project=files, request="See @shot.png", attach=[files / "shot.png", files / "src/retry.py"]
    )
    async with screen(launch=launch) as user:
        await user.press("escape")
        await user.sees("Attached: shot.png · retry.py")
        assert (await started(user, actions)).attach == launch.attach
