"""The sender: a detached process that delivers stored events, and briefly watches for more."""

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
WATCH_SECONDS = 40  # This leaves time for a last delivery within LIFE_SECONDS.
LIFE_SECONDS = 55
_POLL_SECONDS = 0.5


def main(route: dict[str, Any], folder: str, lock_descriptor: int | None) -> None:
    """Run a sender for the folder in which a program has stored an event.

    `lock_descriptor` is that folder's WATCHING lock, or None if the program only reserved it.
    """
    if sys.platform != "win32":
        os.chdir("/")
        with suppress(PermissionError):  # The leader of a process group cannot start a session.
            os.setsid()
    watchdog = threading.Timer(LIFE_SECONDS + 2, os._exit, [0])  # It ends a sender that hangs.
    watchdog.daemon = True
    watchdog.start()
    _watch_and_send(Route.from_json(route), folder, lock_descriptor)


def _watch_and_send(route: Route, folder: str, lock_descriptor: int | None) -> None:
    """Deliver events while holding the folder's WATCHING lock, and once more after releasing it."""
    # This import is slow, so it comes after the sender has left the program's session.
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
            for each in existing_folders(route.places):  # No later run may trim a sandbox's folder.
                store.trim(each)
            for _ in _polls(route, folder, lock, born):
                lock.set_reserved(not lock.is_held)  # With no locks, this keeps other senders away.
                delivery.send(born + LIFE_SECONDS)
        finally:
            lock.set_reserved(False)
            lock.release()
    # A program that stored an event while we held the lock started no sender, so send once more.
    delivery.send(born + LIFE_SECONDS)


def _polls(route: Route, folder: str, lock: locks.Lock, born: float) -> Iterator[None]:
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
            # To try a new event once, stay until the back-off ends, if the time limit allows.
            back_off = read_back_off([folder], route.url_digest())
            next_try = now + back_off.seconds_left() + _POLL_SECONDS
            leave_at = max(now + IDLE_SECONDS, next_try if next_try < latest else now)
        seen = names
        yield
        time.sleep(_POLL_SECONDS)
