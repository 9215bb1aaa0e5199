"""Locks that die with the process that holds them. Each url has two in a folder.

WATCHING says that a sender will look at the folder again, so no other need start. SENDING is held
only while events are on their way, so that `flush` never waits for an idle sender.
"""

import os
import sys
import time

from .store import PLAIN_FILE

WATCHING, SENDING = "watching", "sending"
_START_SECONDS = 5  # How long a sender may take to start on Windows, before another is tried.

if sys.platform == "win32":
    import msvcrt

    def _set(descriptor: int, locked: bool) -> None:
        os.lseek(descriptor, 0, os.SEEK_SET)  # The lock is on the first byte.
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


def reserve(descriptor: int) -> bool:
    """Keep WATCHING for a sender that we will start. False if one is already on its way.

    Windows cannot hand a lock on, so without this each event of a burst would start a sender.
    """
    status = os.fstat(descriptor)
    if status.st_size and abs(time.time() - status.st_mtime) < _START_SECONDS:
        return False
    os.ftruncate(descriptor, 0)
    os.write(descriptor, b"1")
    return True


def take_over(folder: str, digest: str) -> int | None:
    """The sender's side of `reserve`."""
    descriptor = wait_for(folder, digest, WATCHING, time.monotonic() + _START_SECONDS)
    if descriptor is not None:
        os.ftruncate(descriptor, 0)
    return descriptor


def release(descriptor: int) -> None:
    try:
        _set(descriptor, locked=False)  # Closing is not enough if a fork has copied it.
    finally:
        os.close(descriptor)
