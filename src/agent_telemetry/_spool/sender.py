"""The detached process: it sends at once, and then whatever arrives, for a short while."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import locks, store
from .back_off import read_back_off
from .places import existing_folders
from .route import Route

IDLE_SECONDS = 15
WATCH_SECONDS = 40  # That leaves time for the last look.
LIFE_SECONDS = 55
_POLL_SECONDS = 0.5


def main(route: dict[str, Any], folder: str, lock_descriptor: int | None) -> None:
    """Run a sender for the folder in which a program has stored an event.

    `lock_descriptor` is that folder's WATCHING lock, or None if the program only reserved it.
    """
    if sys.platform != "win32":
        os.chdir("/")
        with suppress(PermissionError):  # A direct child leads its group, and can have no session.
            os.setsid()
    watchdog = threading.Timer(LIFE_SECONDS + 2, os._exit, [0])  # For whatever ignores a deadline.
    watchdog.daemon = True
    watchdog.start()
    _send(Route.from_json(route), folder, lock_descriptor)


def _send(route: Route, folder: str, lock_descriptor: int | None) -> None:
    # It is slow to load, so it comes after we have left the program's session.
    from .delivery import Delivery

    born, delivery = time.monotonic(), Delivery(route)
    if route.was_cleared():
        return
    if lock_descriptor is None:
        lock = locks.take_reserved(folder, route.digest())
    else:
        lock = locks.Lock(lock_descriptor, True)
    if lock is not None:
        try:
            for each in existing_folders(route.places):  # No run may write to a sandbox's again.
                store.trim(each)
            for _ in _looks(route, folder, lock, born):
                lock.set_reserved(not lock.is_held)  # With no locks, this keeps other senders away.
                delivery.send(born + LIFE_SECONDS)
        finally:
            lock.set_reserved(False)
            lock.release()
    # A program that stored an event while we held the lock counts on this last look.
    delivery.send(born + LIFE_SECONDS)


def _looks(route: Route, folder: str, lock: locks.Lock, born: float) -> Iterator[None]:
    """Yield whenever it is time to look for events, until the folder is idle or cleared."""
    leave_at, latest, seen = born + IDLE_SECONDS, born + WATCH_SECONDS, set[str]()
    while time.monotonic() < min(leave_at, latest):
        try:
            names = set(os.listdir(folder))
        except OSError:
            return
        # On Windows our lock cannot be deleted, so a cleared folder is still there.
        is_emptied = store.TRIMMED not in names or os.fstat(lock.descriptor).st_nlink == 0
        if is_emptied or route.was_cleared():
            return
        if any(name.endswith(store.VERSION) for name in names - seen):
            now = time.monotonic()
            # A new event deserves one try, so stay for the end of a back-off if our life allows.
            back_off = read_back_off([folder], route.url_digest())
            next_try = now + back_off.seconds_left() + _POLL_SECONDS
            leave_at = max(now + IDLE_SECONDS, next_try if next_try < latest else now)
        seen = names
        yield
        time.sleep(_POLL_SECONDS)
