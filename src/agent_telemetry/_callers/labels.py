"""The caller's keys on a log event."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from .caller import Caller
from .failures import ENVIRON_NOTE, caller_of_failure, caller_of_request
from .serving import serving

Items = tuple[tuple[str, str], ...]


def caller_items(keys: Iterable[tuple[str, ...]], record: logging.LogRecord | None) -> Items:
    """Each of `keys` is for the caller's name, its operator, and perhaps its conversation."""
    caller = serving.get().caller()
    if caller is None and record is not None:
        caller = _caller_of_late_record(record)
    name = operator = conversation = "none"
    if caller is not None:
        operator = caller.operator
        if caller.agent:
            name, conversation = caller.agent, caller.conversation or "unknown"
    items: Items = ()
    for each in keys:
        items += (each[0], name), (each[1], operator)
        if len(each) > 2:
            items += ((each[2], conversation),)
    return items


def _caller_of_late_record(record: logging.LogRecord) -> Caller | None:
    """Django logs a 5xx, and gunicorn an exception or an access, after the middleware's return."""
    if record.name == "gunicorn.access" and isinstance(record.args, dict):
        noted = record.args.get(f"{{{ENVIRON_NOTE}}}e")
        return noted if isinstance(noted, Caller) else None
    request = getattr(record, "request", None)
    caller = None if request is None else caller_of_request(request)
    if caller is None and isinstance(record.exc_info, tuple):
        return caller_of_failure(record.exc_info[1])
    return caller
