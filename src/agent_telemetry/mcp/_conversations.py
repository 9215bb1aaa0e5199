"""The conversation to which an MCP request belongs. One server may serve several."""

from typing import Any

from .._callers.caller import Caller
from .._detection import state
from .._detection.conversation import declared_conversation_id, hashed_id
from ._messages import field

_MAX_LENGTH = 128
# The key in `_meta` that holds the conversation, in the client that a vendor's products share.
# The sources are VS Code's `mcpServer.ts`, and `_client_conversation.py` in posthog 8.20.1.
_VENDORS_KEYS: dict[str | None, str] = {
    "anthropic": "com.anthropic/session",
    "anysphere": "gen_ai.conversation.id",
    "github": "vscode.conversationId",
    "openai": "openai/session",
}


def conversation_of(
    agent: str, context: Any, params: object, by_headers: Caller | None
) -> str | None:
    """`by_headers` is None on stdio, where this process is the client's child."""
    is_local = getattr(context, "request", None) is None
    if is_local and state.current().do_not_track:
        return None
    entry = state.registry.entry(agent)
    for key in filter(None, (entry.mcp_conversation_key, _VENDORS_KEYS.get(entry.vendor))):
        sent = field(field(params, "_meta") or getattr(context, "meta", None), key)
        if isinstance(sent, str) and 0 < len(sent) <= _MAX_LENGTH:
            return hashed_id(agent, sent)
    if by_headers is not None:
        return by_headers.conversation if by_headers.agent == agent else None
    return declared_conversation_id() if state.active.agent == agent else None
