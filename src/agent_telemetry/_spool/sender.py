"""The detached process: it sends at once, and then whatever arrives, for a short while."""

import os
import threading
import time
from typing import Any

from . import locks, store
from .back_off import read_back_off
from .delivery import Delivery
from .destination import Destination
from .places import Place, existing_folders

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
    all_places = [Place(**place) for place in places]
    delivery = Delivery(target, all_places)
    if lock is None:
        lock = locks.take_over(folder, target.digest())
    if lock is not None:
        try:
            for each in existing_folders(all_places):  # No run may ever write to a sandbox's again.
                store.trim(each)
            _watch(delivery, folder, target.digest(), lock, born)
        finally:
            locks.release(lock)
    # A program that stored an event while we held the lock counts on this last look.
    delivery.send_waiting(born + LIFE_SECONDS)


def _watch(delivery: Delivery, folder: str, digest: str, lock: int, born: float) -> None:
    leave_at, latest, seen = born + IDLE_SECONDS, born + WATCH_SECONDS, set[str]()
    while time.monotonic() < min(leave_at, latest):
        try:
            names = set(os.listdir(folder))
        except OSError:
            return
        # It has been cleared. On Windows our lock cannot be deleted, so the folder is still there.
        if store.TRIMMED not in names or os.fstat(lock).st_nlink == 0:
            return
        if any(name.endswith(store.VERSION) for name in names - seen):
            now = time.monotonic()
            # A new event deserves one try, so stay for the end of a back-off if our life allows.
            next_try = now + read_back_off([folder], digest).seconds_left() + _POLL_SECONDS
            leave_at = max(now + IDLE_SECONDS, next_try if next_try < latest else now)
        seen = names
        delivery.send_waiting(born + LIFE_SECONDS)
        time.sleep(_POLL_SECONDS)
