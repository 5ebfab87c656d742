import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import pytest

from gonogo.spec.config.settings import Service
from gonogo.spec.places import BUILTIN
from gonogo.workspace.sandbox import confine, mounts, seatbelt
from gonogo.workspace.sandbox.mounts import Mount
from gonogo.workspace.sandbox.ports import free_port
from gonogo.workspace.sandbox.services import ServiceFailed
from tests.support.programs import missing, require
from tests.workspace.conftest import run


@pytest.mark.parametrize("home", ["gonogo", "home/my project/state"])
async def test_secrets_are_out_of_reach(site, bubblewrap, monkeypatch, home):
    data = site.home.parent / home
    monkeypatch.setenv("GONOGO_HOME", str(data))
    monkeypatch.setenv("UNLISTED", "hush")
    site.write({".env": "hush", "a/.env.local": "hush", ".env.example": "1", ".env.test": "2"})
    site.write({".ssh/id": "hush", ".bashrc": "hush", ".cargo/credentials.toml": "hush"}, site.home)
    site.write({"journal.db": "hush"}, data)
    command = f"cat .env a/.env.local ~/.ssh/id ~/.bashrc ~/.cargo/* '{data}/journal.db'; env"
    for grants in ({}, {"read": [str(site.home.parent), "~"]}):
        workspace = site.workspace(sandbox=grants, worktree={"copy": [".env.test"]})
        result = await run(workspace, f"{command}; cat .env.example .env.test")
        assert "hush" not in result.output and result.output.endswith("12")
        assert workspace.checkout.differences() == []


async def test_toolchains_work_and_other_folders_take_a_grant(site, bubblewrap, monkeypatch):
    site.write(
        {"kit/bin/tool": "#!/bin/sh\ncat ~/kit/lib/x", "kit/lib/x": "ok", "n": "!"}, site.home
    )
    (site.home / "kit/bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{site.home}/kit/bin:{os.environ['PATH']}")
    command = f"tool && test -f '{BUILTIN}/registry.toml' && cat ~/n && touch ~/c/made"
    result = await run(site.workspace(), command)
    assert result.output.startswith("ok") and f'read = ["{site.home}/n"]' in result.hint
    await run(site.workspace(sandbox={"read": "~/n", "caches": "~/c"}), command)
    assert (site.home / "c/made").exists()


def test_toolchains_are_searched_for_secrets_but_not_what_was_downloaded(site):
    site.write({"pnpm/.env": "hush", "pnpm/store/v10/.env": "published"}, site.home)
    shown, protected = mounts.shown(site.home / "pnpm"), site.files()[1]
    assert [*mounts.secrets_in(shown, protected, are_tools=True)] == [site.home / "pnpm/.env"]
    assert len([*mounts.secrets_in(shown, protected, are_tools=False)]) == 2


async def test_a_close_that_is_cancelled_still_ends_the_sandbox(site, bubblewrap):
    workspace = site.workspace()
    await run(workspace, "true")
    session = await workspace._terminal.session()
    closing = asyncio.create_task(workspace.close())
    await asyncio.sleep(0)
    closing.cancel()
    await asyncio.wait([closing])
    assert closing.cancelled() and not session.is_alive


async def test_only_granted_ports_and_sockets_connect(site, fenced):
    connect = f'{sys.executable} -c "import socket as s; s.socket(s.%s).connect(%r)"'
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(path := f"{folder}/s")
        unix.listen()
        with socket.create_server(("127.0.0.1", 0)) as tcp:
            port = tcp.getsockname()[1]
            for command, grant in (
                (connect % ("AF_UNIX", path), {"sockets": [path]}),
                (connect % ("AF_INET", ("127.0.0.1", port)), {"ports": [port]}),
            ):
                refused = await run(site.workspace(sandbox={"read": folder}), command)
                assert re.search("ConnectionRefusedError|PermissionError", refused.output)
                assert (await run(site.workspace(sandbox=grant), command)).exit_code == 0


@pytest.fixture(params=["Landlock, where there is one", "overlays"])
def fenced(request, bubblewrap, monkeypatch):
    if request.param == "overlays":
        monkeypatch.setattr(confine, "can_fence_sockets", lambda: False)


@pytest.mark.parametrize("folder", ["kit", "my project/data", "granted"])
async def test_a_socket_that_is_bound_later_takes_a_grant(site, fenced, monkeypatch, folder):
    site.commit({".gitignore": "data/\n"})
    site.write({"kit/x": "x", "my project/data/x": "x", "granted/x": "x"}, site.home)
    os.truncate(site.project / "data/x", 2**27)
    monkeypatch.setenv("PYTHONPATH", str(site.home / "kit"))
    monkeypatch.chdir(site.home / folder)
    workspace = site.workspace(sandbox={"read": ["~"], "sockets": ["~/granted"]})
    python = f"{sys.executable} -c 'from socket import *; s = socket(AF_UNIX); %s'"
    own = python % 's.bind("own"); s.listen(); socket(AF_UNIX).connect("own")'
    assert (await run(workspace, f"{own} && mkdir d && ln .gitignore d")).exit_code == 0
    with socket.socket(socket.AF_UNIX) as later:
        later.bind("s")
        later.listen()
        connect = python % 's.connect("s")'
        result = await run(workspace, f"cd '{Path.cwd()}' && head -c1 x && {connect}")
    assert (result.exit_code == 0) == (folder == "granted"), result.output
    assert "No such file" not in result.output


@pytest.mark.parametrize("name", ["larger disk", "back\\slash,é"])
async def test_work_may_lie_behind_a_link(site, fenced, tmp_path, name):
    site.commit({"a.txt": "a"})
    for folder in (name, "gonogo"):
        (tmp_path / folder).mkdir()
    (tmp_path / "gonogo/work").symlink_to(tmp_path / name)
    opens = f"{sys.executable} -c 'from socket import *; socket(AF_UNIX)'"
    assert (await run(site.workspace(commit=True), f"{opens} && cat a.txt")).output == "a"


@pytest.mark.parametrize("grants", [[], ["/run/any"]])
async def test_with_no_way_to_tell_sockets_apart_opening_one_takes_a_grant(
    site, bubblewrap, monkeypatch, grants
):
    monkeypatch.setattr(confine, "can_fence_sockets", lambda: False)
    monkeypatch.setattr(confine, "can_seal", lambda: False)
    python = f"{sys.executable} -c 'from socket import *; %s'"
    workspace = site.workspace(sandbox={"sockets": grants})
    assert (await run(workspace, python % "socketpair(); socket()")).exit_code == 0
    result = await run(workspace, python % "socket(AF_UNIX)")
    assert (result.exit_code == 0) == bool(grants) != ("sockets" in result.hint)


async def test_a_cache_in_shared_memory_is_granted(site, bubblewrap):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        await run(site.workspace(sandbox={"caches": [folder]}), f"touch {folder}/made")
        assert os.listdir(folder) == ["made"]


async def test_a_cloned_tool_has_its_history_only_by_a_grant(site, bubblewrap, monkeypatch):
    files = {"bin/tool": "", "lib/x": "", ".git/objects/old": "old", ".git/config": "hush"}
    site.write(files, site.home / "kit")
    monkeypatch.setenv("PATH", f"{site.home}/kit/bin:{os.environ['PATH']}")
    for grants, seen in (({}, ""), ({"read": ["~/kit"]}, "old\n")):
        assert (await run(site.workspace(sandbox=grants), "grep -rhs . ~/kit")).output == seen


@pytest.fixture
def postgres():
    found = shutil.which("pg_ctl") or next(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), None)
    control, port = str(found or missing("PostgreSQL")), free_port()
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.getuid() == 0 else None
        shutil.chown(folder, user or os.getuid())

        def pg_ctl(*args):
            argv = [control, "-s", "-D", f"{folder}/data", *args]
            subprocess.run(
                argv, user=user, cwd=folder, check=True, env={"PATH": os.environ["PATH"]}
            )

        pg_ctl("init", "-o", "-A trust -U test --no-sync")
        pg_ctl("start", "-l", f"{folder}/log", "-o", f"-p {port} -k {folder}")
        yield port
        pg_ctl("stop", "-m", "immediate")


async def test_one_grant_reaches_postgresql(site, bubblewrap, postgres):
    command = f"{require('psql')} -h localhost -p {postgres} -U test postgres -Atc 'select 6*7'"
    assert f"ports = [{postgres}]" in (await run(site.workspace(), command)).hint
    granted = site.workspace(sandbox={"ports": [postgres]})
    assert (await run(granted, command)).output == "42\n"


async def test_tests_run_the_checkouts_code(site, either_way):
    require("node")
    site.commit({".gitignore": "node_modules\n_gen.py\n", "src/calc.py": "import _gen; N = 1"})
    site.write({"src/_gen.py": "", "web/lib/index.js": "exports.n = 1", "web/node_modules/x": ""})
    (site.project / "web/node_modules/lib").symlink_to("../lib")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", site.project / ".venv"])
    packages = next(site.project.glob(".venv/lib/*/site-packages"))
    site.write({"calc.pth": str(site.project / "src")}, packages)
    workspace = site.workspace(commit=True)
    root = (await workspace.open()).root
    checks = [
        "python -c 'import calc; assert calc.N == 1'",
        "cd web; mkdir -p node_modules/.vite && node -e \"assert(require('lib').n == 1)\"",
        "touch web/node_modules/y .venv/y .git/y",
    ]
    assert [(await run(workspace, c)).exit_code for c in checks] == [0, 0, 0]
    site.write({"src/calc.py": "N = 2", "web/lib/index.js": "exports.n = 2"}, root)
    assert [(await run(workspace, c)).exit_code for c in checks] == [1, 1, 0]
    assert not [*site.project.rglob("y")]


async def test_a_huge_ignored_folder_is_lent_without_its_secrets(site, bubblewrap):
    site.commit({".gitignore": "data/\n"})
    site.write({"data/deep/.env": "hush", "data/big": ""})
    os.truncate(site.project / "data/big", 2**30)
    result = await run(site.workspace(), "cat data/deep/.env; ls data; touch data/x")
    assert "big" in result.output and "Read-only" in result.output and "hush" not in result.output


@pytest.mark.parametrize("denied", ["data/**", "data/private/**", "*.csv"])
@pytest.mark.parametrize("count", [1, 3500])
async def test_a_deny_rule_holds_inside_a_lent_folder(site, bubblewrap, denied, count):
    site.commit({".gitignore": "data/\n"})
    site.write({"data/private/0.csv": "hush", "data/big": "", "node_modules/a.txt": "lent"})
    site.write({"node_modules/a.csv": "hush" if denied == "*.csv" else ""})
    for number in range(1, count):
        (site.project / f"data/private/{number}.csv").touch()
    os.truncate(site.project / "data/big", 2**27)
    workspace = site.workspace(permissions={"deny": [f"read_file({denied})"]})
    result = await run(workspace, "cat data/*/0* node_modules/*; ls data")
    assert "hush" not in result.output and "lent" in result.output
    if denied == "data/private/**":
        assert "big" in result.output


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("cat .env.test", 'copy = [".env.test"]'),
        ("echo x > ~/.pyenv/x", '.pyenv"]'),
        ("echo 'unavailable because the network was disabled'; false", "no network"),
        ("git stash list; echo 'Read-only file system'", ""),
    ],
)
async def test_a_blocked_command_is_told_what_would_work(site, bubblewrap, command, advice):
    site.commit({"a": "1", ".gitignore": ".venv", ".env.test": "A=1"})
    site.write({"a": "2", ".venv/pyvenv.cfg": ""})
    (site.home / ".pyenv").mkdir()
    hint = (await run(site.workspace(), command)).hint
    assert advice in hint and bool(hint) == bool(advice) and "/bin" not in hint


async def test_a_service_serves_the_tasks_code_and_then_is_gone(site, either_way):
    site.write({"page": "hello"})
    service = Service(command=f"{sys.executable} -m http.server -b 127.0.0.1 $PORT")
    async with site.workspace().service(service) as running:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert await asyncio.to_thread(lambda: direct.open(f"{running.url}page").read()) == b"hello"
    await site.opened[-1].close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", running.port))
    with pytest.raises(ServiceFailed, match=r"(?s)code 3.*42"):
        async with site.workspace().service(Service(command="echo $((6*7)); exit 3")):
            pass


def test_the_macos_profile_denies_by_default_and_quotes_paths():
    copy, tools = Path('/x/a "b"'), Path("/x/tools")
    mounts = [Mount(copy, copy, writable=True), Mount(tools, tools), Mount(tools / "key", None)]
    rules = seatbelt.profile(mounts, [5432], (), seatbelt.Others()).splitlines()
    assert rules[1] == "(deny default)"
    assert r'(allow file-write* (subpath "/x/a \"b\""))' in rules
    hidden = rules.index('(deny file-read* file-write* (subpath "/x/tools/key"))')
    assert hidden > rules.index('(allow file-read* (subpath "/x/tools"))')
    outbound = [rule for rule in rules if "network-outbound" in rule]
    assert outbound == ['(allow network-outbound (remote ip "localhost:5432"))']


async def test_a_server_that_never_came_up_gets_no_hint_about_grants(site, bubblewrap):
    result = await run(site.workspace(), f"{require('psql')} -h 127.0.0.1 -p {free_port()}")
    assert "Connection refused" in result.output and "ports = [" not in result.hint


async def test_what_a_command_leaves_running_lasts_until_the_workspace_closes(site, either_way):
    workspace = site.workspace()
    pid = (await run(workspace, "sleep 987.6 & echo $!")).output
    assert (await run(workspace, f"kill -0 {pid}")).exit_code == 0
    await workspace.close()
    assert "sleep 987.6" not in subprocess.check_output(["ps", "-eo", "args"], text=True)


async def test_a_timeout_ends_all_of_its_command_and_no_other(site, bubblewrap):
    workspace = site.workspace()
    await run(workspace, "sleep 77 &")
    assert (await run(workspace, "timeout 99 sleep 88; true", timeout_s=0.3)).exit_code is None
    left = (await run(workspace, "sleep 0.1; ps -eo args")).output
    assert "sleep 77" in left and "sleep 88" not in left


async def test_no_command_can_end_the_sandbox(site, bubblewrap):
    workspace = site.workspace()
    await run(workspace, "echo kept > ~/note; kill -9 1 -1")
    assert (await run(workspace, "cat ~/note")).output == "kept\n"


async def test_a_paused_sandbox_changes_no_file(site, bubblewrap):
    workspace = site.workspace()
    await run(workspace, "(while :; do echo >> ticks; done) & until test -s ticks; do :; done")
    ticks = workspace.checkout.root / "ticks"
    async with workspace.paused():
        await asyncio.sleep(0.05)
        size = ticks.stat().st_size
        await asyncio.sleep(0.1)
        assert ticks.stat().st_size == size
    while ticks.stat().st_size == size:
        await asyncio.sleep(0.01)
