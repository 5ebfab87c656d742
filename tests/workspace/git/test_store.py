import subprocess
from unittest.mock import patch

from gonogo.workspace.git import command


async def test_git_is_asked_once_about_an_object_that_fits_in_memory(site, monkeypatch):
    monkeypatch.setattr(command, "_MOST_RECALLED_BYTES", 100)
    site.commit({"small": "s", "large": "l" * 101})
    store, head = site.files()[0].store, site.git("rev-parse", "HEAD").strip()
    for path, content, asked in (("small", b"s", 1), ("large", b"l" * 101, 2)):
        with patch("subprocess.run", wraps=subprocess.run) as started:
            assert store.content(head, path) == store.content(head, path) == content
        assert started.call_count == asked


async def test_an_object_that_was_missing_is_found_once_it_is_written(site):
    site.commit({"a.txt": "a"})
    store = site.files()[0].store
    blob = store.git.text("hash-object", "--stdin", stdin=b"new")
    assert store.blobs([blob], 10) == {}
    store.git.write_blob(b"new")
    assert store.blobs([blob], 10) == {blob: b"new"}
