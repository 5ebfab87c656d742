"""The code that a Mac runs: what gonogo asks of Seatbelt, and not what Seatbelt makes of it."""

import re
import socket
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from gonogo.spec.config.settings import Service
from gonogo.workspace.checkout import dependencies
from gonogo.workspace.sandbox import server
from tests.support.programs import is_alive
from tests.support.project import wait_until
from tests.workspace.conftest import run

OPEN_LOOPBACK = '(allow network-outbound (remote tcp "localhost:*"))'
OPENED = {"hosts": ["localhost:*"]}


@pytest.fixture(autouse=True)
def repository(site):
    site.commit({"a.txt": "a\n", ".gitignore": "node_modules\n.venv\n"})


async def test_the_profile_opens_the_checkout_and_not_the_project(site, mac):
    workspace = site.workspace(commit=True)
    assert (await run(workspace, "git status --short; cat a.txt")).output == "a\n"
    profile = "\n".join(mac.rules)
    assert f'(allow file-write* (subpath "{workspace.checkout.tree}"))' in mac.rules
    assert f'"{site.project}"' not in profile and profile.count("(") == profile.count(")")


async def test_the_temporary_folder_is_short_private_and_gone_at_the_end(site, mac):
    (mac.tmp / "the user's").touch()
    workspace = site.workspace()
    made = "echo $TMPDIR; mktemp; mktemp -d; mktemp -t name; mktemp -dt name; mktemp ./here.XXX"
    tmp, *inside, here = map(Path, (await run(workspace, made)).output.splitlines())
    assert tmp.parent == mac.tmp and len(tmp.name) < 20 and tmp.stat().st_mode & 0o777 == 0o700
    assert [(each.parent, each.is_dir()) for each in inside] == [(tmp, False), (tmp, True)] * 2
    assert (workspace.checkout.root / here).is_file()
    in_tmp = [rule for rule in mac.rules if re.search(rf'"{mac.tmp}["/]', rule)]
    assert in_tmp and all(f'(subpath "{tmp}")' in rule for rule in in_tmp)
    await workspace.close()
    assert not tmp.exists()


@pytest.mark.parametrize(
    "said",
    [
        "self.socket.bind(address)\nPermissionError: [Errno 1] Operation not permitted",
        "Error: listen EPERM: operation not permitted 127.0.0.1:3000",
        "listen tcp 127.0.0.1:0: bind: operation not permitted",
        "curl: (7) Failed to connect to localhost port 8000 after 0 ms",
    ],
)
async def test_the_loopback_is_closed_until_a_command_needs_it_and_the_user_agrees(site, mac, said):
    workspace, failing = site.workspace(), 'sleep 9 & echo "$SAID"; false'
    refused = await run(workspace, failing, env={"SAID": said})
    assert refused.blocked == ("localhost:*",) and "localhost:*" not in "".join(mac.rules)
    again = await run(workspace, failing, env={"SAID": said}, hosts=refused.blocked)
    assert OPEN_LOOPBACK in mac.rules and not again.blocked


async def test_a_service_has_its_port_and_no_other(site, mac):
    service = Service(command=f"{sys.executable} -m http.server -b 127.0.0.1 $PORT")
    async with site.workspace().service(service) as running:
        bind = f'(allow network-bind network-inbound (local ip "localhost:{running.port}"))'
        assert bind in mac.rules and OPEN_LOOPBACK not in mac.rules


async def test_an_opened_loopback_is_closed_where_others_serve(site, mac):
    workspace = site.workspace(sandbox=OPENED | {"ports": [631]})
    await run(workspace, "true")
    assert OPEN_LOOPBACK in mac.rules and mac.closed_ports == {5000}
    with socket.create_server(("127.0.0.1", 0)) as started_since:
        await run(workspace, "true")
        assert mac.closed_ports == {5000, started_since.getsockname()[1]}


async def test_a_new_service_does_not_end_what_runs_in_the_background(site, mac):
    workspace = site.workspace(sandbox=OPENED)
    pid = (await run(workspace, "sleep 60 & echo $!")).output.strip()
    with socket.create_server(("127.0.0.1", 0)):
        await run(workspace, "true")
    assert is_alive(pid)


@pytest.mark.parametrize("fault", ["no listing", "rules that do not hold"])
async def test_the_loopback_stays_closed_when_in_doubt(site, mac, fault):
    if fault == "no listing":
        mac.install("netstat", "#!/bin/sh\n")
    else:
        mac.can_close_a_port = mac.probe()
    assert (await run(site.workspace(sandbox=OPENED), "true")).exit_code == 0
    assert OPEN_LOOPBACK not in mac.rules


@pytest.mark.parametrize("end", ["close", "a command ends the sandbox"])
async def test_nothing_that_a_command_started_outlives_the_task(site, mac, end):
    workspace = site.workspace()
    own_group = "sleep 60 & echo $!; set -m; sleep 60 & echo $!"
    pids = (await run(workspace, own_group)).output.split()
    assert [*map(is_alive, pids)] == [True, True]
    await (workspace.close() if end == "close" else run(workspace, "kill $PPID"))
    wait_until(lambda: not any(map(is_alive, pids)), timeout_s=10)


@pytest.mark.parametrize("link", ["../packages/lib", "{project}/packages/lib"])
async def test_a_workspace_package_is_the_tasks_own(site, mac, link):
    site.commit({"packages/lib/index.js": "the user's\n"})
    site.write({"node_modules/other/index.js": "installed\n"})
    (site.project / "node_modules/lib").symlink_to(link.format(project=site.project))
    edit = "echo task | tee packages/lib/index.js node_modules/other/index.js >/dev/null"
    result = await run(site.workspace(commit=True), f"{edit}; cat node_modules/lib/index.js")
    assert result.output == "task\n"
    assert (site.project / "node_modules/other/index.js").read_text() == "installed\n"


async def test_a_virtualenv_works_and_what_is_installed_reaches_the_next_task(site, mac):
    venv.create(site.project / ".venv", symlinks=True)
    [packages] = site.project.glob(".venv/lib/*/site-packages")
    site.write(
        {"tool": f"#!{site.project}/.venv/bin/python\nimport added\n"}, site.project / ".venv/bin"
    )
    (site.project / ".venv/bin/tool").chmod(0o755)
    first = site.workspace(commit=True)
    await run(first, f"echo 'print(1)' > {packages.relative_to(site.project)}/added.py")
    await first.hand_on_installs()
    assert (await run(site.workspace(commit=True), "tool")).output == "1\n"
    assert not (packages / "added.py").exists()


def test_a_clone_that_fails_halfway_becomes_a_plain_copy(mac, tmp_path, monkeypatch):
    cp = '#!/bin/sh\n[ "$1" = -cRp ] && { mkdir "$3"; exit 1; }\nexec /bin/cp "$@"\n'
    monkeypatch.setattr(dependencies, "_APPLES_CP", mac.install("cp", cp))
    dependencies.clone(mac.programs, tmp_path / "copy")
    assert (tmp_path / "copy/cp").read_text() == cp


@pytest.mark.parametrize(
    ("said", "hint"),
    [
        ("cat: {home}/notes/a.txt: Operation not permitted", 'read = ["{home}/notes/a.txt"]'),
        ("mkdir {home}/.tool/cache: operation not permitted", 'caches = ["{home}/.tool"]'),
        ("EPERM: operation not permitted, open '/usr/bin/env'", 'caches = ["/usr/bin"]'),
        ("bash: {project}/a.txt: Operation not permitted", "paths relative to"),
        ("bash: {tmp}/taken: Operation not permitted", "$TMPDIR"),
        ("Error: connect EPERM 127.0.0.1:5000 - Local (0.0.0.0:0)", "ports = [5000]"),
        ('server at "localhost" (::1), port 631 failed: Operation not permitted', "ports = [631]"),
        ("curl: (7) Failed to connect to localhost port 5000 after 0 ms", "ports = [5000]"),
        ("[Errno 8] nodename nor servname provided, or not known", "no network"),
        ("chown: {tree}/a.txt: Operation not permitted", None),
        ("cat: {home}/.ssh/id_rsa: Operation not permitted", None),
        ("cat: {home}/absent: No such file or directory", None),
        ("Error: connect ECONNREFUSED 127.0.0.1:8123", None),
    ],
)
async def test_a_refusal_gets_the_hint_that_helps(site, mac, said, hint):
    site.write({"notes/a.txt": "", ".ssh/id_rsa": ""}, site.home)
    workspace = site.workspace(sandbox=OPENED)
    places = {"home": site.home, "project": site.project, "tmp": mac.tmp}
    places["tree"] = (await workspace.open()).tree
    result = await run(workspace, 'echo "$SAID"; false', env={"SAID": said.format(**places)})
    assert hint.format(**places) in result.hint if hint else "under [sandbox]" not in result.hint


@pytest.mark.parametrize(("is_fenced", "expected"), [(True, {11, 12, 30}), (False, {11, 12})])
def test_a_daemon_is_found_only_where_signals_are_fenced(monkeypatch, is_fenced, expected):
    # 10 was a command, whose session lives on. 20 was one too, and is now a stranger's id.
    sessions, signalled = {0: 0, 1: 1, 11: 10, 12: 10, 20: 20, 21: 20, 30: 30}, set()

    def kill(pid, number):
        if pid not in sessions or (is_fenced and pid in (20, 21)):
            raise ProcessLookupError if pid not in sessions else PermissionError
        signalled.update([pid] * bool(number))

    fake = SimpleNamespace(kill=kill, killpg=lambda *_: None, getsid=sessions.get, getpid=int)
    monkeypatch.setattr(server, "os", fake)
    monkeypatch.setattr(server, "_IS_FENCED", is_fenced)
    monkeypatch.setattr(server, "_all_processes", lambda: [*sessions])
    server._signal_all(set(), {10, 20}, 9)
    assert signalled == expected
