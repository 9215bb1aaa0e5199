"""The keys and values that the logging filter and the structlog processor add to a log event."""

import logging
import os
import sys
import threading
from collections.abc import Iterable

from .._detection import state
from .._records import Detection
from .fields import LOG_FIELDS, LOG_PREFIX, check_options, log_values


class LogOptions:
    """The arguments of one log output, such as an AgentFilter. A wrong argument raises here."""

    def __init__(
        self,
        prefix: str,
        fields: Iterable[str] | None,
        detection: Detection | None,
        *,
        caller: bool = False,
        conversation: bool = False,
    ) -> None:
        if conversation and not caller:
            raise ValueError(
                "conversation=True is the caller's, so it needs caller=True. "
                'For this process\'s own, add it to the fields: fields=["conversation"]'
            )
        self.prefix = prefix
        self.fields = check_options(prefix, fields, detection, LOG_FIELDS)
        self.detection = detection
        wanted = {"name": caller, "operator": caller, "conversation": conversation}
        self.caller_keys = tuple(f"{prefix}caller_{field}" for field in wanted if wanted[field])


class LogKeys:
    """The keys and values that one or more log outputs add to each event.

    If several outputs have the same key, the last output decides its value.
    """

    def __init__(self, *options: LogOptions) -> None:
        self.options = options
        self._caller_keys = {each.caller_keys for each in options if each.caller_keys}
        if self._caller_keys:
            from .._callers.labels import caller_items  # Only servers need this module.

            self._caller_items = caller_items
        # Reading DO_NOT_TRACK for each event is slow, and the variable changes only these fields.
        self._follows_opt_out = any(
            "conversation" in each.fields or "do_not_track" in each.fields for each in options
        )
        # A Detection, and the values made while it was the current one. They share a tuple so
        # that another thread never sees half an update.
        self._cached: tuple[Detection | None, dict[str, str]] = (None, {})

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the options without the cache, so that a worker process shows its own agent."""
        return type(self), self.options

    def values(self, record: logging.LogRecord | None = None) -> dict[str, str]:
        """The keys and values for an event that this process is logging now.

        The record, if there is one, helps to find the caller. Do not change the returned dict,
        because later events share it.
        """
        current, values = self._cached
        # This is a loop because another thread can start an override while we make the values.
        while current is not (newest := state.current() if self._follows_opt_out else state.active):
            current, values = newest, {}
            for each in self.options:
                values |= log_values(each.detection, each.prefix, each.fields)
            self._cached = current, values
        if self._caller_keys:
            return values | dict(self._caller_items(self._caller_keys, record))
        return values

    def default_values(self, current: Detection) -> tuple[str, ...]:
        """The values of the five default keys for `current`, in the order of `LOG_FIELDS`.

        The tuple is empty if an output has other options than the defaults, or if `current` is out
        of date.
        """
        are_defaults = all(
            (each.prefix, each.fields, each.detection) == (LOG_PREFIX, LOG_FIELDS, None)
            for each in self.options
        )
        if not are_defaults or self._caller_keys or current is not state.active:
            return ()
        return tuple(log_values(current, LOG_PREFIX, LOG_FIELDS).values())

    def values_at_handler(self, record: logging.LogRecord) -> dict[str, str]:
        """The keys and values for a record that may be old, or may come from another process.

        Every value is `unknown` for another process's record. The caller's values are `unknown`
        for a record whose request is over.
        """
        values = self.values(record)
        if _is_from_another_process(record):
            return dict.fromkeys(values, "unknown")
        if self._caller_keys and _is_handled_later(record):
            return values | {key: "unknown" for keys in self._caller_keys for key in keys}
        return values


def add_missing_keys(record: logging.LogRecord, values: dict[str, str]) -> None:
    """Set each key that the record lacks. A value that the program has set is kept."""
    attributes = record.__dict__
    for key in values:
        if key not in attributes:
            attributes[key] = values[key]


def blank_record() -> logging.LogRecord:
    """A new record with no message, made without the program's record factory."""
    return logging.LogRecord("", 0, "", 0, "", None, None)


def _is_handled_later(record: logging.LogRecord) -> bool:
    """Whether a QueueListener or a MemoryHandler held the record after its log call returned."""
    if record.thread not in (threading.get_ident(), None):
        return True
    frame = sys._getframe().f_back
    while frame and frame.f_code.co_name != "callHandlers":  # The log call is above that frame.
        if frame.f_code.co_name == "flush" and frame.f_globals["__name__"] == "logging.handlers":
            return True
        frame = frame.f_back
    return False


def _logging_start(record: logging.LogRecord) -> float:
    """The time at which the record's process imported `logging`, in seconds since the epoch."""
    return record.created - record.relativeCreated / 1000


_our_logging_start = _logging_start(blank_record())


def _is_from_another_process(record: logging.LogRecord) -> bool:
    """Whether another process made the record, as when the record came through a socket."""
    global _our_logging_start
    if record.process != os.getpid() and record.process is not None:
        return True
    # Two containers can have the same pid, but they did not import `logging` in the same instant.
    start = _logging_start(record)
    if abs(start - _our_logging_start) < 0.001:
        return False
    now = blank_record()
    _our_logging_start = _logging_start(now)  # Reloading `logging` changes the time.
    # A program that backdates a record changes `created`, and leaves `relativeCreated` alone.
    age_ms = now.relativeCreated - record.relativeCreated
    is_backdated = record.thread == threading.get_ident() and 0 <= age_ms < 1000
    return not is_backdated and abs(start - _our_logging_start) >= 0.001
