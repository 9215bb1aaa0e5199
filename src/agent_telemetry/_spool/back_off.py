"""How long to leave a url alone after a failure. It is a file, so that it outlives a sender."""

import os
import time
from contextlib import suppress

from .._machine.proc import read_start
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


def read_back_off(folders: list[str], digest: str) -> BackOff:
    """The latest in any of the folders. A damaged file counts as none."""
    found = [BackOff()]
    for folder in folders:
        words = read_start(_path(folder, digest), 64).split()
        if len(words) == 3 and all(map(bytes.isdigit, words)):
            failed_at, ours, servers = map(int, words)
            found += [
                BackOff(failed_at, min(ours, LONGEST_SECONDS), min(servers, LONGEST_RETRY_AFTER))
            ]
    return max(found, key=lambda each: each.failed_at)


def note_failure(folders: list[str], digest: str, retry_after: int) -> None:
    doubled = max(FIRST_SECONDS, 2 * read_back_off(folders, digest).ours)
    jitter = 1 + os.urandom(1)[0] / 1024  # So that an outage's users do not all return at once.
    servers = min(retry_after, LONGEST_RETRY_AFTER)
    text = f"{int(time.time())} {int(doubled * jitter)} {servers}\n"
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | PLAIN_FILE
    for folder in folders:
        with suppress(OSError), open(os.open(_path(folder, digest), flags, 0o600), "wb") as file:
            file.write(text.encode())


def note_success(folders: list[str], digest: str) -> None:
    for folder in folders:
        remove(_path(folder, digest))


def _path(folder: str, digest: str) -> str:
    return os.path.join(folder, f"{digest}.backoff")
