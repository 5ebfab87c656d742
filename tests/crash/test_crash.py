from tests.crash.harness import play
from tests.support.programs import require


async def test_killed_runs_end_as_the_undisturbed_one_does(tmp_path):
    require("bwrap")
    expected, _ = await play(tmp_path / "undisturbed", None)
    assert expected["files"]["made-a.txt"] == "uncommitted\nstart\na\n"
    assert not (expected["failed calls"] or expected["worktrees"] or expected["notes"])
    for seed in (1, 2, 3):
        found, kills = await play(tmp_path / str(seed), seed)
        assert found == expected and kills
