import mmap
import os
import sys

import pytest

from gonogo.workspace.checkout import watching
from gonogo.workspace.checkout.watching import Watch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has inotify")


def through_memory(file):
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as mapped:
        mapped[0:1] = b"2"


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.write_text("2"),
        lambda file: file.chmod(0o600),
        lambda file: file.unlink(),
        lambda file: file.parent.rename(file.parents[1] / "moved"),
        lambda file: os.symlink("a", file.with_name("link")),
        through_memory,
    ],
)
def test_a_change_in_a_folder_that_was_made_later_is_heard_once(tmp_path, change):
    watch, file = Watch(tmp_path), tmp_path / "new/deep/a"
    assert watch.has_changed() and not watch.has_changed()
    file.parent.mkdir(parents=True)
    file.write_text("1")
    assert watch.has_changed()
    file.read_text()
    (file.parent / "__pycache__").mkdir()
    assert not watch.has_changed()
    change(file)
    assert watch.has_changed() and not watch.has_changed()
    watch.close()


def test_a_folder_that_is_too_large_to_watch_may_always_have_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_MAX_FOLDERS", 1)
    (tmp_path / "a/b").mkdir(parents=True)
    watch = Watch(tmp_path)
    assert watch.has_changed() and watch.has_changed()
