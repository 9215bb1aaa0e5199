"""Speaking for a caller: the headers that name it to the next service."""

from __future__ import annotations

from ..._callers.binding import sanitize
from ..._callers.caller import Caller, current_caller
from ..._callers.wire import DEFAULT_PREFIX, UNKNOWN, check_prefix
from ..._detection import state
from .identity import named, spelt


def caller_headers(
    caller: Caller | None = None, *, header_prefix: str = DEFAULT_PREFIX
) -> dict[str, str]:
    """The headers that name a caller, for a queue or any transport that `instrument` does not take.

    At the other end, `identify_caller` gives that caller back, with its version and conversation.

    Args:
        caller: The caller to name. None means `current_caller()`.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Returns:
        A new dict, never with a User-Agent. It is empty with no caller, for an uninstrumented one,
        and under `DO_NOT_TRACK`.

    Raises:
        TypeError: If `caller` is neither a Caller nor None.
        ValueError: If its operator is not known, or `header_prefix` cannot start a header's name.
    """
    prefix = check_prefix(header_prefix)
    caller = current_caller() if caller is None else sanitize(caller)
    if caller is None or _said_nothing(caller):
        return {}
    return forwarded_headers(caller, prefix, conversation=True)


def forwarded_headers(caller: Caller, prefix: str, conversation: bool) -> dict[str, str]:
    """Each value is written afresh, so nothing of a request goes on as it came."""
    if state.current().do_not_track:
        return {}
    if _said_nothing(caller):  # Or the next service might guess an agent from our own User-Agent.
        return named(prefix, {"Interactive": UNKNOWN})
    values = {
        "Interactive": "true" if caller.operator == "interactive" else "false",
        "Agent": caller.agent and spelt(caller.agent, "client-signals"),
        "CI": "true" if caller.operator == "ci" else None,
        "Agent-Version": caller.version,
        "Conversation": caller.conversation if conversation else None,
    }
    return named(prefix, values)


def _said_nothing(caller: Caller) -> bool:
    return caller.agent is None and caller.operator == "uninstrumented"
