"""Every change to a file is journalled, with the old content, before it is made."""

import stat
from collections.abc import Iterable
from pathlib import Path

from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.tools.files.diffs import unified
from gonogo.workspace.files import digest, replace_file
from gonogo.workspace.workspace import Change


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def digest_of(content: bytes | None) -> str | None:
    return None if content is None else digest(content)


async def write_files(
    recorder: Recorder, task: str, root: Path, changes: Iterable[Change], *, in_place: bool
) -> None:
    intents = []
    for change in changes:
        path = root / change.path
        old = content_of(path)
        mode = None if old is None else stat.S_IMODE(path.stat().st_mode)
        before, after = recorder.store_blob(old), recorder.store_blob(change.content)
        recorder.emit(ev.FileWritten(task, change.path, before, after, in_place, mode, change.mode))
        intents.append((path, change, old))
    await recorder.commit()
    for path, change, old in intents:
        # Only what was kept may be replaced, and the commit took a moment.
        if content_of(path) != old:
            raise FileExistsError(f"{change.path} changed while it was being written")
        replace_file(path, change.content, change.mode)


async def patch(recorder: Recorder, writes: Iterable[ev.FileWritten]) -> str:
    """What these writes did to the project itself, as a unified diff."""
    spans: dict[str, tuple[str | None, str | None]] = {}
    for write in (each for each in writes if each.in_place):
        spans[write.path] = (spans.get(write.path, (write.before,))[0], write.after)
    diffs = []
    for path, (before, after) in spans.items():
        if before != after:
            old, new = [await recorder.blob(name) for name in (before, after)]
            diffs.append(unified(path, old, new))
    return "".join(diffs)


async def undo(recorder: Recorder) -> tuple[list[str], list[str]]:
    """Restore what the run wrote in the project. Returns the paths restored, and those left."""
    state = recorder.state
    by_path: dict[str, list[ev.FileWritten]] = {}
    for write in state.written:
        if write.in_place:
            by_path.setdefault(write.path, []).append(write)
    restored, left = [], []
    # New files go first, in case one of their folders stands where a file must come back.
    for name, writes in sorted(by_path.items(), key=lambda pair: pair[1][0].before is not None):
        path = state.project / name
        current = wanted = digest_of(content_of(path))
        earliest = None
        # Walk back for as long as the run's writes follow each other. Another's edit ends that.
        for write in reversed(writes):
            if write.after == wanted:
                earliest, wanted = write, write.before
            elif write.before != wanted:
                break
        if path.is_symlink() or (earliest is None and current != writes[0].before):
            left.append(name)
            continue
        if earliest:
            content = await recorder.blob(wanted)
            try:
                replace_file(path, content, earliest.mode_before)
            except OSError:
                left.append(name)
                continue
        restored.append(name)
    recorder.emit(ev.Undone(tuple(restored)))
    await recorder.commit()
    return restored, left
