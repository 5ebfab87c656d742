"""Coalesces streamed text, so that the journal grows with time and not with tokens."""

import time
from itertools import groupby

from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder

SHORTEST_INTERVAL_S = 0.09
MAX_EVENTS_PER_S = 500
MAX_OUTPUT_CHARS = 2_000


class Streams:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._pending: dict[str, list[tuple[ev.StreamKind, str]]] = {}
        self._flushed_at = time.monotonic()

    def add(self, task: str, kind: ev.StreamKind, text: str) -> None:
        self._pending.setdefault(task, []).append((kind, text))

    def drop(self, task: str) -> None:
        """The whole reply or result is about to be recorded, so its last pieces need not be."""
        self._pending.pop(task, None)

    def flush(self) -> None:
        interval_s = max(SHORTEST_INTERVAL_S, len(self._pending) / MAX_EVENTS_PER_S)
        if time.monotonic() - self._flushed_at < interval_s:
            return
        pending, self._pending, self._flushed_at = self._pending, {}, time.monotonic()
        for task, pieces in pending.items():
            for kind, run in groupby(pieces, key=lambda piece: piece[0]):
                text = "".join(piece for _, piece in run)
                text = text[-MAX_OUTPUT_CHARS:] if kind == "output" else text
                self._recorder.emit(ev.Streamed(task, kind, text))
