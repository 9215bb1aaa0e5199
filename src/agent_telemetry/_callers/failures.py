"""Whose request failed, since servers and frameworks log that after the caller is unbound.

An exception is the host's, so we may neither write on it nor keep it alive, and the built-in ones
take no weak reference. So we remember its address. A later exception can get the same address, but
if it also left by the same instruction, then it left a request too, and has a newer entry here.
"""

from collections import deque
from types import TracebackType

from .caller import Caller

_recent: deque[tuple[tuple[int, ...], Caller | None]] = deque(maxlen=256)
_NOTE = "_ai_agent_caller"
# The key of the caller in a WSGI `environ`, which gunicorn copies to its access line's arguments.
ENVIRON_NOTE = "agent_telemetry.caller"


def remember_failure(error: BaseException, caller: Caller | None) -> None:
    """Call this while the error leaves the code that served the caller."""
    if error.__traceback__:
        _recent.append((_fingerprint(error, error.__traceback__), caller))


def caller_of_failure(error: BaseException | None) -> Caller | None:
    if error is None:
        return None
    callers, place = dict(_recent.copy()), error.__traceback__
    while place:
        if (caller := callers.get(_fingerprint(error, place))) is not None:
            return caller
        place = place.tb_next
    return None


def _fingerprint(error: BaseException, place: TracebackType) -> tuple[int, ...]:
    return id(error), id(place), id(place.tb_frame.f_code), place.tb_lasti


def note_on_request(request: object, caller: Caller) -> None:
    # Plain values, so that a pickled log record needs nothing of ours.
    vars(request)[_NOTE] = (caller.agent, caller.operator, caller.version, caller.conversation)


def caller_of_request(request: object) -> Caller | None:
    note = getattr(request, "__dict__", {}).get(_NOTE)
    return Caller(*note) if note else None
