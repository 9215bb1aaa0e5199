"""The caller's keys on a log event, and the caller's attributes on a span.

Servers and frameworks log a failed request after its caller has been unbound. This module therefore
also remembers which caller each recent exception and each Django request belongs to.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable
from types import TracebackType

from .._guard import guard
from .caller import Caller, serving

TYPE_CHECKING = False  # Importing `typing` would slow down the first log call.
if TYPE_CHECKING:
    import logging

Items = tuple[tuple[str, str], ...]

_recent_failures: deque[tuple[tuple[int, ...], Caller | None]] = deque(maxlen=256)
_REQUEST_NOTE = "_ai_agent_caller"
# The key of the caller in a WSGI `environ`, which gunicorn copies to its access line's arguments.
ENVIRON_NOTE = "agent_telemetry.caller"


def caller_items(keys: Iterable[tuple[str, ...]], record: logging.LogRecord | None) -> Items:
    """Return the log keys and values that describe the current caller.

    Each tuple in `keys` holds the key for the caller's name, the key for its operator, and
    optionally the key for its conversation. `record` helps to find the caller of a request that has
    ended.
    """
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
    """Find the caller for a record that is logged after the middleware has returned.

    Django logs a 5xx response that late. So does gunicorn, with its error and access lines.
    """
    if record.name == "gunicorn.access" and isinstance(record.args, dict):
        noted = record.args.get(f"{{{ENVIRON_NOTE}}}e")
        return noted if isinstance(noted, Caller) else None
    request = getattr(record, "request", None)
    caller = None if request is None else caller_of_request(request)
    if caller is None and isinstance(record.exc_info, tuple):
        return caller_of_failure(record.exc_info[1])
    return caller


def span_attributes(caller: Caller) -> dict[str, str]:
    """Return the `ai_agent.caller.*` span attributes for a caller."""
    attributes = {
        "ai_agent.caller.name": caller.agent or "none",
        "ai_agent.caller.operator": caller.operator,
    }
    if caller.version:
        attributes["ai_agent.caller.version"] = caller.version
    if caller.conversation:
        attributes["ai_agent.caller.conversation"] = caller.conversation
    return attributes


def tag_span(caller: Caller) -> bool:
    """Put the caller's attributes on the active span. Return False if no span is recording."""
    trace = sys.modules.get("opentelemetry.trace")  # Without this module, there are no spans.
    try:
        # An empty context has no span, and checking for that is cheaper than asking for the span.
        if trace is None or not (context := sys.modules["opentelemetry.context"].get_current()):
            return False
        if (span := trace.get_current_span(context)).is_recording():
            span.set_attributes(span_attributes(caller))
            return True
    except Exception as error:
        guard.absorb(error, "naming the caller on a span")
    return False


def remember_failure(error: BaseException, caller: Caller | None) -> None:
    """Note which caller an exception belongs to, for an error line that is logged later.

    Call this while the exception is leaving the code that served the caller.
    """
    if error.__traceback__:
        _recent_failures.append((_fingerprint(error, error.__traceback__), caller))


def caller_of_failure(error: BaseException | None) -> Caller | None:
    """Return the caller that `remember_failure` noted for an exception, or None."""
    if error is None:
        return None
    callers, place = dict(_recent_failures.copy()), error.__traceback__
    while place:
        if (caller := callers.get(_fingerprint(error, place))) is not None:
            return caller
        place = place.tb_next
    return None


def _fingerprint(error: BaseException, place: TracebackType) -> tuple[int, ...]:
    """Identify an exception by its address and by the instruction that it passed through.

    The exception belongs to the host program, so we may neither change it nor keep it alive, and
    built-in exceptions allow no weak reference. A later exception can reuse the address. If that
    exception passed the same instruction, it also left a request, so it has a newer entry.
    """
    return id(error), id(place), id(place.tb_frame.f_code), place.tb_lasti


def note_on_request(request: object, caller: Caller) -> None:
    """Store the caller on a Django request, which Django later attaches to its log records."""
    # The values are plain, so that a pickled log record can be loaded without this package.
    vars(request)[_REQUEST_NOTE] = (
        caller.agent,
        caller.operator,
        caller.version,
        caller.conversation,
    )


def caller_of_request(request: object) -> Caller | None:
    """Return the caller that `note_on_request` stored on a request, or None."""
    note = getattr(request, "__dict__", {}).get(_REQUEST_NOTE)
    return Caller(*note) if note else None
