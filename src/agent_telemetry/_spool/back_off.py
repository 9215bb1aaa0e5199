"""How long to leave a url alone after a failure. It is a file, so that it outlives a sender."""

import os
import time

from .._detection.machine.proc import read_start
from .._guard import ignoring
from .._records import Record
from .store import PLAIN_FILE, remove

FIRST_SECONDS = 10
LONGEST_SECONDS = 600
LONGEST_RETRY_AFTER = 86_400


class BackOff(Record):
    failed_at: int = 0  # Like the others, in seconds.
    ours: int = 0  # The wait that we chose, which doubles with each failure in a row.
    servers: int = 0  # The wait that `Retry-After` asked for.

    def holds(self, *, servers_only: bool = False) -> bool:
        return self.seconds_left(servers_only=servers_only) > 0

    def seconds_left(self, *, servers_only: bool = False) -> float:
        wait = self.servers if servers_only else max(self.ours, self.servers)
        passed = time.time() - self.failed_at
        # If the clock has been set back, we cannot know how long ago it was.
        return max(0, wait + 1 - passed) if wait and passed >= 0 else 0  # `failed_at` is rounded.


# What could not be written, by path, so that this process at least does not try again too soon.
_unwritten: dict[str, BackOff] = {}


def read_back_off(folders: list[str], digest: str) -> BackOff:
    """The latest in any of the folders. A damaged file counts as none."""
    found = [BackOff()]
    for path in (_path(folder, digest) for folder in folders):
        found += _read(path), _unwritten.get(path, BackOff())
    return max(found, key=lambda each: (each.failed_at, each.seconds_left()))


def note_failure(folders: list[str], digest: str, retry_after: int) -> None:
    doubled = max(FIRST_SECONDS, 2 * read_back_off(folders, digest).ours)
    jitter = 1 + os.urandom(1)[0] / 1024  # So that an outage's users do not all return at once.
    wait = _bounded(int(time.time()), int(doubled * jitter), retry_after)
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | PLAIN_FILE
    for path in (_path(folder, digest) for folder in folders):
        _unwritten[path] = wait
        with ignoring(OSError):
            with open(os.open(path, flags, 0o600), "wb") as file:
                file.write(f"{wait.failed_at} {wait.ours} {wait.servers}\n".encode())
            _unwritten.pop(path, None)
        if path in _unwritten:
            with ignoring(OSError):  # A full disk still has room for an empty file's date.
                os.utime(path, (until := wait.failed_at + wait.servers, until))


def note_success(folders: list[str], digest: str) -> None:
    for folder in folders:
        remove(_path(folder, digest))
        _unwritten.pop(_path(folder, digest), None)


def _read(path: str) -> BackOff:
    words = read_start(path, 64).split()
    if len(words) == 3 and all(map(bytes.isdigit, words)):
        return _bounded(*map(int, words))
    with ignoring(OSError):  # An empty file is dated when its `Retry-After` ends.
        now = int(time.time())
        if not words and 0 < (left := int(os.lstat(path).st_mtime) - now) <= LONGEST_RETRY_AFTER:
            return BackOff(now, 0, left)
    return BackOff()


def _bounded(failed_at: int, ours: int, servers: int) -> BackOff:
    return BackOff(failed_at, min(ours, LONGEST_SECONDS), min(servers, LONGEST_RETRY_AFTER))


def _path(folder: str, digest: str) -> str:
    return os.path.join(folder, f"{digest}.backoff")
