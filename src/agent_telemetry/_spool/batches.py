"""Which events go into the next request, so that no event or slow link holds the rest back."""

import os
from collections import deque
from collections.abc import Callable, Iterable

from .._detection.machine.proc import read_start
from .._guard import ignoring
from . import store
from .formats import Stored

FIRST_BATCH_EVENTS = 32
MAX_BATCH_EVENTS = 500
MAX_BATCH_BYTES = 900_000  # Under nginx's default limit.


class Batches:
    """A queue of events. A batch doubles after a success, and is one event after a failure."""

    def __init__(
        self,
        entries: Iterable[store.Entry],
        size: int,
        load: Callable[[store.Entry], Stored | None],
        measure: Callable[[Stored], int],
    ) -> None:
        self.queue, self.size = deque(entries), size
        self._load, self._measure = load, measure
        self._ceiling, self.has_succeeded = MAX_BATCH_EVENTS, False

    def take(self) -> list[Stored]:
        """The next batch, which is empty at the end. Its files are read only now."""
        batch: list[Stored] = []
        room = MAX_BATCH_BYTES
        while self.queue and len(batch) < self.size:
            if stored := self._load(self.queue[0]):
                if (room := room - self._measure(stored)) < 0:
                    break
                batch.append(stored)
            self.queue.popleft()
        return batch

    def put_back(self, batch: list[Stored]) -> None:
        self.queue.extendleft(each.entry for each in reversed(batch))

    def note_success(self, batch: list[Stored]) -> None:
        self.has_succeeded = True
        if len(batch) == self.size:
            self.size = min(2 * self.size, self._ceiling)

    def note_failure(self, batch: list[Stored]) -> None:
        """Put a batch back, to go in smaller ones. An event that failed alone stays out."""
        self.size = 1
        if len(batch) > 1:
            self.put_back(batch)
        # An event that fails alone explains the earlier failures, so size was not to blame.
        self._ceiling = len(batch) // 2 or MAX_BATCH_EVENTS

    def turn_around(self) -> None:
        """Go on from the other end, since neighbours often fail for the same reason."""
        self.queue.reverse()
        self.queue = deque(sorted(self.queue, key=store.set_aside_at))


def read_batch_size(folders: list[str], digest: str) -> int:
    """The size at which the last delivery stopped, if it left events behind."""
    texts = [read_start(_path(folder, digest), 3) for folder in folders]
    size = min((int(text) for text in texts if text.isdigit()), default=FIRST_BATCH_EVENTS)
    return min(max(2, size), MAX_BATCH_EVENTS)  # Two are a run's start and its finish.


def write_batch_size(folders: list[str], digest: str, size: int | None) -> None:
    """Remember a size, or forget it. Programs that only wait for a moment have no other memory."""
    for path in (_path(folder, digest) for folder in folders):
        store.remove(path)
        if size is not None:
            flags = os.O_WRONLY | os.O_CREAT | store.PLAIN_FILE
            with ignoring(OSError), open(os.open(path, flags, 0o600), "wb") as file:
                file.write(b"%d" % size)


def _path(folder: str, digest: str) -> str:
    return os.path.join(folder, f"{digest}.batch")
