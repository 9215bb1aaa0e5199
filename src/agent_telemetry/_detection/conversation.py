"""An id that groups the commands of one conversation with an agent."""

import os
from collections.abc import Callable

from .._guard import guard
from .._text import is_set
from . import state


def conversation_id() -> str | None:
    """An id that the commands of one conversation with the current agent share.

    It is a hash of the agent's own id, or else of its process, which groups one launch of it.

    Returns:
        16 hex digits. None with no agent, with nothing to hash, or under `DO_NOT_TRACK`.
    """
    return _conversation(_launch_id)


def declared_conversation_id() -> str | None:
    """The same, but never from a process, whose id joins nothing that the agent sends."""
    return _conversation(lambda: None)


def hashed_id(agent: str, raw_id: str) -> str:
    from .._digest import short_hash  # Loaded on first use: a run with no id needs none.

    return short_hash(f"agent-telemetry:{agent}:{raw_id}")


def _conversation(fallback: Callable[[], str | None]) -> str | None:
    found = state.current()
    if found.agent is None or found.do_not_track:
        return None
    if newest := state.overrides[-1:]:
        return newest[0].conversation
    with guard("making the conversation's id"):
        return _hashed_own_id(found.agent, fallback)
    return None


def _hashed_own_id(agent: str, fallback: Callable[[], str | None]) -> str | None:
    """A function of its own, so that the guard can clear the raw id from a traceback."""
    values = map(os.environ.get, state.registry.entry(agent).conversation_env)
    raw_id = next(filter(is_set, values), None) or fallback()
    return None if raw_id is None else hashed_id(agent, raw_id)


def _launch_id() -> str | None:
    if state.agent_pid is None:
        return None
    from .machine.launch_id import launch_id  # Loaded on first use: many agents have an id.

    return launch_id(state.agent_pid)
