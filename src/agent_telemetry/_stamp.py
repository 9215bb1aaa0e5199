"""The fields for one log event, shared by the logging filter and the structlog processor."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable

from . import _state
from ._caller import Caller, read_note, serving
from ._detection import Detection
from ._fields import LOG_FIELDS, check_options, log_values

BLANK_RECORD = logging.LogRecord("", 0, "", 0, "", None, None)


class Stamp:
    """An output's options, with their values kept ready for as long as `current()` stays."""

    def __init__(
        self, prefix: str, fields: Iterable[str] | None, detection: Detection | None, caller: bool
    ) -> None:
        self.fields = check_options(prefix, fields, detection, LOG_FIELDS)
        self.prefix, self.detection, self.caller = prefix, detection, caller
        # One attribute, so that another thread never sees half an update.
        self.ready: tuple[Detection | None, dict[str, str]] = (None, {})

    def __reduce__(self) -> tuple[object, ...]:
        return Stamp, (self.prefix, self.fields, self.detection, self.caller)

    def values(self, record: logging.LogRecord | None = None) -> dict[str, str]:
        """For an event of this process. The dict is shared: do not change it."""
        current, values = self.ready
        if current is not _state.active:
            current = _state.active
            detection = current if self.detection is None else self.detection
            values = log_values(detection, self.prefix, self.fields)
            self.ready = current, values
        if not self.caller:
            return values
        caller = _caller_of(record)
        return {
            **values,
            f"{self.prefix}caller_name": "none" if caller is None else caller.agent or "none",
            f"{self.prefix}caller_operator": "none" if caller is None else caller.operator,
        }

    def values_for(self, record: logging.LogRecord) -> dict[str, str]:
        """For a record of any process: what it carries, and never our identity on another's."""
        values, carried = self.values(record), record.__dict__
        if not values.keys() <= carried.keys() and _is_foreign(record):
            values = dict.fromkeys(values, "unknown")
        return {key: carried.get(key, value) for key, value in values.items()}


def _caller_of(record: logging.LogRecord | None) -> Caller | None:
    caller = serving.get()
    if caller is None and record is not None:
        # Django logs a 5xx, and gunicorn an exception, after the middleware has returned.
        caller = read_note(record.__dict__.get("request"))
        if caller is None and isinstance(record.exc_info, tuple):
            caller = read_note(record.exc_info[1])
    return caller


def _is_foreign(record: logging.LogRecord) -> bool:
    # Two containers can have the same pid, but they did not load `logging` in the same instant.
    same_start = abs(_logging_start(record) - _logging_start(BLANK_RECORD)) < 0.001
    return not same_start or record.process not in (None, os.getpid())


def _logging_start(record: logging.LogRecord) -> float:
    return record.created - record.relativeCreated / 1000
