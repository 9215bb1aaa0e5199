"""The back-off: how long to send nothing to a url after a failed delivery.

The back-off is kept in a file, so that later processes obey it too.
"""

import os
import time

from .._detection.machine.proc import read_start
from .._guard import ignoring
from .._records import Record
from .store import overwrite, remove

FIRST_SECONDS = 10
LONGEST_SECONDS = 600
LONGEST_RETRY_AFTER = 86_400


class BackOff(Record):
    """The time of the last failed delivery, and the two waits that count from that time."""

    failed_at: int = 0  # In seconds since 1970. The two waits are in seconds too.
    ours: int = 0  # The wait that we chose, which doubles with each failure in a row.
    servers: int = 0  # The wait that `Retry-After` asked for.

    def holds(self, *, servers_only: bool = False) -> bool:
        """Whether the wait is still running. With `servers_only`, only `Retry-After` counts."""
        return self.seconds_left(servers_only=servers_only) > 0

    def seconds_left(self, *, servers_only: bool = False) -> float:
        wait = self.servers if servers_only else max(self.ours, self.servers)
        passed = time.time() - self.failed_at
        # If the clock has been set back, we cannot know how long ago the failure was.
        return max(0, wait + 1 - passed) if wait and passed >= 0 else 0  # `failed_at` is rounded.


# The back-offs that could not be written to disk, by path. This process still obeys them.
_unwritten: dict[str, BackOff] = {}


def read_back_off(folders: list[str], digest: str) -> BackOff:
    """The url's most recent back-off in any of the folders. A damaged file is ignored."""
    found = [BackOff()]
    for path in (_path(folder, digest) for folder in folders):
        found += _read(path), _unwritten.get(path, BackOff())
    return max(found, key=lambda each: (each.failed_at, each.seconds_left()))


def note_failure(folders: list[str], digest: str, retry_after: int) -> None:
    """Start a back-off in each folder, with about twice the previous wait."""
    doubled = max(FIRST_SECONDS, 2 * read_back_off(folders, digest).ours)
    jitter = 1 + os.urandom(1)[0] / 1024  # Clients then do not all retry at the same moment.
    wait = _bounded(int(time.time()), int(doubled * jitter), retry_after)
    for path in (_path(folder, digest) for folder in folders):
        _unwritten[path] = wait
        with ignoring(OSError):
            overwrite(path, f"{wait.failed_at} {wait.ours} {wait.servers}\n")
            _unwritten.pop(path, None)
        if path in _unwritten:
            with ignoring(OSError):  # On a full disk, the empty file's date can hold the wait.
                os.utime(path, (until := wait.failed_at + wait.servers, until))


def note_success(folders: list[str], digest: str) -> None:
    """End the url's back-off in each folder."""
    for folder in folders:
        remove(_path(folder, digest))
        _unwritten.pop(_path(folder, digest), None)


def _read(path: str) -> BackOff:
    """The back-off in a file, or an empty back-off if the file is missing or damaged."""
    words = read_start(path, 64).split()
    if len(words) == 3 and all(map(bytes.isdigit, words)):
        return _bounded(*map(int, words))
    with ignoring(OSError):  # The date of an empty file is the end of `Retry-After`.
        now = int(time.time())
        if not words and 0 < (left := int(os.lstat(path).st_mtime) - now) <= LONGEST_RETRY_AFTER:
            return BackOff(now, 0, left)
    return BackOff()


def _bounded(failed_at: int, ours: int, servers: int) -> BackOff:
    """A back-off whose two waits are cut to their limits."""
    return BackOff(failed_at, min(ours, LONGEST_SECONDS), min(servers, LONGEST_RETRY_AFTER))


def _path(folder: str, digest: str) -> str:
    return os.path.join(folder, f"{digest}.backoff")
