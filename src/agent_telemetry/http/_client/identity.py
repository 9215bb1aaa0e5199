"""Building the headers and User-Agent suffixes that name this process's agent or a caller."""

from __future__ import annotations

import re

from ..._callers.binding import sanitize
from ..._callers.caller import Caller, current_caller
from ..._callers.wire import DEFAULT_PREFIX, SPELLINGS, UNKNOWN, Style, check_prefix, check_style
from ..._detection import state
from ..._detection.conversation import conversation_id
from ..._labels.fields import check_detection
from ..._records import Detection

HEADER_SUFFIXES = (
    "Interactive",
    "Parent",
    "Agent",
    "Agent-Source",
    "CI",
    "Agent-Version",
    "Conversation",
)
_USER_AGENT_SUFFIX = re.compile(r"(?:^| )(?:AI-Agent/\S+|\(interactive=\w+; parent=[^()]*\))")


def client_headers(
    detection: Detection | None = None,
    *,
    header_prefix: str = DEFAULT_PREFIX,
    conversation: bool = False,
) -> dict[str, str]:
    """Return the `<prefix>-Client-*` headers, for a client that `instrument` does not support.

    Args:
        detection: The Detection to send. None means `current()`.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.
        conversation: Whether to add `<prefix>-Client-Conversation`, with `conversation_id()`. The
            header is left out when you pass `detection`.

    Returns:
        A new dict, which is empty under `DO_NOT_TRACK`.

    Raises:
        TypeError: If `detection` is neither a Detection nor None.
        ValueError: If `header_prefix` cannot start a header's name.
    """
    found, prefix = check_detection(detection), check_prefix(header_prefix)
    if found.do_not_track:
        return {}
    agent = _agent_to_send(found, "client-signals")
    kind = "env" if found.source in ("environment", "path") else found.source
    values = {
        "Interactive": str(found.interactive).lower(),
        "Parent": found.parent,
        "Agent": agent,
        "Agent-Source": f"{kind}:{found.signal}" if agent and kind else None,
        "CI": "true" if found.ci else None,
        "Conversation": conversation_id() if agent and conversation and detection is None else None,
    }
    return _prefixed(prefix, values)


def _prefixed(prefix: str, values: dict[str, str | None]) -> dict[str, str]:
    """Give each value its full `<prefix>-Client-*` header name, and drop the empty values."""
    return {f"{prefix}-Client-{end}": value for end, value in values.items() if value}


def user_agent(base: str, detection: Detection | None = None, *, style: Style = "ai-agent") -> str:
    """Add a suffix that names the agent to a User-Agent.

    Args:
        base: Your own User-Agent, such as `my-cli/1.0`.
        detection: The Detection to send. None means `current()`.
        style: The User-Agent's suffix. `ai-agent` gives `AI-Agent/<name>`, and `client-signals`
            gives `(interactive=...; parent=...; agent=<name>)`.

    Returns:
        `base` with one suffix, never two. It is unchanged under `DO_NOT_TRACK`, and in the
        `ai-agent` style with no agent.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If `style` is not known.
    """
    if not isinstance(base, str):
        raise TypeError(f"base must be a string, not {type(base).__name__}")
    found = check_detection(detection)
    agent = _agent_to_send(found, check_style(style))
    if found.do_not_track or (style == "ai-agent" and not agent):
        return base
    if style == "ai-agent":
        suffix = f"AI-Agent/{agent}"
    else:
        part = f"; agent={agent}" if agent else ""
        suffix = f"(interactive={str(found.interactive).lower()}; parent={found.parent}{part})"
    return f"{without_suffix(base)} {suffix}".lstrip()


def without_suffix(header: str) -> str:
    """Remove from a User-Agent any suffix that `user_agent` adds."""
    return _USER_AGENT_SUFFIX.sub("", header)


def _agent_to_send(found: Detection, style: Style) -> str | None:
    """Return the wire name of the detected agent, or None with no agent or low confidence."""
    if found.agent is None or found.confidence == "low":
        return None
    return wire_name(found.agent, style)


def wire_name(agent: str, style: Style) -> str:
    """Return an agent's name as the servers of a wire format expect it."""
    name = SPELLINGS[style].get(agent, agent)
    # client-signals drops a name with a dot or an underscore, and a registered name may have both.
    return re.sub("[._]", "-", name) if style == "client-signals" else name


def caller_headers(
    caller: Caller | None = None, *, header_prefix: str = DEFAULT_PREFIX
) -> dict[str, str]:
    """Return the headers that name a caller, for a queue or any other transport.

    At the other end, `identify_caller` gives that caller back, with its version and conversation.

    Args:
        caller: The caller to name. None means `current_caller()`.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Returns:
        A new dict, never with a User-Agent. The dict is empty with no caller, for an uninstrumented
        caller, and under `DO_NOT_TRACK`.

    Raises:
        TypeError: If `caller` is neither a Caller nor None.
        ValueError: If the operator is not known, or `header_prefix` cannot start a header's name.
    """
    prefix = check_prefix(header_prefix)
    caller = current_caller() if caller is None else sanitize(caller)
    if caller is None or _sent_no_signals(caller):
        return {}
    return forwarded_headers(caller, prefix, conversation=True)


def forwarded_headers(caller: Caller, prefix: str, conversation: bool) -> dict[str, str]:
    """Return the headers that name a caller to the next service.

    Every value is built from the Caller, so no text of the incoming request is passed on.
    """
    if state.current().do_not_track:
        return {}
    if _sent_no_signals(caller):
        # With no header at all, the next service might guess an agent from our own User-Agent.
        return _prefixed(prefix, {"Interactive": UNKNOWN})
    values = {
        "Interactive": "true" if caller.operator == "interactive" else "false",
        "Agent": caller.agent and wire_name(caller.agent, "client-signals"),
        "CI": "true" if caller.operator == "ci" else None,
        "Agent-Version": caller.version,
        "Conversation": caller.conversation if conversation else None,
    }
    return _prefixed(prefix, values)


def _sent_no_signals(caller: Caller) -> bool:
    return caller.agent is None and caller.operator == "uninstrumented"
