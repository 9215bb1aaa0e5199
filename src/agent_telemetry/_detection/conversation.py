"""An id that groups the commands of one conversation with an agent."""

import os
from collections.abc import Callable

from .._guard import guard
from .._records import OTHER
from .._text import is_conversation_id, is_set
from . import state

# `agent-telemetry --format env` carries a conversation across a boundary here, as `name/hash`.
CARRIED_VARIABLE = "AGENT_TELEMETRY_CONVERSATION"


def conversation_id() -> str | None:
    """An id that the commands of one conversation with the current agent share.

    It is a hash of the agent's own id, or else of its process, which groups one launch of it.
    With neither, as in a container, it is the id that `agent-telemetry --format env` carried in.

    Returns:
        16 hex digits. None with no agent, with nothing to hash, or under `DO_NOT_TRACK`.
    """
    return _conversation(_launch_id)


def declared_conversation_id() -> str | None:
    """Return the hash of the agent's own conversation id, or else a carried id, or else None.

    Unlike `conversation_id`, this never falls back on the agent's process. An id made from a
    process would match no id that the agent itself sends.
    """
    return _conversation(lambda: None)


def hashed_id(agent: str, raw_id: str) -> str:
    """Hash an agent's raw conversation id into 16 hex digits."""
    from .._digest import short_hash  # Loaded late, since many runs have no id to hash.

    return short_hash(f"agent-telemetry:{agent}:{raw_id}")


def _conversation(fallback: Callable[[], str | None]) -> str | None:
    """Return the current conversation id. `fallback` gives a raw id if the agent sets none."""
    found = state.current()
    if found.agent is None or found.do_not_track:
        return None
    if newest := state.overrides[-1:]:
        return newest[0].conversation
    with guard("making the conversation's id"):
        return _hashed_own_id(found.agent, fallback) or _carried_id(found.agent)
    return None


def _hashed_own_id(agent: str, fallback: Callable[[], str | None]) -> str | None:
    """Read the raw id from the agent's variables, or else from `fallback`, and hash it.

    This is a separate function so that the guard can clear the raw id from a traceback.
    """
    values = map(os.environ.get, state.registry.entry(agent).conversation_env)
    raw_id = next(filter(is_set, values), None) or fallback()
    return None if raw_id is None else hashed_id(agent, raw_id)


def _carried_id(agent: str) -> str | None:
    """Return the id that was carried in for this agent, or None if there is no well-formed id.

    An agent that has a process here started on this side, so it has another conversation. `other`
    stands for any unregistered agent, so that name cannot show whose conversation was carried.
    """
    if state.agent_is_ancestor or agent == OTHER:
        return None
    name, _, hashed = os.environ.get(CARRIED_VARIABLE, "").strip().partition("/")
    return hashed if name == agent and is_conversation_id(hashed) else None


def _launch_id() -> str | None:
    """Return a raw id for this launch of the agent, or None if the agent is not an ancestor."""
    if state.agent_pid is None:
        return None
    from .machine.launch_id import launch_id  # Loaded late: many agents set their own id.

    return launch_id(state.agent_pid)
