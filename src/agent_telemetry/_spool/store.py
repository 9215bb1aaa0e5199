"""The stored events, one to a file. docs/spool-format.md is the format, which must last."""

import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from .._guard import tell
from .._outputs.sink import Event
from .._records import Any, Record
from .places import Place, prepare

VERSION = "v1"
MAX_EVENT_BYTES = 16 * 1024
MAX_EVENTS = 10_000
MAX_BYTES = 20_000_000
_DAY = 86_400 * 10**9  # In nanoseconds, as all times here are.
MAX_AGE = 30 * _DAY
_PARTIAL = "part"  # The ending of a file that is being written, or whose writer was killed.
TRIMMED = "trimmed"  # An empty file, touched each time that the bounds are applied.
# Binary on Windows. Elsewhere, a pipe in a file's place does not block, and no link is followed.
PLAIN_FILE = sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NONBLOCK", "O_NOFOLLOW"))

_last_order = 0


class Entry(Record):
    """What a file's name says."""

    path: str
    time: int
    digest: str
    version: str


def add(places: list[Place], event: Mapping[Any, Any], digest: str) -> str | None:
    """Store the event in the first place that takes it, and return that folder."""
    global _last_order
    now, event_id = time.time_ns(), os.urandom(16).hex()
    kept = {key: value for key, value in event.items() if isinstance(key, str) and _fits(value)}
    kept |= {"event_id": event_id, "event_time": _rfc3339(now)}
    # A lone surrogate, as from an undecodable file name, would cost the whole batch.
    data = json.dumps(kept, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    if len(data) > MAX_EVENT_BYTES:
        tell("dropping an event", "it is over 16 KiB")
        return None
    order = _last_order = max(now, _last_order + 1)  # Windows' clock is too coarse to order them.
    failure: OSError | str = "there is no folder for it"
    for place in places:
        try:
            prepare(place)
            _write(os.path.join(place.folder, f"{order:020}-{event_id}-{digest}"), data)
        except OSError as error:
            failure = error
            continue
        if _is_time_to_trim(place.folder, len(data), chance=int(event_id[:4], 16) / 0x10000):
            trim(place.folder)
        return place.folder
    tell("dropping an event that could not be stored", failure)
    return None


def entries(folders: list[str]) -> list[Entry]:
    """The events that this release can read and that have not expired, oldest first."""
    oldest = time.time_ns() - MAX_AGE
    found = (entry for folder in folders for entry in _entries_in(folder))
    readable = [entry for entry in found if entry.version == VERSION and entry.time >= oldest]
    return sorted(readable, key=lambda entry: entry.time)


def entries_for(folders: list[str], digest: str) -> list[Entry]:
    return [entry for entry in entries(folders) if entry.digest == digest]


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
        tell("skipping a damaged event", error)
        return None
    return event


def remove(path: str) -> None:
    with suppress(OSError):  # It has gone, or Windows will not delete it while it is open.
        os.unlink(path)


def remove_folder(folder: str) -> None:
    """With its locks, so that its sender ends, and nothing of ours stays after an opt-out."""
    for _ in range(3):  # A sender may make a lock meanwhile, or on Windows have an event open.
        with suppress(OSError):
            for name in os.listdir(folder):
                remove(os.path.join(folder, name))
            os.rmdir(folder)
            return


def trim(folder: str) -> None:
    """Apply the bounds, to the files of every version. The oldest go first."""
    now, count, size = time.time_ns(), 0, 0
    with suppress(OSError):
        os.close(os.open(marker := os.path.join(folder, TRIMMED), os.O_CREAT | PLAIN_FILE, 0o600))
        os.utime(marker, ns=(now, now))
    for entry in sorted(_entries_in(folder), key=lambda entry: -entry.time):
        with suppress(OSError):
            count, size = count + 1, size + os.lstat(entry.path).st_size
        longest = _DAY if entry.version == _PARTIAL else MAX_AGE
        if count > MAX_EVENTS or size > MAX_BYTES or now - entry.time > longest:
            tell("dropping the oldest events", "the spool is full, or they have expired")
            remove(entry.path)


def _is_time_to_trim(folder: str, size: int, chance: float) -> bool:
    """Trimming reads the whole folder. So do it daily, and about each hundredth of a bound."""
    if chance < 100 * max(1 / MAX_EVENTS, size / MAX_BYTES):
        return True
    try:
        return abs(time.time_ns() - os.stat(os.path.join(folder, TRIMMED)).st_mtime_ns) > _DAY
    except OSError:
        return True


def _entries_in(folder: str) -> list[Entry]:
    found = []
    with suppress(OSError):
        for name in os.listdir(folder):
            stem, _, version = name.rpartition(".")
            order, *others = stem.split("-")
            if len(others) == 2 and order.isdecimal():
                found.append(Entry(os.path.join(folder, name), int(order), others[1], version))
    return found


def _write(stem: str, data: bytes) -> None:
    """Whole or not at all."""
    partial = f"{stem}.{_PARTIAL}"
    try:
        with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(data)
        os.rename(partial, f"{stem}.{VERSION}")
    except BaseException:
        remove(partial)
        raise


def _fits(value: object) -> bool:
    """Whether JSON can hold it in a flat event. The comparison is false for NaN."""
    if isinstance(value, int | float):
        return abs(value) <= sys.float_info.max
    return isinstance(value, str | None)


def _rfc3339(nanoseconds: int) -> str:
    seconds, rest = divmod(nanoseconds, 10**9)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{rest // 1000:06}Z"
