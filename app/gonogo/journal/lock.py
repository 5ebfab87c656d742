"""One writer for each run. The kernel frees the lock when its holder dies, however it dies."""

import fcntl
import os
from pathlib import Path


class RunLock:
    def __init__(self, data: Path, run_id: str) -> None:
        self.path = data / "locks" / run_id
        self._descriptor: int | None = None

    def acquire(self) -> bool:
        self._descriptor = self._try(fcntl.LOCK_EX)
        return self._descriptor is not None

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def is_held(self) -> bool:
        descriptor = self._try(fcntl.LOCK_SH)
        if descriptor is not None:
            os.close(descriptor)
        return descriptor is None

    def _try(self, mode: int) -> int | None:
        self.path.parent.mkdir(exist_ok=True)
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor
