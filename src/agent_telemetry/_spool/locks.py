"""Locks that die with the process that holds them. Each url has two in a folder.

WATCHING says that a sender will look at the folder again, so no other need start. SENDING is held
only while events are on their way, so that `flush` never waits for an idle sender.
"""

import os
import sys
import time

from .store import PLAIN_FILE

WATCHING, SENDING = "watching", "sending"

if sys.platform == "win32":
    import msvcrt

    def _set(descriptor: int, locked: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _set(descriptor: int, locked: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN)


def take(folder: str, digest: str, kind: str) -> int | None:
    """The lock's descriptor, or None if another process has it. Raises OSError if nobody can."""
    path = os.path.join(folder, f"{digest}.{kind}")
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | PLAIN_FILE, 0o600)
    try:
        _set(descriptor, locked=True)
    except BaseException as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError | PermissionError):  # Windows raises the second.
            return None
        raise
    return descriptor


def wait_for(folder: str, digest: str, kind: str, deadline: float) -> int | None:
    while (descriptor := take(folder, digest, kind)) is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return descriptor


def release(descriptor: int) -> None:
    try:
        _set(descriptor, locked=False)  # Closing is not enough if a fork has copied it.
    finally:
        os.close(descriptor)
