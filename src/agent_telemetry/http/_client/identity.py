"""Writing the identity: the client headers and the User-Agent suffixes."""

from __future__ import annotations

import re

from ..._callers.wire import DEFAULT_PREFIX, SPELLINGS, Style, check_prefix, check_style
from ..._detection.conversation import conversation_id
from ..._labels.fields import check_detection
from ..._records import Detection

HEADER_ENDS = (
    "Interactive",
    "Parent",
    "Agent",
    "Agent-Source",
    "CI",
    "Agent-Version",
    "Conversation",
)
_SUFFIX = re.compile(r"(?:^| )(?:AI-Agent/\S+|\(interactive=\w+; parent=[^()]*\))")


def client_headers(
    detection: Detection | None = None,
    *,
    header_prefix: str = DEFAULT_PREFIX,
    conversation: bool = False,
) -> dict[str, str]:
    """The `<prefix>-Client-*` headers, for a client that `instrument` does not take.

    Args:
        detection: The Detection to send. None means `current()`.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.
        conversation: Whether to add `<prefix>-Client-Conversation`, with `conversation_id()`. That
            is not known beside `detection`.

    Returns:
        A new dict, which is empty under `DO_NOT_TRACK`.

    Raises:
        TypeError: If `detection` is neither a Detection nor None.
        ValueError: If `header_prefix` cannot start a header's name.
    """
    found, prefix = check_detection(detection), check_prefix(header_prefix)
    if found.do_not_track:
        return {}
    agent = _wire_name(found, "client-signals")
    kind = "env" if found.source in ("environment", "path") else found.source
    values = {
        "Interactive": str(found.interactive).lower(),
        "Parent": found.parent,
        "Agent": agent,
        "Agent-Source": f"{kind}:{found.signal}" if agent and kind else None,
        "CI": "true" if found.ci else None,
        "Conversation": conversation_id() if agent and conversation and detection is None else None,
    }
    return named(prefix, values)


def named(prefix: str, values: dict[str, str | None]) -> dict[str, str]:
    """The headers that have a value, from the ends of their names."""
    return {f"{prefix}-Client-{end}": value for end, value in values.items() if value}


def user_agent(base: str, detection: Detection | None = None, *, style: Style = "ai-agent") -> str:
    """Add a suffix that names the agent to a User-Agent.

    Args:
        base: Your own, such as `my-cli/1.0`.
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
    agent = _wire_name(found, check_style(style))
    if found.do_not_track or (style == "ai-agent" and not agent):
        return base
    if style == "ai-agent":
        suffix = f"AI-Agent/{agent}"
    else:
        part = f"; agent={agent}" if agent else ""
        suffix = f"(interactive={str(found.interactive).lower()}; parent={found.parent}{part})"
    return f"{without_suffix(base)} {suffix}".lstrip()


def without_suffix(header: str) -> str:
    return _SUFFIX.sub("", header)


def _wire_name(found: Detection, style: Style) -> str | None:
    if found.agent is None or found.confidence == "low":
        return None
    return spelt(found.agent, style)


def spelt(agent: str, style: Style) -> str:
    name = SPELLINGS[style].get(agent, agent)
    # A registered name may hold characters for which client-signals drops the whole value.
    return re.sub("[._]", "-", name) if style == "client-signals" else name
