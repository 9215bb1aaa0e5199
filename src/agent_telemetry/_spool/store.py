"""The stored events, one to a file. docs/spool-format.md is the format, which must last."""

import json
import os
import sys
import time
from collections.abc import Mapping

from .._guard import debug, ignoring, reraise_if_from_signal
from .._records import Any, Record
from .._runs.sink import Event
from .owner import this_process
from .places import Place, existing_folders, prepare

VERSION = "v1"
MAX_EVENT_BYTES = 16 * 1024
MAX_EVENTS = 10_000
MAX_BYTES = 20_000_000
DAY = 86_400 * 10**9  # In nanoseconds, as all times here are.
MAX_AGE = 30 * DAY
_PARTIAL = "part"  # The ending of a file that is being written, or whose writer was killed.
TRIMMED = "trimmed"  # An empty file, touched each time that the bounds are applied.
CLEARED = "cleared"  # An empty file, touched by `clear()`.
_SET_ASIDE = 3650 * DAY  # How far ahead the file of an event that failed alone is dated.
# Binary on Windows. Elsewhere, a pipe in a file's place does not block, and no link is followed.
PLAIN_FILE = sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NONBLOCK", "O_NOFOLLOW"))

_last_time = 0


class Entry(Record):
    """What a file's name says."""

    path: str
    time: int
    digest: str
    version: str
    owner: str = ""  # For a run's start, the process that stored it.


def next_time() -> int:
    """The time now, but later than any given before. Windows' clock is too coarse to order them."""
    global _last_time
    now = time.time_ns() // 1000 * 1000  # Windows dates a file more coarsely than nanoseconds.
    is_set_back = now < _last_time - 10**9
    _last_time = now if is_set_back else max(now, _last_time + 1000)
    return _last_time


def add(places: list[Place], event: Mapping[Any, Any], digest: str) -> str | None:
    """Store the event in the first place that takes it, and return its path."""
    now, event_id = next_time(), os.urandom(16).hex()
    kept = {key: value for key, value in event.items() if isinstance(key, str) and _fits(value)}
    kept |= {"event_id": event_id, "event_time": _rfc3339(now)}
    # A lone surrogate, as from an undecodable file name, would cost the whole batch.
    data = json.dumps(kept, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    if len(data) > MAX_EVENT_BYTES:
        debug("dropping an event", "it is over 16 KiB")
        return None
    owner = this_process() if kept.get("event") == "run_started" else ""
    stem = f"{now:020}-{event_id}{owner and '_'}{owner}-{digest}"
    failure: OSError | str = "there is no folder for it"
    for place in places:
        try:
            prepare(place)
            path = _write(os.path.join(place.folder, stem), data)
        except OSError as error:
            reraise_if_from_signal(error)
            failure = error
            continue
        if _is_time_to_trim(place.folder, len(data), chance=int(event_id[:4], 16) / 0x10000):
            trim(place.folder)
        return path
    debug("dropping an event that could not be stored", failure)
    return None


def entries(folders: list[str]) -> list[Entry]:
    """The events that this release can read and that have not expired, oldest first."""
    oldest = time.time_ns() - MAX_AGE
    found = (entry for folder in folders for entry in _entries_in(folder))
    readable = [entry for entry in found if entry.version == VERSION and entry.time >= oldest]
    return sorted(readable, key=lambda entry: entry.time)


def read(entry: Entry) -> Event | None:
    """None if it has gone or is damaged. A damaged file stays until the bounds take it."""
    try:
        with open(entry.path, "rb", opener=lambda path, _: os.open(path, PLAIN_FILE)) as file:
            event = json.loads((file.read(MAX_EVENT_BYTES) or b"").decode())
        if not (
            isinstance(event, dict) and "event_id" in event and all(map(_fits, event.values()))
        ):
            raise ValueError
    except FileNotFoundError:  # It has just been delivered.
        return None
    except (OSError, ValueError, RecursionError) as error:
        reraise_if_from_signal(error)
        debug("skipping a damaged event", error)
        return None
    return event


def remove(path: str) -> None:
    with ignoring(OSError):  # It has gone, or Windows will not delete it while it is open.
        os.unlink(path)


def set_aside(entry: Entry) -> None:
    """Mark an event that failed alone, so that the others go first. A date needs no disk space."""
    with ignoring(OSError):
        os.utime(entry.path, ns=(later := time.time_ns() + _SET_ASIDE, later))


def set_aside_at(entry: Entry) -> int:
    """A number that orders the events that were set aside, or 0 for any other event."""
    with ignoring(OSError):
        if (date := os.lstat(entry.path).st_mtime_ns) - entry.time > _SET_ASIDE // 2:
            return date
    return 0


def clear(places: list[Place]) -> None:
    """Delete everything, and leave one dated file that turns the earlier Spools off."""
    for place in places:
        with ignoring(OSError):
            prepare(place)
            _touch(os.path.join(place.folder, CLEARED))
            kept = os.path.realpath(os.path.join(place.folder, CLEARED))
            break
    else:
        kept = ""
    for folder in existing_folders(places):
        for _ in range(3):  # A sender may make a lock meanwhile, or on Windows have an event open.
            with ignoring(OSError):
                for path in {os.path.join(folder, name) for name in os.listdir(folder)} - {kept}:
                    remove(path)
                os.rmdir(folder)


def trim(folder: str) -> None:
    """Apply the bounds, to the files of every version. The oldest go first."""
    now, count, size = time.time_ns(), 0, 0
    with ignoring(OSError):
        _touch(os.path.join(folder, TRIMMED))
    for entry in sorted(_entries_in(folder), key=lambda entry: -entry.time):
        with ignoring(OSError):
            count, size = count + 1, size + os.lstat(entry.path).st_size
        longest = DAY if entry.version == _PARTIAL else MAX_AGE
        if count > MAX_EVENTS or size > MAX_BYTES or now - entry.time > longest:
            debug("dropping the oldest events", "the spool is full, or they have expired")
            remove(entry.path)


def _is_time_to_trim(folder: str, size: int, chance: float) -> bool:
    """Trimming reads the whole folder. So do it daily, and about each hundredth of a bound."""
    if chance < 100 * max(1 / MAX_EVENTS, size / MAX_BYTES):
        return True
    with ignoring(OSError):
        return abs(time.time_ns() - os.stat(os.path.join(folder, TRIMMED)).st_mtime_ns) > DAY
    return True


def _touch(path: str) -> None:
    os.close(os.open(path, os.O_CREAT | PLAIN_FILE, 0o600))
    os.utime(path, ns=(now := next_time(), now))


def _entries_in(folder: str) -> list[Entry]:
    found = []
    with ignoring(OSError):
        for name in os.listdir(folder):
            stem, _, version = name.rpartition(".")
            order, *others = stem.split("-")
            if len(others) == 2 and order.isdecimal():
                path, owner = os.path.join(folder, name), others[0].partition("_")[2]
                found.append(Entry(path, int(order), others[1], version, owner))
    return found


def _write(stem: str, data: bytes) -> str:
    """Write an event's file, whole or not at all, and return its path."""
    partial = f"{stem}.{_PARTIAL}"
    try:
        with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(data)
        os.rename(partial, path := f"{stem}.{VERSION}")
    except BaseException:
        remove(partial)
        raise
    return path


def _fits(value: object) -> bool:
    """Whether JSON can hold it in a flat event. The comparison is false for NaN."""
    if isinstance(value, int | float):
        return abs(value) <= sys.float_info.max
    return isinstance(value, str | None)


def _rfc3339(nanoseconds: int) -> str:
    seconds, rest = divmod(nanoseconds, 10**9)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{rest // 1000:06}Z"
