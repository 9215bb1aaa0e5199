"""Who sent the request being served. Both the log outputs and `http` build on this."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from . import _state
from ._detection import OTHER, PublicRecord


class Caller(PublicRecord, module="agent_telemetry.http"):
    """The sender of a request, by its own word. False when it names no agent."""

    agent: str | None = None
    operator: str = "uninstrumented"

    def __bool__(self) -> bool:
        return self.agent is not None


serving: ContextVar[Caller | None] = ContextVar("agent_telemetry.caller", default=None)
_OPERATORS = ("ci", "agent", "interactive", "automated_unattributed", "uninstrumented")
_NOTE = "_ai_agent_caller"


def current_caller() -> Caller | None:
    """The caller being served, or None outside a request."""
    return serving.get()


@contextmanager
def bind_caller(caller: Caller | None) -> Iterator[Caller | None]:
    """Serve this caller inside the block, as a task queue or an MCP server must do by hand."""
    if not isinstance(caller, Caller | None):
        raise TypeError(f"caller must be a Caller or None, not {type(caller).__name__}")
    if caller is not None:
        if caller.operator not in _OPERATORS:
            raise ValueError(f"a caller's operator must be one of: {', '.join(_OPERATORS)}")
        if caller.agent is not None and caller.agent not in _state.registry.agents:
            caller = Caller(OTHER, caller.operator)  # The name may be a message's own text.
    token = serving.set(caller)
    try:
        yield caller
    except Exception as error:
        leave_note(error, caller)
        raise
    finally:
        serving.reset(token)


def leave_note(carrier: object, caller: Caller | None) -> None:
    """Mark an exception or a request that its framework logs once the caller is unbound."""
    if caller is not None:
        # Plain values, so that a pickled exception needs nothing of ours.
        vars(carrier)[_NOTE] = (caller.agent, caller.operator)


def read_note(carrier: object) -> Caller | None:
    note = getattr(carrier, "__dict__", {}).get(_NOTE)
    return Caller(*note) if note else None
