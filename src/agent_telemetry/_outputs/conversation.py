"""An id that groups the commands of one conversation with an agent."""

import os

from .. import _state
from .._guard import guard
from .._text import is_set


def conversation_id() -> str | None:
    """An id that the commands of one conversation with the current agent share.

    It is a hash of the agent's own id, or else of its process, which groups one launch of it.

    Returns:
        16 hex digits. None with no agent, with nothing to hash, or under `DO_NOT_TRACK`.
    """
    found = _state.active
    if found.agent is None or found.do_not_track:
        return None
    if newest := _state.overrides[-1:]:
        return newest[0].conversation
    with guard("making the conversation's id"):
        return _hashed_id(found.agent, _state.agent_pid)
    return None


def _hashed_id(agent: str, pid: int | None) -> str | None:
    raw_id = _own_id(agent) or _launch_id(pid)
    if raw_id is None:
        return None
    from .._digest import short_hash  # Loaded on first use: a run with no id needs none.

    return short_hash(f"agent-telemetry:{agent}:{raw_id}")


def _own_id(agent: str) -> str | None:
    values = map(os.environ.get, _state.registry.entry(agent).conversation_env)
    return next(filter(is_set, values), None)


def _launch_id(pid: int | None) -> str | None:
    if pid is None:
        return None
    from .._machine.launch import launch_id  # Loaded on first use: many agents have an id.

    return launch_id(pid)
