"""One call of a tool, and the event at its end."""

import math
import sys
import time

from .._callers.caller import Caller
from .._guard import guard
from .._records import OTHER
from .._runs.sink import Event, Sink, send
from ._messages import outcome_of_error, outcome_of_result
from ._tools import KnownTools


class ToolCall:
    def __init__(self, name: object, tools: KnownTools, caller: Caller, emit: Sink) -> None:
        self._asked_for, self._tools, self._caller, self._emit = name, tools, caller, emit
        self._name = tools.bounded(name)  # A tool may remove itself while it runs.
        self._started = time.perf_counter_ns()

    def finish(self, result: object = None, error: BaseException | None = None) -> None:
        """Give the sink its event, unless the call goes on. Only an exit is raised."""
        try:
            outcome = outcome_of_result(result) if error is None else outcome_of_error(error)
            # A tool in a thread runs to its end though it is cancelled, and nobody gets its answer.
            if outcome != "cancelled" and _is_cancelled():
                outcome = "cancelled"
            if outcome is not None:
                send(self._emit, self._event(outcome))
        except Exception as fault:
            guard.absorb(fault, "reporting an MCP tool call")

    def _event(self, outcome: str) -> Event:
        microseconds = (time.perf_counter_ns() - self._started) // 1000
        # A low-level server of mcp 1.x lists its tools to itself during the first call.
        name = self._tools.bounded(self._asked_for) if self._name == OTHER else self._name
        return {
            "event": "tool_finished",
            "tool_name": name,
            "tool_outcome": outcome,
            "tool_duration_ms": microseconds / 1000,
            "ai_agent_caller_name": self._caller.agent or "none",
            "ai_agent_caller_operator": self._caller.operator,
        }


def _is_cancelled() -> bool:
    deadline: float = sys.modules["anyio"].current_effective_deadline()  # Every SDK runs on it.
    return deadline == -math.inf
