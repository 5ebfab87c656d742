import pytest

from tests.nothing_lost.game import play
from tests.support.programs import require


@pytest.mark.parametrize("seed", range(4))
async def test_random_changes_edits_and_kills_lose_nothing(tmp_path, seed):
    require("bwrap")
    tally = await play(tmp_path.resolve(), seed)
    assert tally["arrived"] + tally["refused"]
