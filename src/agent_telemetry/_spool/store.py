"""Stores each event in a file of its own, in the format that docs/spool-format.md describes."""

import json
import os
import sys
import time
from collections.abc import Mapping

from .._digest import short_hash
from .._guard import debug, ignoring, reraise_if_from_signal
from .._records import Any, Record
from .._runs.sink import Event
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
# Flags for `os.open`: binary mode on Windows. Elsewhere, follow no link and never block on a pipe.
PLAIN_FILE = sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NONBLOCK", "O_NOFOLLOW"))

_last_time = 0


class Entry(Record):
    """An event file's path, and the facts that the file's name holds."""

    path: str
    time: int
    digest: str
    version: str
    owner: str = ""  # For a run's start, the process that stored it.


def next_time() -> int:
    """The current time in nanoseconds, made later than any time that this function gave before.

    Windows' clock alone is too coarse to keep events in order.
    """
    global _last_time
    now = time.time_ns() // 1000 * 1000  # Windows cannot date a file to the nanosecond.
    is_set_back = now < _last_time - 10**9
    _last_time = now if is_set_back else max(now, _last_time + 1000)
    return _last_time


def add(places: list[Place], event: Mapping[Any, Any], digest: str) -> str | None:
    """Store an event in the first place that works. Return the file's path, or None on failure."""
    now, event_id = next_time(), os.urandom(16).hex()
    kept = {
        key: value for key, value in event.items() if isinstance(key, str) and _is_flat_value(value)
    }
    kept |= {"event_id": event_id, "event_time": _rfc3339(now)}
    # A lone surrogate, as from an undecodable file name, would cost the whole batch.
    data = json.dumps(kept, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    if len(data) > MAX_EVENT_BYTES:
        debug("dropping an event", "it is over 16 KiB")
        return None
    owner = _this_process() if kept.get("event") == "run_started" else ""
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
    """Read an event, or return None if its file is missing or damaged.

    A damaged file stays on disk until `trim` deletes it.
    """
    try:
        with open(entry.path, "rb", opener=lambda path, _: os.open(path, PLAIN_FILE)) as file:
            event = json.loads((file.read(MAX_EVENT_BYTES) or b"").decode())
        if not (
            isinstance(event, dict)
            and "event_id" in event
            and all(map(_is_flat_value, event.values()))
        ):
            raise ValueError
    except FileNotFoundError:  # Another process has just delivered the event.
        return None
    except (OSError, ValueError, RecursionError) as error:
        reraise_if_from_signal(error)
        debug("skipping a damaged event", error)
        return None
    return event


def remove(path: str) -> None:
    """Delete a file if possible."""
    with ignoring(OSError):  # The file has gone, or is open on Windows.
        os.unlink(path)


def overwrite(path: str, text: str) -> None:
    """Write one of the small files that lie beside the events. Raises OSError on failure."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | PLAIN_FILE
    with open(os.open(path, flags, 0o600), "wb") as file:
        file.write(text.encode())


def set_aside(entry: Entry) -> None:
    """Mark an event that failed alone, so that the other events are sent first.

    The mark is a file date far in the future, since a date needs no disk space.
    """
    with ignoring(OSError):
        os.utime(entry.path, ns=(later := time.time_ns() + _SET_ASIDE, later))


def set_aside_at(entry: Entry) -> int:
    """The file date of an event that was set aside, for sorting, or 0 for any other event."""
    with ignoring(OSError):
        if (date := os.lstat(entry.path).st_mtime_ns) - entry.time > _SET_ASIDE // 2:
            return date
    return 0


def clear(places: list[Place]) -> None:
    """Delete the spool's files, and leave a `cleared` file whose date turns earlier Spools off."""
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
    """Delete the oldest files, of any version, until the folder is within its limits."""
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
    """Whether this write should trim the folder. `chance` is a random number from 0 to 1.

    Trimming reads the whole folder. So we trim once a day, and about each time that the folder
    grows by a hundredth of a limit.
    """
    if chance < 100 * max(1 / MAX_EVENTS, size / MAX_BYTES):
        return True
    with ignoring(OSError):
        return abs(time.time_ns() - os.stat(os.path.join(folder, TRIMMED)).st_mtime_ns) > DAY
    return True


def _touch(path: str) -> None:
    """Create a file if it is missing, and set its date to now."""
    os.close(os.open(path, os.O_CREAT | PLAIN_FILE, 0o600))
    os.utime(path, ns=(now := next_time(), now))


def _entries_in(folder: str) -> list[Entry]:
    """An entry for each file in the folder that is named like an event, of any version."""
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


def _is_flat_value(value: object) -> bool:
    """Whether a value is a string, a bool, a finite number or None."""
    if isinstance(value, int | float):
        return abs(value) <= sys.float_info.max
    return isinstance(value, str | None)


def _rfc3339(nanoseconds: int) -> str:
    seconds, rest = divmod(nanoseconds, 10**9)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{rest // 1000:06}Z"


def _this_process() -> str:
    """A name for this process, with which a sender can later tell that the process has ended.

    The name is the process id, and a hash of the machine and namespace in which the id is valid.
    """
    if sys.platform == "win32":  # On Windows, `os.kill` would end the process that it checks.
        return ""
    namespace = ""
    with ignoring(OSError):  # Only Linux has namespaces.
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{os.getpid()}_{short_hash(os.uname().nodename + namespace)}"


def has_ended(owner: str) -> bool:
    """Whether the process that an entry's `owner` names is known to have ended."""
    pid, _, scope = owner.partition("_")
    if not (scope and scope == _this_process().partition("_")[2] and pid.isdecimal()):
        return False
    with ignoring(PermissionError, OverflowError):
        try:
            os.kill(int(pid), 0)
        except ProcessLookupError:
            return True
    return False
