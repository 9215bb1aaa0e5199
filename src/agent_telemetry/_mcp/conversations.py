"""The conversation to which an MCP request belongs. One server may serve several."""

from typing import Any

from .. import _state
from .._callers.caller import Caller
from .._outputs.conversation import declared_conversation_id, hashed_id
from .messages import field

_MAX_LENGTH = 128


def conversation_of(
    agent: str, context: Any, params: object, by_headers: Caller | None
) -> str | None:
    """`by_headers` is None on stdio, where this process is the client's child."""
    is_local = getattr(context, "request", None) is None
    if is_local and _state.active.do_not_track:
        return None
    if key := _state.registry.entry(agent).mcp_conversation_key:
        sent = field(field(params, "_meta") or getattr(context, "meta", None), key)
        if isinstance(sent, str) and 0 < len(sent) <= _MAX_LENGTH:
            return hashed_id(agent, sent)
    if by_headers is not None:
        return by_headers.conversation if by_headers.agent == agent else None
    return declared_conversation_id() if _state.active.agent == agent else None
