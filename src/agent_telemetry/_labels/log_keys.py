"""The keys and values of one log event, for the logging filter and the structlog processor."""

import logging
import os
import sys
import threading
from collections.abc import Iterable

from .._detection import state
from .._records import Detection
from .fields import LOG_FIELDS, check_options, log_values

# The prefix, the fields, a fixed Detection or None, and a place in `_CALLER_FIELDS`. The pickles
# of earlier releases have a bool there.
Options = tuple[str, tuple[str, ...], Detection | None, int]
_CALLER_FIELDS = ((), ("name", "operator"), ("name", "operator", "conversation"))


def log_options(
    prefix: str,
    fields: Iterable[str] | None,
    detection: Detection | None,
    caller: bool,
    conversation: bool = False,
) -> Options:
    if conversation and not caller:
        raise ValueError(
            "conversation=True is the caller's, so it needs caller=True. "
            'For this process\'s own, add it to the fields: fields=["conversation"]'
        )
    chosen = check_options(prefix, fields, detection, LOG_FIELDS)
    return prefix, chosen, detection, bool(caller) + bool(conversation)


class EventFields:
    """What some outputs add to each event. Of a key that several have, the last one decides."""

    def __init__(self, *options: Options) -> None:
        self.options = options
        self.caller_keys = {
            tuple(f"{prefix}caller_{field}" for field in _CALLER_FIELDS[int(caller)])
            for prefix, _, _, caller in options
            if caller
        }
        self.follows_opt_out = any(
            "conversation" in fields or "do_not_track" in fields for _, fields, _, _ in options
        )
        if self.caller_keys:
            from .._callers.labels import caller_items  # Loaded on first use, by servers.

            self._caller_items = caller_items
        # The values, and the `current()` for which they hold. They are one attribute, so that
        # another thread never sees half an update.
        self.cached: tuple[Detection | None, dict[str, str]] = (None, {})

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self.options

    def agent_values(self) -> dict[str, str]:
        """The values that say who drives this process. The dict is shared: do not change it."""
        current, values = self.cached
        # Again, if another thread overrode it meanwhile.
        while current is not (newest := state.current() if self.follows_opt_out else state.active):
            current, values = newest, {}
            for prefix, fields, detection, _ in self.options:
                values |= log_values(detection, prefix, fields)
            self.cached = current, values
        return values

    def values(self, record: logging.LogRecord | None = None) -> dict[str, str]:
        """For an event of this process."""
        if not self.caller_keys:
            return self.agent_values()
        return self.agent_values() | dict(self._caller_items(self.caller_keys, record))

    def values_for(self, record: logging.LogRecord) -> dict[str, str]:
        """For a record of any process: what it carries, and never our identity on another's."""
        values, carried = self.values(record), record.__dict__
        if not values.keys() <= carried.keys():
            if is_foreign(record):
                values = dict.fromkeys(values, "unknown")
            elif self.caller_keys and is_handled_later(record):
                values |= {key: "unknown" for keys in self.caller_keys for key in keys}
        return {key: carried.get(key, value) for key, value in values.items()}


def blank_record() -> logging.LogRecord:
    return logging.LogRecord("", 0, "", 0, "", None, None)


def _logging_start() -> float:
    """When this process loaded `logging`, which every record shows."""
    record = blank_record()
    return record.created - record.relativeCreated / 1000


_our_logging_start = _logging_start()


def is_handled_later(record: logging.LogRecord) -> bool:
    """Whether a QueueListener or a MemoryHandler held the record, so that its request is gone."""
    if record.thread not in (threading.get_ident(), None):
        return True
    frame = sys._getframe().f_back
    while frame and frame.f_code.co_name != "callHandlers":  # Above that is the log call itself.
        if frame.f_code.co_name == "flush" and frame.f_globals["__name__"] == "logging.handlers":
            return True
        frame = frame.f_back
    return False


def is_foreign(record: logging.LogRecord) -> bool:
    """Whether another process made the record."""
    global _our_logging_start
    if record.process != os.getpid() and record.process is not None:
        return True
    # Two containers can have the same pid, but they did not load `logging` in the same instant.
    start = record.created - record.relativeCreated / 1000
    if -0.001 < start - _our_logging_start < 0.001:
        return False
    _our_logging_start = _logging_start()  # Reloading `logging` moves it.
    return abs(start - _our_logging_start) >= 0.001
