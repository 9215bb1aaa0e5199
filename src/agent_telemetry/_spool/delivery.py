"""Sending what is stored, at least once: the batches, and what each answer means for them."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from .._guard import tell
from . import back_off, locks, store
from .destination import Destination
from .formats import ENCODERS, Stored
from .places import Place, existing_folders
from .transport import Answer, post

MAX_BATCH_EVENTS = 500
MAX_BATCH_BYTES = 900_000  # Under nginx's default limit.
REQUEST_SECONDS = 15
_REFUSALS = (400, 413, 422)  # These may be the fault of one event, or of the url or the format.


class _UndeliveredError(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class Delivery:
    """One url's events, in every place where they may lie."""

    def __init__(self, destination: Destination, places: list[Place]) -> None:
        self._destination, self._places = destination, places
        self._digest = destination.digest()
        self._encode = ENCODERS[destination.format]
        # Damaged files, and delivered ones that could not be deleted.
        self.done_with: set[str] = set()

    def send_waiting(self, deadline: float, *, despite_back_off: bool = False) -> None:
        with ExitStack() as stack:
            folders = self._lock_folders(stack, deadline)
            wait = back_off.read_back_off(folders, self._digest)
            if wait.holds(servers_only=despite_back_off):
                tell("leaving the events for later", "the server has asked us to wait")
                return
            entries = store.entries_for(folders, self._digest)
            try:
                for batch in self._batches(entries):
                    if time.monotonic() >= deadline:
                        return
                    self._send_batch(batch, entries, deadline)
                    back_off.note_success(folders, self._digest)
            except _UndeliveredError as failure:
                if failure.answer.status:
                    tell("delivering events", f"the server answered {failure.answer.status}")
                back_off.note_failure(folders, self._digest, failure.answer.retry_after)

    def _lock_folders(self, stack: ExitStack, deadline: float) -> list[str]:
        """Every process takes them in the same order, so no two wait for each other."""
        locked = []
        for folder in existing_folders(self._places):
            try:
                lock = locks.wait_for(folder, self._digest, locks.SENDING, deadline)
            except OSError as error:  # It has gone, or is read-only.
                tell("locking a folder of events", error)
                continue
            if lock is not None:
                stack.callback(locks.release, lock)
                locked.append(folder)
        return locked

    def _load(self, entries: Iterable[store.Entry]) -> Iterator[Stored]:
        for entry in entries:
            if entry.path in self.done_with:
                continue
            if (event := store.read(entry)) is None:
                self.done_with.add(entry.path)
            else:
                yield Stored(entry, event)

    def _batches(self, entries: list[store.Entry]) -> Iterator[list[Stored]]:
        """Each is read only when its turn comes, so that `clear` stops the rest."""
        batch: list[Stored] = []
        size = 0
        for stored in self._load(entries):
            own_size = len(self._encode(self._destination.name, [stored]).body)
            if len(batch) == MAX_BATCH_EVENTS or size + own_size > MAX_BATCH_BYTES:
                yield batch
                batch, size = [], 0
            batch.append(stored)
            size += own_size
        if batch:
            yield batch

    def _send_batch(self, batch: list[Stored], entries: list[store.Entry], deadline: float) -> None:
        if (refusal := self._attempt(batch, deadline)) is None:
            return
        # A wrong url or format gets every event refused. So delete none until one is accepted.
        newest = next(self._load(reversed(entries)), None)
        if newest is None or [newest] == batch or self._attempt([newest], deadline):
            raise _UndeliveredError(refusal)
        self._split(batch, deadline)

    def _split(self, refused: list[Stored], deadline: float) -> None:
        if len(refused) == 1:
            tell("dropping an event", "the server refused it alone, and accepted another")
            self._remove(refused)
            return
        middle = len(refused) // 2
        for half in (refused[:middle], refused[middle:]):
            if self._attempt(half, deadline):
                self._split(half, deadline)

    def _attempt(self, batch: list[Stored], deadline: float) -> Answer | None:
        """None once it is delivered, or the answer that refused it. Any other failure raises."""
        # The newest event may have gone ahead alone, and `clear` may have taken any of them.
        batch = [each for each in batch if self._is_waiting(each.entry)]
        if not batch:
            return None
        payload = self._encode(self._destination.name, batch)
        answer = post(self._destination, payload, min(deadline, time.monotonic() + REQUEST_SECONDS))
        if 200 <= answer.status < 300:
            self._remove(batch)
            return None
        if answer.status in _REFUSALS:
            return answer
        raise _UndeliveredError(answer)

    def _is_waiting(self, entry: store.Entry) -> bool:
        return entry.path not in self.done_with and os.path.exists(entry.path)

    def _remove(self, batch: list[Stored]) -> None:
        for each in batch:
            self.done_with.add(each.entry.path)
            store.remove(each.entry.path)
