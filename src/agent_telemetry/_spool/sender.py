"""The detached process: it sends at once, and then whatever arrives, for a short while."""

import os
import threading
import time
from typing import Any

from . import locks, store
from .delivery import Delivery
from .destination import Destination
from .places import Place

IDLE_SECONDS = 15
WATCH_SECONDS = 40  # That leaves time for the last look.
LIFE_SECONDS = 55
_POLL_SECONDS = 0.5


def main(
    destination: dict[str, Any], places: list[dict[str, Any]], folder: str, lock: int | None
) -> None:
    """`folder` is where the program stored its event, and `lock` is that folder's WATCHING."""
    born = time.monotonic()
    watchdog = threading.Timer(LIFE_SECONDS + 2, os._exit, [0])  # For whatever ignores a deadline.
    watchdog.daemon = True
    watchdog.start()
    target = Destination(**destination)
    if lock is None:
        lock = _take_over(folder, target.digest())
    if lock is None:
        return
    delivery = Delivery(target, [Place(**place) for place in places])
    try:
        store.trim(folder)
        _watch(delivery, folder, lock, born)
    finally:
        locks.release(lock)
    # A program that stored an event while we held the lock counts on this last look.
    delivery.send_waiting(born + LIFE_SECONDS)


def _take_over(folder: str, digest: str) -> int | None:
    """On Windows, the program lets go of the lock a moment after it has given us our settings."""
    return locks.wait_for(folder, digest, locks.WATCHING, time.monotonic() + 0.5)


def _watch(delivery: Delivery, folder: str, lock: int, born: float) -> None:
    last_news, seen = born, set[str]()
    while time.monotonic() < min(last_news + IDLE_SECONDS, born + WATCH_SECONDS):
        if not os.path.isdir(folder) or os.fstat(lock).st_nlink == 0:  # It has been cleared.
            return
        names = set(os.listdir(folder))
        if any(name.endswith(store.VERSION) for name in names - seen):
            last_news = time.monotonic()
        seen = names
        delivery.send_waiting(born + LIFE_SECONDS)
        time.sleep(_POLL_SECONDS)
