"""The spool's two file locks, which the system releases when their holder ends.

A sender holds WATCHING for as long as it watches a folder, so that no second sender starts. A
process holds SENDING only while it sends, so that a program never waits for an idle sender.
"""

import os
import sys
import time

from .._guard import ignoring, reraise_if_from_signal
from .._records import Record
from .store import PLAIN_FILE

WATCHING, SENDING = "watching", "sending"
_RESERVED_SECONDS = 5  # How long a sender may take to start, before another sender is started.

if sys.platform == "win32":
    import msvcrt

    def _set_locked(descriptor: int, locked: bool) -> None:
        os.lseek(descriptor, 0, os.SEEK_SET)  # The lock is on the first byte.
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _set_locked(descriptor: int, locked: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN)


class Lock(Record):
    """An open lock file. `is_held` is false on a file system with no locks, such as some NFS."""

    descriptor: int
    is_held: bool

    def is_reserved(self) -> bool:
        """Whether the file is marked for a sender that is starting, or is running with no lock."""
        status = os.fstat(self.descriptor)
        return bool(status.st_size) and abs(time.time() - status.st_mtime) < _RESERVED_SECONDS

    def set_reserved(self, is_reserved: bool) -> None:
        """Mark the file as reserved by writing one byte, or remove the mark."""
        with ignoring(OSError):  # On a full disk, a second sender does no harm.
            os.lseek(self.descriptor, 0, os.SEEK_SET)
            if is_reserved:
                os.write(self.descriptor, b"1")
            else:
                os.ftruncate(self.descriptor, 0)

    def release(self) -> None:
        try:
            if self.is_held:
                _set_locked(self.descriptor, locked=False)  # A fork's copy would keep the lock.
        finally:
            os.close(self.descriptor)


def take(folder: str, digest: str, kind: str, deadline: float = 0) -> Lock | None:
    """Take a lock, or return None if another process holds the lock until the deadline.

    Raises OSError if the lock's file cannot be opened.
    """
    path = os.path.join(folder, f"{digest}.{kind}")
    while (lock := _try_to_take(path)) is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return lock


def take_reserved(folder: str, digest: str) -> Lock | None:
    """Take the WATCHING lock that a program reserved for this sender, once the lock is free."""
    return take(folder, digest, WATCHING, time.monotonic() + _RESERVED_SECONDS)


def _try_to_take(path: str) -> Lock | None:
    """Try once to lock a file. Return None if another process holds the lock."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | PLAIN_FILE, 0o600)
    try:
        _set_locked(descriptor, locked=True)
    except (BlockingIOError, PermissionError):  # Windows raises PermissionError.
        os.close(descriptor)
        return None
    except OSError as error:
        reraise_if_from_signal(error)
        return Lock(descriptor, False)
    return Lock(descriptor, True)
