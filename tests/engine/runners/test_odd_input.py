"""Large and odd input, through the real command under a cap on memory and time."""

import os
import resource

import pytest

from tests.support.programs import require
from tests.support.provider import Prices, calls, submits

MEMORY_BYTES = 800 * 2**20


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


def told(project, *steps):
    require("bwrap")
    project.agent("w", autonomy="auto", writes=["**"])
    provider = project.serve({"w": [calls(*steps), submits()]}, api="anthropic")
    project.cli("run", "-a", "w", "Go.", expect=0, preexec_fn=cap, timeout=120)
    results = provider.requests[-1].results
    assert max(map(len, results)) < 50_000
    return results


def shell(command, timeout_s=60):
    return "shell", {"command": command, "timeout_s": timeout_s}


def test_a_gigabyte_file_is_paged_and_stops_no_search(project):
    os.truncate(project.write("logs/big [1].log", "a needle\n" * 5000), 2**30)
    project.write("small.txt", "a needle\n")
    page, found, named, size, append = told(
        project,
        ("read_file", {"path": "logs/big [1].log"}),
        ("grep", {"pattern": "needle"}),
        ("grep", {"pattern": "needle", "path": "logs/big [1].log"}),
        shell("wc -c logs/*"),
        shell("echo more >> 'logs/big [1].log'"),
    )
    assert page.endswith("Go on with offset=2001.]") and str(2**30) in size
    assert found.startswith("small.txt:1:a needle")
    assert all("Not searched" in each and "logs/big [1].log" in each for each in (found, named))
    assert "large files" in append and "caches" not in append


def test_endless_binary_and_silent_commands_and_bad_bytes_come_back_as_text(project):
    (project.root / "latin.txt").write_bytes(b"caf\xe9\n")
    project.write("runs.txt", "a" * 50_000 + "!\n")
    endless, waiting, binary, printed, text, hit, pathological = told(
        project,
        shell("yes", timeout_s=1),
        shell("cat; read line"),
        shell("head -c 3000000 /dev/urandom"),
        shell("cat latin.txt"),
        ("read_file", {"path": "latin.txt"}),
        ("grep", {"pattern": "caf"}),
        ("grep", {"pattern": "(a+)+$"}),
    )
    assert "Stopped after 1 s" in endless and waiting == "[Exit code 1]"
    assert "The middle is cut" in binary
    assert all("caf\ufffd" in each for each in (printed, text, hit))
    assert "backtracks" in pathological


@pytest.mark.parametrize("command", ["yes", "head -c 3000000 /dev/urandom; exit 1"])
def test_a_command_task_with_such_output_fails_plainly(project, command):
    require("bwrap")
    project.mission(f'task = [{{id = "t", command = "{command}", timeout_s = 1}}]')
    project.serve()
    assert project.json("run", "-m", "m", "Go.", expect=1)["tasks"][0]["status"] == "failed"
    assert sum(path.stat().st_size for path in project.home.glob("journal.db*")) < 20 * 2**20


def test_yaml_aliases_that_would_expand_to_a_billion_are_refused(project):
    levels = "".join(f"  l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 10}]\n" for n in range(9))
    project.write("a.md", f"---\nid: a\nuse_when: x\noutput:\n  l0: &l0 string\n{levels}---\n")
    done = project.cli("run", "-a", "a.md", "Go.", expect=2, preexec_fn=cap, timeout=120)
    assert "a.md:6: YAML tags and aliases are not read" in done.stderr


def test_a_fan_out_of_a_million_is_refused_with_the_limit(project):
    project.agent("w")
    project.mission("""
        task = [
            {id = "list", agent = "w"},
            {id = "each", agent = "w", needs = ["list"], for_each = "list.output"},
        ]
    """)
    provider = project.serve(submits(output=[0] * 10**6, summary="Many."), prices=Prices(output=0))
    done = project.cli("run", "-m", "m", "Go.", expect=1, preexec_fn=cap, timeout=120)
    assert "at most 10,000" in done.stderr and len(provider.requests) == 1
