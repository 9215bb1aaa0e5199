"""Sends the stored events in batches, and decides from each answer which events to delete."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import NamedTuple

from .._detection.machine.proc import read_start
from .._guard import debug, ignoring, reraise_if_from_signal
from . import back_off, locks, store
from .formats import ENCODERS, Stored
from .places import existing_folders
from .route import Route
from .transport import Answer, post

REQUEST_SECONDS = 15
FIRST_BATCH_EVENTS = 32
MAX_BATCH_EVENTS = 500
MAX_BATCH_BYTES = 900_000  # This is under nginx's default limit for a request's body.
_REFUSALS = (400, 413, 422)  # The cause may be one bad event, or a wrong url or format.
# How many requests in a row may fail before the server has accepted a batch, and afterwards.
_FIRST_FAILURES, _LATER_FAILURES = 3, 9
_START_HELD_FOR = 60 * 10**9  # The nanoseconds for which a run's start waits for its finish.


class _Failure(NamedTuple):
    """A request that the server did not accept."""

    answer: Answer
    lone_event: store.Entry | None = None  # The request's event, if the request held only one.
    has_failed_before: bool = False  # Whether that event had been set aside already.


class _Batches:
    """A queue of events that hands out one batch at a time.

    The batch size doubles after a success, and falls to one event after a failure. So neither a bad
    event nor a slow network can block the other events.
    """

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
        """Read the next batch from disk. The batch is empty when no event is left."""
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
        """Return a batch's events to the front of the queue."""
        self.queue.extendleft(each.entry for each in reversed(batch))

    def note_success(self, batch: list[Stored]) -> None:
        """Double the batch size, if the accepted batch was full."""
        self.has_succeeded = True
        if len(batch) == self.size:
            self.size = min(2 * self.size, self._ceiling)

    def note_failure(self, batch: list[Stored]) -> None:
        """Shrink the batch size, and queue the failed batch again unless it held one event."""
        self.size = 1
        if len(batch) > 1:
            self.put_back(batch)
        # An event that fails alone explains the earlier failures, so size was not to blame.
        self._ceiling = len(batch) // 2 or MAX_BATCH_EVENTS

    def turn_around(self) -> None:
        """Reverse the queue, since neighbouring events often fail for the same reason.

        Events that were set aside stay at the back.
        """
        self.queue.reverse()
        self.queue = deque(sorted(self.queue, key=store.set_aside_at))


class Delivery:
    """Sends one route's events from all of the route's folders.

    `own_paths` names the events that a waiting program has stored. The delivery sends these events
    first, and stops once the server has answered for them.
    """

    def __init__(
        self, route: Route, *, own_paths: Iterable[str] = (), is_flush: bool = False
    ) -> None:
        self._route, self._digest, self._is_flush = route, route.url_digest(), is_flush
        self._own = set(map(os.path.realpath, own_paths))
        self._only_own = bool(self._own)
        self._encode = ENCODERS[route.format]
        # The paths of damaged and delivered events. A file that cannot be deleted is not resent.
        self.done_with: set[str] = set()
        self._given_up: set[str] = set()  # Events that failed alone while others were accepted.
        self._finished_runs: set[object] = set()

    def send(self, deadline: float) -> None:
        """Send the waiting events, unless a back-off forbids it. Stop at the deadline."""
        with ExitStack() as stack:
            folders = [] if self._route.was_cleared() else self._lock_folders(stack, deadline)
            if back_off.read_back_off(folders, self._digest).holds(servers_only=self._is_flush):
                debug("leaving the events for later", "the server has asked us to wait")
            elif entries := self._in_order(self._route.waiting(folders)):
                size = _read_batch_size(folders, self._digest)
                batches = _Batches(entries, size, self._load, self._measure)
                failure = self._send_batches(batches, folders, deadline)
                if not self._route.was_cleared():
                    next_size = batches.size if batches.queue else None
                    _write_batch_size(folders, self._digest, next_size)
                    if failure:
                        back_off.note_failure(folders, self._digest, failure.retry_after)

    def _send_batches(
        self, batches: _Batches, folders: list[str], deadline: float
    ) -> Answer | None:
        """Send batches until the events or the time run out, or too many requests fail.

        Return the answer that calls for a back-off, or None if no back-off is needed.
        """
        failures: list[_Failure] = []  # The failures since the last accepted batch.
        while self._should_continue(deadline) and (batch := batches.take()):
            answer = self._post(batch, deadline)
            if answer.is_accepted:
                back_off.note_success(folders, self._digest)
                batches.note_success(batch)
                self._remove(each.entry for each in batch)
                self._give_up(failures, is_server_healthy=True)
                failures = []
            elif answer.says_to_stop():
                batches.put_back(batch)
                return answer
            else:
                failures.append(self._note_failure(batches, batch, answer))
                if len(failures) == (_LATER_FAILURES if batches.has_succeeded else _FIRST_FAILURES):
                    break
        if batches.has_succeeded:
            # After several failures in a row, the server may have begun to refuse everything.
            self._give_up(failures, is_server_healthy=len(failures) == 1)
            if len(failures) < _LATER_FAILURES:
                return None
        return failures[-1].answer if failures else None

    def _post(self, batch: list[Stored], deadline: float) -> Answer:
        """Encode a batch, oldest event first, and send it in one request."""
        payload = self._encode(self._route.name, sorted(batch, key=lambda each: each.entry.time))
        return post(self._route, payload, min(deadline, time.monotonic() + REQUEST_SECONDS))

    def _note_failure(self, batches: _Batches, batch: list[Stored], answer: Answer) -> _Failure:
        """Handle a failed batch. An event that failed alone is set aside, to be tried last."""
        batches.note_failure(batch)
        if len(batch) > 1:
            return _Failure(answer)
        entry = batch[0].entry
        has_failed_before = bool(store.set_aside_at(entry))
        store.set_aside(entry)
        self._own.discard(entry.path)
        if not (batches.has_succeeded or self._only_own):
            batches.turn_around()
        return _Failure(answer, entry, has_failed_before)

    def _give_up(self, failures: list[_Failure], *, is_server_healthy: bool) -> None:
        """Stop retrying the events that failed alone, and delete the events that are bad.

        An event is bad if the server refused the event while accepting others.
        """
        for answer, entry, has_failed_before in failures:
            if entry is None:
                continue
            self._given_up.add(entry.path)
            if answer.status in _REFUSALS and (is_server_healthy or has_failed_before):
                debug("dropping an event", "the server refused it alone, and accepted another")
                self._remove([entry])

    def _should_continue(self, deadline: float) -> bool:
        """Whether to send another batch: time is left, work is left, and nobody has cleared."""
        own_are_answered = self._only_own and not self._own - self.done_with
        return time.monotonic() < deadline and not (own_are_answered or self._route.was_cleared())

    def _in_order(self, entries: list[store.Entry]) -> list[store.Entry]:
        """The events to send: this process's first, then the newest, and the set-aside last."""
        skipped = self.done_with | self._given_up
        entries = [entry for entry in entries if entry.path not in skipped]
        held = set() if self._is_flush else self._unfinished_starts(entries)
        entries = [entry for entry in entries if entry.path not in held]
        self._own &= {entry.path for entry in entries}  # Another process may have sent them.
        return sorted(
            entries,
            key=lambda each: (each.path not in self._own, store.set_aside_at(each), -each.time),
        )

    def _unfinished_starts(self, entries: list[store.Entry]) -> set[str]:
        """The paths of the `run_started` events whose runs are still going.

        These events are held back, since such a run may be about to turn telemetry off.
        """
        now = time.time_ns()
        recent = [self._load(each) for each in entries if abs(now - each.time) < _START_HELD_FOR]
        runs = [(each.entry, each.event) for each in recent if each]
        self._finished_runs |= {
            event.get("run_id") for _, event in runs if event.get("event") == "run_finished"
        }
        return {
            entry.path
            for entry, event in runs
            if event.get("event") == "run_started"
            and event.get("run_id") not in self._finished_runs
            and not store.has_ended(entry.owner)
        }

    def _lock_folders(self, stack: ExitStack, deadline: float) -> list[str]:
        """Lock the route's folders for sending, and return the folders that we may send from.

        Every process locks the folders in the same order, which prevents a deadlock.
        """
        folders = []
        for folder in existing_folders(self._route.places):
            try:
                lock = locks.take(folder, self._digest, locks.SENDING, deadline)
            except OSError as error:
                reraise_if_from_signal(error)
                debug("locking a folder of events", error)
                # A full disk has no room for a lock file, so we send without a lock. We skip a
                # read-only folder, whose events could not be deleted and would be resent for ever.
                folders += [folder] if os.access(folder, os.W_OK) else []
                continue
            if lock is not None:
                stack.callback(lock.release)
                folders.append(folder)
        return folders

    def _load(self, entry: store.Entry) -> Stored | None:
        """Read an event's file. A missing or damaged file gives None, and is not read again."""
        if (event := store.read(entry)) is None:
            self.done_with.add(entry.path)
            return None
        return Stored(entry, event)

    def _measure(self, stored: Stored) -> int:
        """The size in bytes of a request body that holds only this event."""
        return len(self._encode(self._route.name, [stored]).body)

    def _remove(self, entries: Iterable[store.Entry]) -> None:
        """Delete the events' files, and remember not to send the events again."""
        for entry in entries:
            self.done_with.add(entry.path)
            store.remove(entry.path)


def _read_batch_size(folders: list[str], digest: str) -> int:
    """The batch size to start with: the last delivery's, if that delivery left events behind."""
    texts = [read_start(_batch_size_path(folder, digest), 3) for folder in folders]
    size = min((int(text) for text in texts if text.isdigit()), default=FIRST_BATCH_EVENTS)
    return min(max(2, size), MAX_BATCH_EVENTS)  # A run's start and finish must fit in one batch.


def _write_batch_size(folders: list[str], digest: str, size: int | None) -> None:
    """Save the batch size for the next delivery, or delete the saved size if `size` is None.

    A program that waits only for a moment has no time to find a good size by itself.
    """
    for path in (_batch_size_path(folder, digest) for folder in folders):
        store.remove(path)
        if size is not None:
            with ignoring(OSError):
                store.overwrite(path, str(size))


def _batch_size_path(folder: str, digest: str) -> str:
    return os.path.join(folder, f"{digest}.batch")
