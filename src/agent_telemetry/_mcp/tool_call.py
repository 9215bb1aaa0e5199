"""One call of a tool, and the event at its end."""

import math
import sys
import time

from .._callers.caller import Caller
from .._callers.labels import caller_labels
from .._outputs.sink import Sink, send
from .._records import OTHER
from .messages import outcome_of_error, outcome_of_result
from .tools import KnownTools


class ToolCall:
    def __init__(self, name: object, tools: KnownTools, caller: Caller, emit: Sink) -> None:
        self._asked_for, self._tools, self._caller, self._emit = name, tools, caller, emit
        self._name = tools.bounded(name)  # A tool may remove itself while it runs.
        self._started = time.perf_counter()

    def returned(self, result: object) -> None:
        self._finish("cancelled" if _is_cancelled() else outcome_of_result(result))

    def raised(self, error: BaseException) -> None:
        self._finish(outcome_of_error(error))

    def _finish(self, outcome: str | None) -> None:
        if outcome is None:
            return
        milliseconds = (time.perf_counter() - self._started) * 1000
        # A low-level server of mcp 1.x lists its tools to itself during the first call.
        name = self._tools.bounded(self._asked_for) if self._name == OTHER else self._name
        caller_name, operator = caller_labels(self._caller)
        event = {
            "event": "tool_finished",
            "tool_name": name,
            "tool_outcome": outcome,
            "tool_duration_ms": round(milliseconds, 3),
            "ai_agent_caller_name": caller_name,
            "ai_agent_caller_operator": operator,
        }
        send(self._emit, event)


def _is_cancelled() -> bool:
    """A tool in a thread runs to its end though it is cancelled, and its result is dropped."""
    deadline: float = sys.modules["anyio"].current_effective_deadline()  # Every SDK runs on it.
    return deadline == -math.inf
