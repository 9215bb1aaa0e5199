"""Locks that die with the process that holds them.

WATCHING says that a sender will look at the folder again, so no other need start. SENDING is held
only while events are on their way, so that a program never waits for an idle sender.
"""

import os
import sys
import time

from .._guard import ignoring, reraise_if_from_signal
from .._records import Record
from .store import PLAIN_FILE

WATCHING, SENDING = "watching", "sending"
_RESERVED_SECONDS = 5  # How long a sender may take to start, before another is tried.

if sys.platform == "win32":
    import msvcrt

    def _set(descriptor: int, locked: bool) -> None:
        os.lseek(descriptor, 0, os.SEEK_SET)  # The lock is on the first byte.
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _set(descriptor: int, locked: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN)


class Lock(Record):
    """An open lock file. On a file system with no locks, such as some NFS, it is open unheld."""

    descriptor: int
    is_held: bool

    def is_reserved(self) -> bool:
        """Whether a sender that could not be handed this lock is on its way."""
        status = os.fstat(self.descriptor)
        return bool(status.st_size) and abs(time.time() - status.st_mtime) < _RESERVED_SECONDS

    def set_reserved(self, is_reserved: bool) -> None:
        with ignoring(OSError):  # On a full disk, a second sender does no harm.
            os.lseek(self.descriptor, 0, os.SEEK_SET)
            if is_reserved:
                os.write(self.descriptor, b"1")
            else:
                os.ftruncate(self.descriptor, 0)

    def release(self) -> None:
        try:
            if self.is_held:
                _set(self.descriptor, locked=False)  # Closing is not enough after a fork.
        finally:
            os.close(self.descriptor)


def take(folder: str, digest: str, kind: str, deadline: float = 0) -> Lock | None:
    """The lock, or None if another process has it until the deadline.

    Raises OSError if its file cannot be opened.
    """
    path = os.path.join(folder, f"{digest}.{kind}")
    while (lock := _try_to_take(path)) is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return lock


def take_reserved(folder: str, digest: str) -> Lock | None:
    """Take the WATCHING lock that a program has reserved for this sender, once it lets go."""
    return take(folder, digest, WATCHING, time.monotonic() + _RESERVED_SECONDS)


def _try_to_take(path: str) -> Lock | None:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | PLAIN_FILE, 0o600)
    try:
        _set(descriptor, locked=True)
    except (BlockingIOError, PermissionError):  # Windows raises the second.
        os.close(descriptor)
        return None
    except OSError as error:
        reraise_if_from_signal(error)
        return Lock(descriptor, False)
    return Lock(descriptor, True)
