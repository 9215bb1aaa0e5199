"""Sending what is stored, at least once, and what each answer means for the events."""

import os
import time
from collections.abc import Iterable
from contextlib import ExitStack
from typing import NamedTuple

from .._guard import debug, reraise_if_from_signal
from . import back_off, locks, store
from .batches import Batches, read_batch_size, write_batch_size
from .formats import ENCODERS, Stored
from .owner import has_ended
from .places import existing_folders
from .route import Route
from .transport import Answer, post

REQUEST_SECONDS = 15
_REFUSALS = (400, 413, 422)  # These may be the fault of one event, or of the url or the format.
# How many requests in a row may fail: while nothing has been accepted, and after something has.
_FIRST_FAILURES, _LATER_FAILURES = 3, 9
_START_WAITS = 60 * 10**9  # The nanoseconds for which a run's start waits for its finish.


class _Failure(NamedTuple):
    """A request that was not accepted."""

    answer: Answer
    lone_event: store.Entry | None = None  # Its event, if it held only one.
    has_failed_before: bool = False  # Whether that event had been set aside already.


class Delivery:
    """Sends one route's events, from every place where they may lie.

    With `own_paths`, it sends those events first, and stops once they are answered.
    """

    def __init__(
        self, route: Route, *, own_paths: Iterable[str] = (), is_flush: bool = False
    ) -> None:
        self._route, self._digest, self._is_flush = route, route.url_digest(), is_flush
        self._own = set(map(os.path.realpath, own_paths))
        self._is_waiting = bool(self._own)
        self._encode = ENCODERS[route.format]
        self.done_with: set[str] = set()  # Damaged files, and delivered ones, which may remain.
        self._given_up: set[str] = set()  # Events that failed alone while others were accepted.
        self._finished_runs: set[object] = set()

    def send(self, deadline: float) -> None:
        with ExitStack() as stack:
            folders = [] if self._route.was_cleared() else self._lock_folders(stack, deadline)
            if back_off.read_back_off(folders, self._digest).holds(servers_only=self._is_flush):
                debug("leaving the events for later", "the server has asked us to wait")
            elif entries := self._in_order(self._route.waiting(folders)):
                size = read_batch_size(folders, self._digest)
                batches = Batches(entries, size, self._load, self._measure)
                failure = self._send_batches(batches, folders, deadline)
                if not self._route.was_cleared():
                    write_batch_size(folders, self._digest, batches.size if batches.queue else None)
                    if failure:
                        back_off.note_failure(folders, self._digest, failure.retry_after)

    def _send_batches(self, batches: Batches, folders: list[str], deadline: float) -> Answer | None:
        """Send until the events or the time run out. Return the answer to back off for, if any."""
        failures: list[_Failure] = []  # Those since the last success.
        while self._goes_on(deadline) and (batch := batches.take()):
            answer = self._post(batch, deadline)
            if answer.is_accepted:
                back_off.note_success(folders, self._digest)
                batches.note_success(batch)
                self._remove(each.entry for each in batch)
                self._give_up(failures, is_server_well=True)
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
            self._give_up(failures, is_server_well=len(failures) == 1)
            if len(failures) < _LATER_FAILURES:
                return None
        return failures[-1].answer if failures else None

    def _post(self, batch: list[Stored], deadline: float) -> Answer:
        payload = self._encode(self._route.name, sorted(batch, key=lambda each: each.entry.time))
        return post(self._route, payload, min(deadline, time.monotonic() + REQUEST_SECONDS))

    def _note_failure(self, batches: Batches, batch: list[Stored], answer: Answer) -> _Failure:
        batches.note_failure(batch)
        if len(batch) > 1:
            return _Failure(answer)
        entry = batch[0].entry
        has_failed_before = bool(store.set_aside_at(entry))
        store.set_aside(entry)
        self._own.discard(entry.path)
        if not (batches.has_succeeded or self._is_waiting):
            batches.turn_around()
        return _Failure(answer, entry, has_failed_before)

    def _give_up(self, failures: list[_Failure], *, is_server_well: bool) -> None:
        """Stop trying the events that failed alone, and delete those that are to blame for it."""
        for answer, entry, has_failed_before in failures:
            if entry is None:
                continue
            self._given_up.add(entry.path)
            if answer.status in _REFUSALS and (is_server_well or has_failed_before):
                debug("dropping an event", "the server refused it alone, and accepted another")
                self._remove([entry])

    def _goes_on(self, deadline: float) -> bool:
        own_are_answered = self._is_waiting and not self._own - self.done_with
        return time.monotonic() < deadline and not (own_are_answered or self._route.was_cleared())

    def _in_order(self, entries: list[store.Entry]) -> list[store.Entry]:
        """The events to send: our own, then the newest, and last those that were set aside."""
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
        """The starts of runs that are still going, one of which may be about to turn us off."""
        now = time.time_ns()
        recent = [self._load(each) for each in entries if abs(now - each.time) < _START_WAITS]
        runs = [(each.entry, each.event) for each in recent if each]
        self._finished_runs |= {
            event.get("run_id") for _, event in runs if event.get("event") == "run_finished"
        }
        return {
            entry.path
            for entry, event in runs
            if event.get("event") == "run_started"
            and event.get("run_id") not in self._finished_runs
            and not has_ended(entry.owner)
        }

    def _lock_folders(self, stack: ExitStack, deadline: float) -> list[str]:
        """The folders that we may send from. Every process locks them in the same order."""
        folders = []
        for folder in existing_folders(self._route.places):
            try:
                lock = locks.take(folder, self._digest, locks.SENDING, deadline)
            except OSError as error:
                reraise_if_from_signal(error)
                debug("locking a folder of events", error)
                # A full disk has no room for a lock. From a read-only one we would send for ever.
                folders += [folder] if os.access(folder, os.W_OK) else []
                continue
            if lock is not None:
                stack.callback(lock.release)
                folders.append(folder)
        return folders

    def _load(self, entry: store.Entry) -> Stored | None:
        if (event := store.read(entry)) is None:
            self.done_with.add(entry.path)
            return None
        return Stored(entry, event)

    def _measure(self, stored: Stored) -> int:
        return len(self._encode(self._route.name, [stored]).body)

    def _remove(self, entries: Iterable[store.Entry]) -> None:
        for entry in entries:
            self.done_with.add(entry.path)
            store.remove(entry.path)
