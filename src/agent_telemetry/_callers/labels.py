"""The caller's keys on a log event."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from .caller import Caller
from .failures import caller_of_failure, caller_of_request
from .serving import current_caller


def caller_log_values(prefixes: Iterable[str], record: logging.LogRecord | None) -> dict[str, str]:
    caller = current_caller()
    if caller is None and record is not None:
        caller = _caller_of_late_record(record)
    values = {}
    for prefix in prefixes:
        values[f"{prefix}caller_name"] = "none" if caller is None else caller.agent or "none"
        values[f"{prefix}caller_operator"] = "none" if caller is None else caller.operator
    return values


def _caller_of_late_record(record: logging.LogRecord) -> Caller | None:
    """Django logs a 5xx, and gunicorn an exception, after the middleware has returned."""
    caller = caller_of_request(getattr(record, "request", None))
    if caller is None and isinstance(record.exc_info, tuple):
        return caller_of_failure(record.exc_info[1])
    return caller
